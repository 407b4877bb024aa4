package ingest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"lcmd/internal/ingest/transcript"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
	"lcmd/store"
	"lcmd/store/history"
	"lcmd/store/intake"
)

func TestEachMessageKeepsItsSessionAndHost(t *testing.T) {
	b := newBench(t, "1.0")
	ask := func(minute int) []sample.Message {
		return []sample.Message{{Role: "user", Text: "Go on.", At: noon.Add(time.Duration(minute) * time.Minute)}}
	}
	other := testkit.Session{ID: "s2", Dir: shop.Dir, Branch: shop.Branch}
	b.load("s1.jsonl", shop.Transcript(0, slices.Concat(ask(0), ask(1))), 2)
	b.load("s2.jsonl", other.Transcript(0, ask(2)), 1)
	b.load("s1.jsonl", shop.Transcript(2, ask(3)), 1)

	db, err := intake.Open(t.Context(), b.Path, store.Options{})
	testkit.Must(t, err)
	defer db.Close()
	row, err := payloadFolder{}.rows(&transcript.Message{
		Identity: "x", Session: "s3", Host: store.HostCodex, Role: store.RoleUser, At: noon.Add(4 * time.Minute),
	})
	testkit.Must(t, err)
	row.To = &intake.Destination{KeyPrefix: "cc:", Choose: func(known []store.Titled) store.Titled { return known[0] }}
	_, err = db.Appender().Append(t.Context(), []intake.NewMessage{row})
	testkit.Must(t, err)

	stretches, err := db.Stretches(t.Context(), 1, history.Position{})
	testkit.Must(t, err)
	var got []string
	for _, s := range stretches {
		got = append(got, fmt.Sprint(s.Session, s.Messages, s.First.Minute(), s.Last.Minute()))
	}
	want := []string{"{s1 claude-code} [1 2] 0 1", "{s2 claude-code} [3] 2 2", "{s1 claude-code} [4] 3 3", "{s3 codex} [5] 4 4"}
	if !slices.Equal(got, want) {
		t.Errorf("got the stretches %q, want %q", got, want)
	}
	messages, err := db.Messages(t.Context(), []int64{3, 5})
	testkit.Must(t, err)
	if got := fmt.Sprint(messages[0].Session, messages[1].Session); got != "{s2 } {s3 codex}" {
		t.Errorf("the messages record the sessions %s", got)
	}
}
