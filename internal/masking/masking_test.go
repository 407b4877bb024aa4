package masking

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/content"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
	"lcmd/store/history"
)

const password = "Otter4471mango"

func said(texts ...string) (messages []sample.Message) {
	for _, text := range texts {
		messages = append(messages, sample.Message{Role: "user", Text: text, At: testkit.Yesterday})
	}
	return messages
}

func chatter(count int) []sample.Message {
	return said(slices.Repeat([]string{"We went on with the screens."}, count)...)
}

type home struct {
	*testkit.DB
	t      *testing.T
	finder Finder
}

func newHome(t *testing.T) *home {
	db := testkit.NewDB(t, "1.0")
	reader, err := history.Open(t.Context(), db.Path, history.Options{})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	return &home{db, t, Finder{Content: content.Reader{DB: reader}, Cache: &Cache{StateDir: t.TempDir(), Save: true}}}
}

func (h *home) secretsOf(conversation int64) (values []string, searched int) {
	h.t.Helper()
	values, left, err := h.finder.newScan(conversation, unlimited).run(h.t.Context())
	testkit.Must(h.t, err)
	slices.Sort(values)
	return values, unlimited - left
}

func TestAConversationIsSearchedOnceAndNoSecretIsKept(t *testing.T) {
	h := newHome(t)
	id := h.Add("agent:zoo:main", slices.Concat(chatter(5), said("password: "+password), chatter(1000)))
	_, whole := h.secretsOf(id)
	h.Say(id, "token: Zq81LmXv72Ka", testkit.Yesterday)
	values, searched := h.secretsOf(id)
	if !slices.Equal(values, []string{password, "Zq81LmXv72Ka"}) || searched > whole/50 {
		t.Errorf("found %q in %d of %d bytes", values, searched, whole)
	}
	paths, _ := filepath.Glob(filepath.Join(h.finder.Cache.StateDir, "*", "*"))
	kept, err := os.ReadFile(paths[0])
	if err != nil || len(paths) != 1 || strings.Contains(string(kept), "Otter") {
		t.Errorf("%q hold %s, %v", paths, kept, err)
	}
}

func TestFindingsAreNotBelievedOnceTheyWouldMissASecret(t *testing.T) {
	const forget = `DELETE FROM context_items WHERE message_id %s; DELETE FROM messages WHERE message_id %[1]s`
	for change, do := range map[string]func(h *home, id int64){
		"the first to name it is pruned": func(h *home, _ int64) { h.Do(fmt.Sprintf(forget, "= 1")) },
		"a backup is restored, and the ids are used again": func(h *home, id int64) {
			h.Do(`DELETE FROM message_parts; DELETE FROM messages_fts; ` + fmt.Sprintf(forget, "> 0") + `; DELETE FROM sqlite_sequence`)
			others := said(slices.Repeat([]string{"Other."}, 700)...)
			testkit.Must(t, h.Append(id, slices.Concat(chatter(9), said("pw: "+password), others)...))
		},
		"a backup is restored, and the same messages come in another order": func(h *home, _ int64) {
			h.Do(`UPDATE messages SET content = iif(message_id = 2, ?, 'Yes.') WHERE message_id <= 3`, "password: "+password)
			h.Do(`DELETE FROM message_parts WHERE message_id <= 3`)
		},
		"the file is damaged": func(h *home, id int64) {
			testkit.Must(t, os.WriteFile(h.finder.newScan(id, 0).path, []byte(`{"rules":`), 0o600))
		},
	} {
		h := newHome(t)
		id := h.Add("agent:zoo:main", slices.Concat(said("password: "+password, "Yes.", "password: "+password), chatter(600)))
		h.secretsOf(id)
		do(h, id)
		if values, _ := h.secretsOf(id); !slices.Equal(values, []string{password}) {
			t.Errorf("%s: found %q", change, values)
		}
	}
}

func TestASessionStartThatCannotSearchAllMasksWhatLooksLikeAPassword(t *testing.T) {
	const text = "Keep " + password + " for build 3fa9c1d7 of Violin2048x on db-07."
	h := newHome(t)
	id := h.Add("cc:zoo:main", slices.Concat(chatter(3000), said("password: "+password), chatter(3000)))
	masked := func() string {
		known, err := h.finder.SecretsAtOnce(t.Context(), []int64{id})
		testkit.Must(t, err)
		return known.Mask(text)
	}
	if got := masked(); got != "Keep [secret] for build 3fa9c1d7 of [secret] on db-07." {
		t.Errorf("at first: %q", got)
	}
	testkit.Must(t, h.finder.Tend(t.Context(), []int64{id}))
	if got := masked(); got != "Keep [secret] for build 3fa9c1d7 of Violin2048x on db-07." {
		t.Errorf("after a night: %q", got)
	}
}
