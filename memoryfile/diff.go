package memoryfile

import (
	"fmt"
	"strings"
	"time"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// diffLine is a line of a diff, with the mark that a unified diff gives it: ' ', '-' or '+'.
type diffLine struct {
	mark byte
	text string
}

func diffLines(before, after []string) (lines []diffLine) {
	codes := map[string]rune{}
	encode := func(lines []string) (runes []rune) {
		for _, line := range lines {
			line = strings.TrimRight(line, "\r\n")
			if _, ok := codes[line]; !ok {
				codes[line] = 0xE000 + rune(len(codes)) // above the surrogates
			}
			runes = append(runes, codes[line])
		}
		return runes
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 10 * time.Second
	for _, run := range differ.DiffMainRunes(encode(before), encode(after), false) {
		for range run.Text {
			switch run.Type {
			case diffmatchpatch.DiffDelete:
				lines, before = append(lines, diffLine{'-', before[0]}), before[1:]
			case diffmatchpatch.DiffInsert:
				lines, after = append(lines, diffLine{'+', after[0]}), after[1:]
			case diffmatchpatch.DiffEqual:
				lines, before, after = append(lines, diffLine{' ', after[0]}), before[1:], after[1:]
			}
		}
	}
	return lines
}

// Diff returns the hunks of a unified diff, for people to read.
func Diff(before, after []byte) string {
	const context = 2
	lines := diffLines(readSource(before).lines, readSource(after).lines)
	shown := make([]bool, len(lines)+1)
	for i, line := range lines {
		for j := max(i-context, 0); line.mark != ' ' && j < min(i+context+1, len(lines)); j++ {
			shown[j] = true
		}
	}
	var out, hunk strings.Builder
	var at, start [2]int
	for i, line := range lines {
		if hunk.Len() == 0 {
			start = at
		}
		for side, other := range "+-" {
			if line.mark != byte(other) {
				at[side]++
			}
		}
		if shown[i] {
			fmt.Fprintf(&hunk, "%c%s\n", line.mark, strings.TrimRight(line.text, "\r\n"))
		}
		if shown[i] && !shown[i+1] {
			fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n%s", start[0]+1, at[0]-start[0], start[1]+1, at[1]-start[1], &hunk)
			hunk.Reset()
		}
	}
	return out.String()
}

// Revert takes the rewrite from before to after back out of current. Every line
// that has been written since stays, and every line that was removed returns.
func Revert(before, after, current []byte) []byte {
	if string(current) == string(after) {
		return before
	}
	base, now := readSource(after), readSource(current)
	ours, theirs := diffLines(base.lines, readSource(before).lines), diffLines(base.lines, now.lines)
	var merged []string
	for len(ours) > 0 || len(theirs) > 0 {
		var restored, written []string
		take := func(diff *[]diffLine, into *[]string) {
			for ; len(*diff) > 0 && (*diff)[0].mark == '+'; *diff = (*diff)[1:] {
				*into = append(*into, (*diff)[0].text)
			}
		}
		take(&ours, &restored)
		take(&theirs, &written)
		// Lines that someone has already put back are not doubled.
		if !strings.HasPrefix(strings.Join(written, ""), strings.Join(restored, "")) {
			merged = append(merged, restored...)
		}
		merged = append(merged, written...)
		if len(ours) > 0 {
			if ours[0].mark == ' ' && theirs[0].mark == ' ' {
				merged = append(merged, theirs[0].text)
			}
			ours, theirs = ours[1:], theirs[1:]
		}
	}
	return now.with(merged)
}
