package recall

import (
	"strings"
	"testing"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

const password = "Otter4471mango"

// joinedPages joins the pages of an expansion.
func joinedPages(t *testing.T, m *Library, e Expansion) string {
	t.Helper()
	var text strings.Builder
	for {
		page, err := m.Expand(t.Context(), e)
		testkit.Must(t, err)
		for _, item := range page.Items {
			for _, b := range item.Blocks {
				text.WriteString(b.Text)
			}
		}
		if !page.Truncated {
			return text.String()
		}
		e.Cursor = page.Next
	}
}

func TestAModelIsShownNoSecretAndNothingPrivate(t *testing.T) {
	const again = "The walrus keeps " + password + " and <private>a diagnosis</private> too."
	for where, name := range map[string]func(h *home, id int64){
		"a later message": func(h *home, id int64) { h.Say(id, "The password is "+password, testkit.Yesterday) },
		"an answer": func(h *home, id int64) {
			testkit.Must(t, h.Append(id, said("What is the admin password?", password)...))
		},
		"a call": func(h *home, id int64) {
			arguments := `{"run":"cd x\nPGPASSWORD=` + password + `\nmake"}`
			call := sample.Message{Role: "assistant", Tool: "exec", CallID: "c", Arguments: arguments}
			testkit.Must(t, h.Append(id, call))
		},
		"a payload": func(h *home, id int64) {
			h.addFile(id, "file_b", h.write("files/1/file_b.txt", strings.Repeat("a line\n", 30_000)+"DB_PASS="+password+"\n"))
		},
	} {
		h := newHome(t, "1.0")
		id := h.Add("agent:zoo:main", said(again, "Fine.", again))
		addSummary(h.DB, id, "sum_a", again, 0, 1)
		h.addFile(id, "file_a", h.write("files/1/file_a.txt", again))
		h.write("workspace/MEMORY.md", again)
		name(h, id)

		ctx, m := t.Context(), h.library(Options{}).Masked(nil)
		shown := func(result any, err error) {
			t.Helper()
			text := asJSON(t, result)
			leaks := strings.Contains(text, "Otter") || strings.Contains(text, "mango") || strings.Contains(text, "diagn")
			if err != nil || leaks || !strings.Contains(text, "keeps [secret] and [private] too") {
				t.Errorf("named in %s: got %s, %v", where, text, err)
			}
		}
		for _, scope := range []string{ScopeMessages, ScopeSummaries, ScopeFiles, ScopeMemory} {
			shown(m.Grep(ctx, Query{Pattern: "walrus", Scope: scope}))
		}
		for _, id := range []string{"1", "sum_a"} {
			shown(m.Describe(ctx, Selection{}, id, 0))
		}
		shown(m.Expand(ctx, Expansion{IDs: []string{"sum_a"}}))
		shown(m.Expand(ctx, Expansion{IDs: []string{"sum_a"}, SummariesOnly: true}))
		shown(m.Expand(ctx, Expansion{IDs: []string{"file_a"}}))
		shown(m.Ask(ctx, Question{Prompt: "walrus?"}))
		shown(m.Context(ctx, Selection{Conversation: id}, ".", Budget{}))

		if hits, err := m.Grep(ctx, Query{Pattern: "Otter4|diagnosis"}); err != nil || len(hits.Hits) > 0 {
			t.Errorf("a search tells what is hidden: %+v, %v", hits, err)
		}
		if exact, err := h.library(Options{}).Expand(ctx, Expansion{IDs: []string{"1"}}); err != nil || exact.Items[0].Content != again {
			t.Errorf("the user is shown %+v, %v", exact, err)
		}
	}
}

func TestPagesOfALongTextAddUpToTheMaskedText(t *testing.T) {
	const line = "keep " + password + " here\n"
	private := "<private>\n" + strings.Repeat("a diagnosis\n", 30_000) + "</private>"
	text := strings.Repeat(line, 9000) + private + strings.Repeat(line, 9000)
	masked := strings.Repeat("keep [secret] here\n", 9000)
	h := newHome(t, "1.0")
	id := h.Add("agent:zoo:main", said(text, "password: "+password))
	h.addFile(id, "file_a", h.write("files/1/file_a.txt", text))
	m := h.library(Options{}).Masked(nil)
	for _, id := range []string{"1", "file_a"} {
		got := joinedPages(t, m, Expansion{IDs: []string{id}, MaxTokens: 20_011})
		before, rest, _ := strings.Cut(got, "[private]")
		if after := strings.TrimLeft(strings.ReplaceAll(rest, "[private]", ""), "\n"); before != masked || after != masked {
			t.Errorf("%s: got %d bytes before and %d after the private text, want %d", id, len(before), len(after), len(masked))
		}
	}
	if got := joinedPages(t, m, Expansion{IDs: []string{"file_a"}, StartLine: 39_001, EndLine: 39_003}); got != "\n"+masked[:2*19] {
		t.Errorf("the lines around the closing tag are %q", got)
	}
}
