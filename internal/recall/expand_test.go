package recall

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
	"lcmd/store"
)

// allPages follows the cursors, and returns each entry's id and texts, joined up again.
func allPages(t *testing.T, l *Library, e Expansion) (entries []string) {
	t.Helper()
	for {
		page, err := l.Expand(t.Context(), e)
		testkit.Must(t, err)
		for _, item := range page.Items {
			if !item.Continued {
				entries = append(entries, item.ID+":")
			}
			for _, b := range item.Blocks {
				entries[len(entries)-1] += b.Text
			}
		}
		if !page.Truncated {
			return entries
		}
		if page.Next == e.Cursor {
			t.Fatalf("no progress at %s", page.Next)
		}
		e.Cursor = page.Next
	}
}

func TestPagesOfAnySizeAddUpToTheOriginals(t *testing.T) {
	h := newHome(t, "0.15")
	messages := append(sample.Conversation(1, 6, testkit.Yesterday),
		said("", "  spaces\r\n\n\x1b[31m\x00\xff\xfe 😀 ", strings.Repeat("語😀é", 300))...)
	id := h.Add("agent:a:main", messages)
	addSummary(h.DB, id, "sum_b", "B", 0, 9)
	addSummary(h.DB, id, "sum_a", "A", 10, 99)
	addSummary(h.DB, id, "sum_top", "T", 0, 99)
	var want []string
	for i, m := range messages {
		want = append(want, fmt.Sprintf("msg#%d:%s%s%s", i+1, m.Reasoning, m.Text, m.Arguments))
	}
	l := h.library(Options{})
	for _, size := range []int{1, 130, 500, 0} {
		if got := allPages(t, l, Expansion{IDs: []string{"sum_top", "sum_a"}, MaxTokens: size}); !slices.Equal(got, want) {
			t.Errorf("with pages of %d tokens, got\n%q\nwant\n%q", size, got, want)
		}
	}
	for _, c := range []struct {
		Expansion
		want string
	}{
		{Expansion{IDs: []string{"sum_top"}, MaxDepth: 1}, "sum_b:B sum_a:A"},
		{Expansion{IDs: []string{"sum_top"}, SummariesOnly: true}, "sum_top:T sum_b:B sum_a:A"},
		{Expansion{Query: "b", SummariesOnly: true}, "sum_b:B"},
		{Expansion{IDs: []string{"1", "#1", "MSG_1", "[msg#1]", "message 1"}}, want[0]},
	} {
		if got := strings.Join(allPages(t, l, c.Expansion), " "); got != c.want {
			t.Errorf("%+v: got %q", c.Expansion, got)
		}
	}
	page, _ := l.Expand(t.Context(), Expansion{IDs: []string{"sum_top"}, MaxTokens: 200})
	if _, err := l.Expand(t.Context(), Expansion{IDs: []string{"sum_a"}, Cursor: page.Next}); err == nil {
		t.Error("the cursor of another expansion was taken")
	}
}

func TestLongMessagesAndFilesComeBackWhole(t *testing.T) {
	h := newHome(t, "0.15")
	long := strings.Repeat("語\x00é-", 90_000)
	id := h.Add("agent:a:main", []sample.Message{{Role: "tool", Text: long},
		{Role: "assistant", Text: "Writing.", CallID: "c", Tool: "write", Arguments: `"` + long + `"`}})
	h.addFile(id, logFile, h.write("files/log.txt", "one\r\n"+long+"\nthree\nfour"))
	l := h.library(Options{})
	got := allPages(t, l, Expansion{IDs: []string{"1", "2", logFile}, MaxTokens: 70_000})
	if want := []string{"msg#1:" + long, `msg#2:Writing."` + long + `"`,
		logFile + ":one\r\n" + long + "\nthree\nfour"}; !slices.Equal(got, want) {
		t.Errorf("got %.40q", got)
	}
	for lines, want := range map[[2]int]string{{3, 3}: "three\n", {4, 0}: "four", {0, 1}: "one\r\n", {9, 0}: ""} {
		if got := allPages(t, l, Expansion{IDs: []string{logFile}, StartLine: lines[0], EndLine: lines[1]}); got[0] != logFile+":"+want {
			t.Errorf("lines %v: got %.40q", lines, got)
		}
	}
}

func TestAMessageOfManyBlocksComesBackWholeAndOnce(t *testing.T) {
	h := newHome(t, "0.15")
	var texts []string
	for i := range 20 {
		texts = append(texts, strings.Repeat("語 and so on ", 4000)+fmt.Sprint("end", i))
	}
	joined := strings.Join(texts, "\n")
	h.Add("agent:a:main", said(joined, "Other words."))
	h.Do(`DELETE FROM message_parts`)
	h.Do(`INSERT INTO message_parts (part_id, message_id, session_id, part_type, ordinal, text_content)
		SELECT message_id || '-' || key, message_id, 's', 'text', key, value FROM messages, json_each(?)`, asJSON(t, texts))
	l := h.library(Options{})
	got := allPages(t, l, Expansion{IDs: []string{"1", "2"}, MaxTokens: 70_000})
	if want := []string{"msg#1:" + joined, "msg#2:Other words." + strings.Join(texts, "")}; !slices.Equal(got, want) {
		t.Errorf("got %d and %d bytes, want %d and %d", len(got[0]), len(got[1]), len(want[0]), len(want[1]))
	}
	if got := found(t, l, Query{Pattern: "end19"}); got != "msg#2 msg#1" {
		t.Errorf("found %q", got)
	}
}

func TestADeepGraphWithACycleEnds(t *testing.T) {
	h := newHome(t, "0.15")
	id := h.Add("agent:a:main", said("walrus"))
	addSummary(h.DB, id, "sum_0", "-", 0, 0)
	const top = "sum_2000"
	h.Do(`WITH RECURSIVE level (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM level WHERE n < 2000)
		INSERT INTO summaries (summary_id, conversation_id, kind, depth, content, token_count)
			SELECT 'sum_' || n, 1, 'condensed', n, '-', 1 FROM level;
		INSERT INTO summary_parents SELECT summary_id, 'sum_' || (depth - 1), 0 FROM summaries WHERE depth > 0;
		INSERT INTO summary_parents VALUES ('sum_0', 'sum_2000', 0), ('sum_1', 'sum_1', 1)`)
	l := h.library(Options{})
	page, err := l.Expand(t.Context(), Expansion{IDs: []string{top}})
	if err != nil || len(page.Items) != 1 || page.Items[0].Content != "walrus" || !strings.Contains(fmt.Sprint(page.Damage), "circle") {
		t.Errorf("expand: got %+v, %v", page, err)
	}
	if d, err := l.Describe(t.Context(), Selection{}, "1", 0); err != nil ||
		d.CoveredBy != top || d.Lineage.SkippedLevels != 2001-mostAbove {
		t.Errorf("describe: got %+v, %v", d, err)
	}
	if d, err := l.Describe(t.Context(), Selection{}, "sum_1", 0); err != nil || !slices.Equal(d.Sources, []string{"sum_0", "sum_1"}) {
		t.Errorf("describe: got %+v, %v", d, err)
	}
	if a, err := l.Ask(t.Context(), Question{Prompt: "walrus?", SummaryIDs: []string{top}}); err != nil || a.Passages[0].CoveredBy != top {
		t.Errorf("ask: got %+v, %v", a, err)
	}
}

func TestAProjectSeesNothingElseEvenThroughADamagedLineage(t *testing.T) {
	h := newHome(t, "0.15")
	ours := h.Add("cc:app:main", said("our walrus", "more"))
	theirs := h.Add("cc:app~1:main", said("hidden walrus", "hidden too"))
	h.Do(`UPDATE conversations SET title = iif(conversation_id = 1, '/work/app', '/other/app')`)
	h.addFile(theirs, logFile, h.write("files/log.txt", "hidden walrus"))
	h.write("workspace/MEMORY.md", "hidden walrus")
	h.write(".claude/projects/-work-app/memory/topic.md", "noted walrus")
	h.write(".claude/projects/-other-app/memory/topic.md", "hidden walrus")
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	addSummary(h.DB, ours, "sum_a", "our summary", 0, 0)
	addSummary(h.DB, theirs, "sum_hidden", "hidden walrus", 0, 0)
	h.Do(`INSERT INTO summary_messages VALUES ('sum_a', 4, 1), ('sum_hidden', 2, 1);
		INSERT INTO summary_parents VALUES ('sum_a', 'sum_hidden', 0)`)
	ctx, l := t.Context(), h.library(Options{Project: &claudecode.Project{Root: "/work/app"}})

	if got := found(t, l, Query{Pattern: "walrus"}); got != "topic.md:1 msg#1" {
		t.Errorf("got %q", got)
	}
	var shown []any
	keep := func(result any, err error) {
		t.Helper()
		testkit.Must(t, err)
		shown = append(shown, result)
	}
	keep(l.Grep(ctx, Query{Pattern: "."}))
	keep(l.Grep(ctx, Query{Pattern: "walrus", Mode: ModeFullText, Selection: Selection{Prefix: store.ImportedPrefix}}))
	keep(l.Expand(ctx, Expansion{IDs: []string{"sum_a"}}))
	keep(l.Expand(ctx, Expansion{IDs: []string{"sum_a"}, SummariesOnly: true}))
	keep(l.Expand(ctx, Expansion{Query: "walrus"}))
	keep(l.Describe(ctx, Selection{}, "sum_a", 0))
	keep(l.Describe(ctx, Selection{}, "2", 0))
	keep(l.Ask(ctx, Question{Prompt: "walrus too"}))
	keep(l.Ask(ctx, Question{Prompt: "walrus too", SummaryIDs: []string{"sum_a"}}))
	keep(l.Stats(ctx, Selection{}))
	for _, result := range shown {
		if text := asJSON(t, result); strings.Contains(text, "hidden") || strings.Contains(text, "app~1") {
			t.Errorf("it leaks: %s", text)
		}
	}
	for _, id := range []string{"sum_hidden", "msg#3", logFile} {
		_, describing := l.Describe(ctx, Selection{}, id, 0)
		_, expanding := l.Expand(ctx, Expansion{IDs: []string{id}})
		_, searching := l.Grep(ctx, Query{Pattern: ".", FileIDs: []string{id}})
		_, asking := l.Ask(ctx, Question{Prompt: "walrus", SummaryIDs: []string{id}})
		_, widening := l.Describe(ctx, Selection{Conversation: theirs}, id, 0)
		for i, err := range []error{describing, expanding, searching, asking, widening} {
			if err == nil || !strings.Contains(err.Error(), "was not found") {
				t.Errorf("%s, request %d: got %v", id, i, err)
			}
		}
	}
	if got := found(t, h.library(Options{Project: &claudecode.Project{Root: "/work/new"}}), Query{Pattern: "."}); got != "" {
		t.Errorf("a project with no history sees %s", got)
	}
}
