package memoryfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestOpenClawCountsUTF16UnitsAndDropsTheMiddle(t *testing.T) {
	limit := Limit{Units: 20_000}
	for content, isCut := range map[string]bool{
		strings.Repeat("字", 20_000) + " \n\n": false, strings.Repeat("😀", 10_000): false, strings.Repeat("😀", 10_001): true,
	} {
		if load := limit.Measure([]byte(content)); (load.Cut != nil) != isCut {
			t.Errorf("%d units are cut: %t", load.Size, !isCut)
		}
	}
	if head, tail := keptEnds(30_000, 20_000); head != 14_917 || tail != 4_972 {
		t.Errorf("it keeps %d + %d, but OpenClaw keeps 14917 + 4972", head, tail)
	}
	lines := strings.SplitAfter(strings.Repeat("- "+strings.Repeat("x", 97)+"\n", 300), "\n")
	lines[200] = "- Never " + strings.Repeat("x", 91) + "\n"
	cut := limit.Measure([]byte(strings.Join(lines, ""))).Cut
	if got := fmt.Sprint(len(cut), cut[0].Number, cut[0].IsRule, cut[1].Number, cut[1].IsRule, cut[len(cut)-1].Number); got != "102 201 true 150 false 251" {
		t.Errorf("got %s", got)
	}
}

func TestClaudeCodeStopsAt200LinesAndSkipsComments(t *testing.T) {
	load := ClaudeCode.Measure([]byte("---\na: b\n---\n<!--\nnote\n-->\n" + strings.Repeat("- line\n", 203) + "\n"))
	if got := fmt.Sprintf("%d %s %d %d", load.Size, load.Unit, len(load.Cut), load.Cut[0].Number); got != "203 lines 3 207" {
		t.Errorf("got %s", got)
	}
	if load := ClaudeCode.Measure([]byte(strings.Repeat(strings.Repeat("x", 999)+"\n", 30))); load.Unit != "bytes" || len(load.Cut) != 5 {
		t.Errorf("got %s and %d lines cut", load.Unit, len(load.Cut))
	}
}

func TestTheOldestSectionsMoveWithoutTheirRules(t *testing.T) {
	filler := "- " + strings.Repeat("work ", 60) + "\n"
	newest := "### 3 March 2026\n" + filler
	file := "# Memory\n\n## Work\n\n" + newest + "\n### 2026-01-05\n" + filler + "- Never push on Fridays:\n  - ask first\n**Deploy**\n- Always tag\n- Took an hour\n\n" +
		"## Promoted From Short-Term Memory (2026-02-01)\n\n<!-- openclaw-memory-promotion:k -->\n" + filler
	p, ok := ProposeArchive([]byte(file), Limit{Units: 600}, nil)
	if want := "# Memory\n\n## Work\n\n" + newest + "\n### 2026-01-05\n- Never push on Fridays:\n  - ask first\n**Deploy**\n- Always tag\n"; !ok || string(p.Content) != want {
		t.Errorf("left:\n%s", p.Content)
	}
	want := "## Work\n\n### 2026-01-05\n" + filler + "**Deploy**\n- Took an hour\n\n## Promoted From Short-Term Memory (2026-02-01)\n\n<!-- openclaw-memory-promotion:k -->\n" + filler + "\n"
	if p.Archive != want {
		t.Errorf("moved:\n%s", p.Archive)
	}
	for _, ids := range [][]string{p.Protects, ArchivedIDs([]byte(file), Lost([]byte(file), p.Content))} {
		if again, ok := ProposeArchive([]byte(file), Limit{Units: 600}, Protected{ids[0]: true, ids[1]: true}); ok {
			t.Errorf("after a rejection or a revert it proposes %v", again.Changes)
		}
	}
	if _, ok := ProposeArchive([]byte(file), Limit{Units: 2000}, nil); ok {
		t.Error("a file within its limit is to be archived")
	}
}
