package recall

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/search"
	"lcmd/internal/sqlite"
	"lcmd/internal/testkit"
)

// A bound of package search.
const smallestIndexed = 2000

// largeHome has enough messages to need an index.
func largeHome(t *testing.T) (h *home, places map[string]string) {
	h = newHome(t, "0.15")
	h.Add("agent:first:main", said("hello"))
	places = plant(h)
	h.AddIdle("agent:a:main", 30)
	h.AddIdle("agent:b:main", 30)
	h.pad(h.Add("agent:padding:main", said("more")), smallestIndexed)
	return h, places
}

func (h *home) pad(conversation int64, messages int) {
	h.Do(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?2)
		INSERT INTO messages (conversation_id, seq, role, content, token_count)
		SELECT ?1, (SELECT max(seq) FROM messages WHERE conversation_id = ?1) + i, 'assistant', 'more', 1 FROM n`, conversation, messages)
}

func (h *home) indexPath() string { return h.library(Options{}).corpus().Index().Path }

// inIndex counts rows of the private index, which need not exist.
func (h *home) inIndex(rows string) int {
	db, err := sqlite.Open(h.indexPath(), sqlite.Read)
	testkit.Must(h.t, err)
	defer db.Close()
	var n int
	_ = db.QueryRow(`SELECT count(*) FROM ` + rows).Scan(&n) // it stays 0
	return n
}

// index has a search start one.
func (h *home) index() {
	found(h.t, h.library(Options{KeepIndex: true}), Query{Pattern: "any", Mode: ModeFullText})
	if h.inIndex("sources") < smallestIndexed {
		h.t.Fatal("there is no index")
	}
}

func (h *home) tend() {
	testkit.Must(h.t, h.library(Options{KeepIndex: true}).TendIndex(h.t.Context()))
}

func TestTheIndexFindsWhatAScanFinds(t *testing.T) {
	h, places := largeHome(t)
	h.Say(3, "A newer walrus.", time.Now())
	addSummary(h.DB, 2, "sum_a", "Of gannets.", 0, 1)
	h.write("workspace/MEMORY.md", "- puffin\n")
	queries := []Query{
		{Pattern: "walrus"}, {Pattern: "make mailer"}, {Pattern: `"warm-up script" payroll`}, {Pattern: "Done dugong"}, {Pattern: "absent"},
		{Pattern: "gannet"}, {Pattern: "puffin"}, {Pattern: "gannet", Selection: Selection{Conversation: 1}},
		{Pattern: "mailers", Selection: Selection{Session: "agent:b:*", Since: "30h"}}, {Pattern: "mailers", Role: "user"},
	}
	for word := range places {
		queries = append(queries, Query{Pattern: word})
	}
	results := func() (all []string) {
		for _, q := range queries {
			q.Mode, q.Sort = ModeFullText, search.SortRecency
			all = append(all, q.Pattern+": "+found(t, h.library(Options{}), q))
		}
		return all
	}
	scanned := results()
	if _, err := os.Stat(h.opts.StateDir); err == nil {
		t.Error("a library that keeps no index made one")
	}
	h.index()
	if info, err := os.Stat(h.indexPath()); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the index is not private: %v", err)
	}
	for i, indexed := range results() {
		if indexed != scanned[i] {
			t.Errorf("indexed %s\nscanned %s", indexed, scanned[i])
		}
	}
}

func TestWhatIsNewerThanTheIndexRanksOnTheSameScale(t *testing.T) {
	h, _ := largeHome(t)
	h.Say(1, "The petrel is a bird.", testkit.Yesterday)
	h.index()
	h.Say(3, "The petrel nests on the cliff.", testkit.Yesterday)
	h.Say(4, "A cliff is steep, and this petrel was never seen near it or near any of the other rocks.", testkit.Yesterday)
	a, err := h.library(Options{}).Ask(t.Context(), Question{Prompt: "Does the petrel nest on a cliff?"})
	place := func(word string) int {
		return slices.IndexFunc(a.Passages, func(h search.Hit) bool { return strings.Contains(h.Snippet, word) })
	}
	if err != nil || place("nests") != 0 || place("steep") < 0 || place("steep") > place("bird") {
		t.Errorf("got %s, %v", asJSON(t, a), err)
	}
}

func TestTheIndexIsNotBelievedWhereTheStoreHasChanged(t *testing.T) {
	const petrel = `UPDATE messages SET content = 'a petrel' WHERE message_id = `
	for name, c := range map[string]struct{ before, after, want string }{
		"another database": {"", `UPDATE messages SET created_at = datetime(created_at, '+1 second'); ` + petrel + "8", "msg#8"},
		"a backup that has grown again": {"",
			`UPDATE messages SET created_at = '2026-01-01' WHERE message_id >= 1500; ` + petrel + "1500", "msg#1500"},
		"a backup with a message that was pruned": {
			petrel + `1500; CREATE TABLE pruned AS SELECT * FROM messages WHERE message_id = 1500;
				DELETE FROM messages WHERE message_id = 1500`,
			`INSERT INTO messages SELECT * FROM pruned`, "msg#1500"},
		"the newest was pruned":   {petrel + "1500", `DELETE FROM messages WHERE message_id > 2100`, "msg#1500"},
		"the hit was pruned":      {petrel + "1500", `DELETE FROM messages WHERE message_id = 1500`, ""},
		"a summary was rewritten": {"", `UPDATE summaries SET content = 'Of a petrel.'`, "sum_a"},
	} {
		h, _ := largeHome(t)
		addSummary(h.DB, 2, "sum_a", "Of gannets.", 0, 1)
		h.Do(c.before + "; SELECT 1")
		h.index()
		h.Do(c.after)
		for _, when := range []string{"before", "after"} {
			if got := found(t, h.library(Options{}), Query{Pattern: "petrel", Mode: ModeFullText}); got != c.want {
				t.Errorf("%s, %s a night: got %q", name, when, got)
			}
			h.tend()
		}
		if got, want := h.inIndex("sources"), h.Int(`SELECT count(*) + 1 FROM messages`); got != want {
			t.Errorf("%s: the index has %d sources of %d", name, got, want)
		}
	}
}

func TestTheNightFollowsAMessageToAnotherConversation(t *testing.T) {
	h, _ := largeHome(t)
	h.index()
	h.Do(`UPDATE messages SET conversation_id = 1, seq = 99 WHERE message_id = 2`)
	h.tend()
	q := Query{Pattern: "swimming", Mode: ModeFullText, Selection: Selection{Conversation: 1}}
	if got := found(t, h.library(Options{}), q); got != "msg#2" {
		t.Errorf("got %q", got)
	}
}

func TestAnIndexThatIsDamagedIsMadeAnew(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"no database": func([]byte) []byte { return bytes.Repeat([]byte("damaged "), 1000) },
		"empty":       func([]byte) []byte { return nil },
		"cut short":   func(file []byte) []byte { return file[:len(file)/2] },
	} {
		h, places := largeHome(t)
		h.index()
		file, err := os.ReadFile(h.indexPath())
		testkit.Must(t, err)
		testkit.Must(t, os.WriteFile(h.indexPath(), damage(file), 0o600))
		for _, opts := range []Options{{}, {KeepIndex: true}} {
			if got := found(t, h.library(opts), Query{Pattern: "narwhal", Mode: ModeFullText}); got != places["narwhal"] {
				t.Errorf("%s: got %q", name, got)
			}
		}
		h.index()
	}
}

func TestOnlyAnIndexThatIsInUseIsTended(t *testing.T) {
	h, _ := largeHome(t)
	covered := func() int {
		h.tend()
		return h.inIndex("sources")
	}
	small := Query{Pattern: "hello", Mode: ModeFullText, Selection: Selection{Conversation: 1}}
	if found(t, h.library(Options{KeepIndex: true}), small) != "msg#1" || covered() != 0 {
		t.Error("a search of a small session failed, or led to an index")
	}
	const smallestTended = 10_000
	h.pad(1, smallestTended)
	if covered() != 0 {
		t.Error("an agent's conversations got an index unasked")
	}
	h.Do(`UPDATE conversations SET session_key = 'cc:shop:main' WHERE conversation_id = 1`)
	if covered() != h.Int(`SELECT count(*) FROM messages`) {
		t.Error("Claude Code's conversations got no index")
	}
}

func TestForgettingLeavesNoByteInTheIndex(t *testing.T) {
	h, _ := largeHome(t)
	// FTS5 stores a word without the start that it shares with the one before.
	const trace = "qxvkwjzz"
	word := func(n int) string { return fmt.Sprintf("%c%d%s", 'j'+n, n, trace) }
	for n := range 3 {
		h.Say(1, "A petrel, "+word(n), testkit.Yesterday)
	}
	last := int64(h.Int(`SELECT max(message_id) FROM messages`))
	addSummary(h.DB, 2, "sum_a", word(3), 0, 1)
	h.write("workspace/MEMORY.md", word(4))
	server := h.useEmbedder(nil)
	h.embed()
	moved := filepath.Join(h.opts.StateDir, "search-of-an-older-version.db")
	testkit.Must(t, os.WriteFile(moved, []byte(word(5)), 0o600))
	traces := func() (n int) {
		entries, err := filepath.Glob(filepath.Join(h.opts.StateDir, "*search*"))
		testkit.Must(t, err)
		for _, path := range entries {
			file, err := os.ReadFile(path)
			testkit.Must(t, err)
			n += bytes.Count(file, []byte(trace))
		}
		return n
	}
	reader, err := sqlite.Open(h.indexPath(), sqlite.Read)
	testkit.Must(t, err)
	defer reader.Close()
	testkit.Must(t, reader.QueryRow(`SELECT count(*) FROM sources`).Scan(new(int)))
	vectors, before := h.inIndex("vectors"), traces()

	// One message was pruned long ago, one goes now, and one is rewritten to the same size, as the summary is.
	h.Do(`DELETE FROM context_items WHERE conversation_id = 1; DELETE FROM messages WHERE message_id IN (?1 - 2, ?1)`, last)
	h.Do(`DELETE FROM message_parts WHERE message_id = ?1 - 1`, last)
	h.Do(`UPDATE messages SET content = 'A petrel, [redacted]' WHERE message_id = ?1 - 1`, last)
	h.Do(`UPDATE summaries SET content = '[redacted]'`)
	h.write("workspace/MEMORY.md", "[redacted]")
	l := h.library(Options{})
	erased := search.Erased{Messages: []int64{last, last - 1}, Documents: []string{"sum_a"}, Notes: true}
	testkit.Must(t, search.IndexOf(h.opts.StateDir, l.content).Forget(t.Context(), erased))

	if before < 6 || traces() != 0 || h.inIndex("vectors") != vectors-4 || h.inIndex("sketches") != vectors-4 {
		t.Errorf("%d of %d traces are left, and %d of %d vectors", traces(), before, h.inIndex("vectors"), vectors)
	}
	if got := found(t, l, Query{Pattern: "redacted", Mode: ModeFullText}); len(strings.Fields(got)) != 3 {
		t.Errorf("what is left is found in %q", got)
	}
	server.Rescript(nil)
	h.embed()
	if strings.Join(server.Embedded(), "|") != "[redacted]|A petrel, [redacted]" {
		t.Errorf("the next night embedded %q", server.Embedded())
	}
}

func TestACommonWordCrowdsOutNoRareOne(t *testing.T) {
	h := newHome(t, "0.15")
	h.Add("agent:a:main", said("More of the petrel."))
	h.Add("agent:b:main", said("A petrel."))
	h.pad(h.Add("agent:padding:main", said("more")), 10_000)
	for _, opts := range []Options{{}, {KeepIndex: true}} {
		if a := h.ask(opts, Question{Prompt: "more petrels?"}); a.Passages[0].ID != "msg#1" && a.Passages[1].ID != "msg#1" {
			t.Errorf("got %s", asJSON(t, a))
		}
		if got := found(t, h.library(opts), Query{Pattern: "more petrels", Mode: ModeFullText}); got != "msg#1" {
			t.Errorf("got %q", got)
		}
	}
}
