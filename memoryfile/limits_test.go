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
	got := fmt.Sprint(len(cut), cut[0].Number, cut[0].IsRule, cut[1].Number, cut[1].IsRule, cut[len(cut)-1].Number)
	if got != "102 201 true 150 false 251" {
		t.Errorf("got %s", got)
	}
}

func TestClaudeCodeStopsAt200LinesAndSkipsComments(t *testing.T) {
	load := ClaudeCode.Measure([]byte("---\na: b\n---\n<!--\nnote\n-->\n" + strings.Repeat("- line\n", 203) + "\n"))
	if got := fmt.Sprintf("%d %s %d %d", load.Size, load.Unit, len(load.Cut), load.Cut[0].Number); got != "203 lines 3 207" {
		t.Errorf("got %s", got)
	}
	load = ClaudeCode.Measure([]byte(strings.Repeat(strings.Repeat("x", 999)+"\n", 30)))
	if load.Unit != "characters" || len(load.Cut) != 5 {
		t.Errorf("got %s and %d lines cut", load.Unit, len(load.Cut))
	}
}

func TestClaudeCodeCountsUTF16Units(t *testing.T) {
	half := strings.Repeat("字", 12_499)
	for _, c := range []struct {
		name, content string
		size, cut     int
	}{
		{"Han at the limit", half + "\n字" + half + "\n", 25_000, 0},
		{"one more", half + "\n字字" + half + "\n", 25_001, 1},
		{"emoji count twice", "a\n" + strings.Repeat("😀", 12_500), 25_002, 1},
		{"a CR counts", half + "\r\n字" + half + "\r\n", 25_001, 1},
		{"the space around it does not", bom + "\n\n  " + half + "\n字" + half + " \r\n\n", 25_000, 0},
		{"nor a comment with its blank lines", half + "\n<!-- a\nb -->\n\n\n字" + half, 25_000, 0},
		{"text after a comment does", half + "\n<!-- a -->字字" + half, 25_001, 1},
		{"and a comment in code", half + "\n```\n<!-- a -->\n```\n" + half, 25_018, 1},
		{"a line that ends at the limit is kept", half + "\n字" + half + "\nx", 25_002, 1},
	} {
		if load := ClaudeCode.Measure([]byte(c.content)); load.Size != c.size || load.Unit != "characters" || len(load.Cut) != c.cut {
			t.Errorf("%s: %d %s, and %d lines cut", c.name, load.Size, load.Unit, len(load.Cut))
		}
	}
}

func TestTheOldestSectionsMoveWithoutTheirRules(t *testing.T) {
	filler := "- " + strings.Repeat("work ", 60) + "\n"
	newest := "### 3 March 2026\n" + filler
	file := "# Memory\n\n## Work\n\n" + newest + "\n### 2026-01-05\n" + filler +
		"- Never push on Fridays:\n  - ask first\n**Deploy**\n- Always tag\n- Took an hour\n\n" +
		"## Promoted From Short-Term Memory (2026-02-01)\n\n<!-- openclaw-memory-promotion:k -->\n" + filler
	p, ok := ProposeArchive([]byte(file), limitedTo(Limit{Units: 600}))
	want := "# Memory\n\n" + pointer + "\n## Work\n\n" + newest +
		"\n### 2026-01-05\n- Never push on Fridays:\n  - ask first\n**Deploy**\n- Always tag\n"
	if !ok || string(p.Content) != want {
		t.Errorf("left:\n%s", p.Content)
	}
	want = "## Work\n\n### 2026-01-05\n" + filler + "**Deploy**\n- Took an hour\n\n" +
		"## Promoted From Short-Term Memory (2026-02-01)\n\n<!-- openclaw-memory-promotion:k -->\n" + filler + "\n"
	if p.Archive != want {
		t.Errorf("moved:\n%s", p.Archive)
	}
	lost := Lost([]byte(file), p.Content)
	for _, ids := range [][]string{p.Protects, append(ArchivedIDs([]byte(file), lost), lost...)} {
		c := limitedTo(Limit{Units: 600})
		c.Protected = Protected{}
		for _, id := range ids {
			c.Protected[id] = true
		}
		if again, ok := ProposeArchive([]byte(file), c); ok {
			t.Errorf("after a rejection or a revert it proposes %v", again.Changes)
		}
	}
	if _, ok := ProposeArchive([]byte(file), limitedTo(Limit{Units: 2000})); ok {
		t.Error("a file within its limit is to be archived")
	}
}
