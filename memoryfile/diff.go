package memoryfile

import (
	"fmt"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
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
				lines = append(lines, diffLine{'-', before[0]})
				before = before[1:]
			case diffmatchpatch.DiffInsert:
				lines = append(lines, diffLine{'+', after[0]})
				after = after[1:]
			case diffmatchpatch.DiffEqual:
				lines = append(lines, diffLine{' ', after[0]})
				before, after = before[1:], after[1:]
			}
		}
	}
	return lines
}

// Diff returns the hunks of a unified diff, for people to read.
func Diff(before, after []byte) string {
	const context = 2
	old, edits := editsOf(diffLines(readSource(before).lines, readSource(after).lines))
	unified, _ := udiff.ToUnifiedDiff("", "", old, edits, context) // edits that are in order cannot fail
	marks := map[udiff.OpKind]string{udiff.Equal: " ", udiff.Delete: "-", udiff.Insert: "+"}
	var out strings.Builder
	for _, hunk := range unified.Hunks {
		var body strings.Builder
		count := map[udiff.OpKind]int{}
		for _, line := range hunk.Lines {
			body.WriteString(marks[line.Kind] + line.Content)
			count[line.Kind]++
		}
		fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n%s",
			hunk.FromLine, len(hunk.Lines)-count[udiff.Insert], hunk.ToLine, len(hunk.Lines)-count[udiff.Delete], &body)
	}
	return out.String()
}

// editsOf hands udiff our comparison, so that a diff shows just what Revert would take back.
func editsOf(lines []diffLine) (string, []udiff.Edit) {
	var old strings.Builder
	var edits []udiff.Edit
	for _, line := range lines {
		text := strings.TrimRight(line.text, "\r\n") + "\n"
		at := old.Len()
		switch line.mark {
		case '+':
			edits = append(edits, udiff.Edit{Start: at, End: at, New: text})
			continue
		case '-':
			edits = append(edits, udiff.Edit{Start: at, End: at + len(text)})
		}
		old.WriteString(text)
	}
	return old.String(), edits
}

// Revert takes the rewrite from before to after back out of current. Every line
// that has been written since stays, and every line that was removed returns.
func Revert(before, after, current []byte) []byte {
	if string(current) == string(after) {
		return before
	}
	base, now := readSource(after), readSource(current)
	ours := diffLines(base.lines, readSource(before).lines)
	theirs := diffLines(base.lines, now.lines)
	var merged []string
	for len(ours) > 0 || len(theirs) > 0 {
		var restored, written []string
		restored, ours = cutInsertions(ours)
		written, theirs = cutInsertions(theirs)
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

// cutInsertions takes the inserted lines off the start of a diff.
func cutInsertions(diff []diffLine) (inserted []string, rest []diffLine) {
	for len(diff) > 0 && diff[0].mark == '+' {
		inserted = append(inserted, diff[0].text)
		diff = diff[1:]
	}
	return inserted, diff
}
