package memoryjob

import (
	"fmt"
	"path/filepath"
	"strings"

	"lcmd/internal/secrets"
	"lcmd/internal/text/tokens"
	"lcmd/memoryfile"
)

// masked returns changes as they may be shown or committed: short, and without secrets.
func masked(changes []memoryfile.Change, mask func(string) string) []memoryfile.Change {
	quote := func(text string) string { return shortened(mask(text)) }
	safe := make([]memoryfile.Change, len(changes))
	for i, c := range changes {
		c.Removed = quote(c.Removed)
		c.Survivor = quote(c.Survivor)
		c.Section = quote(c.Section)
		safe[i] = c
	}
	return safe
}

func shortened(text string) string {
	const longest = 60
	head, rest := tokens.Cut(text, longest)
	if rest != "" {
		head += "…"
	}
	return head
}

func (o *opened) masker() func(string) string { return secrets.Masker(string(o.content)) }

// maskedDiff shows a rewrite without its secrets.
func maskedDiff(before, after []byte) string {
	mask := secrets.Masker(string(before), string(after))
	return memoryfile.Diff([]byte(mask(string(before))), []byte(mask(string(after))))
}

func (o *opened) cleanUpMessage(result memoryfile.Result) string {
	var doubts []memoryfile.Change
	for _, p := range memoryfile.Doubts(result.Content, o.record.Findings, o.record.Protected) {
		doubts = append(doubts, p.Changes...)
	}
	return o.commitMessage("Clean", o.quotable(result.Changes, result.Content), o.quotable(doubts, result.Content))
}

// commitMessage lists each change with its reason and its survivor, and what was kept in doubt.
func (o *opened) commitMessage(verb string, changes, doubts []memoryfile.Change) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s: %d change", verb, filepath.Base(o.Path), len(changes))
	if len(changes) != 1 {
		b.WriteByte('s')
	}
	b.WriteString("\n")
	for _, c := range changes {
		switch {
		case c.IsAddition():
			fmt.Fprintf(&b, "\nAdded (%s):\n  %s\n", c.Reason, c.Survivor)
		case c.Moved:
			writeChange(&b, c, "Archived", "Survivor")
		default:
			writeChange(&b, c, "Removed", "Survivor")
		}
	}
	for _, c := range doubts {
		writeChange(&b, c, "Kept in doubt", "Compare")
	}
	return b.String()
}

func writeChange(b *strings.Builder, c memoryfile.Change, what, other string) {
	fmt.Fprintf(b, "\n%s (%s", what, c.Reason)
	if c.Lines > 1 {
		fmt.Fprintf(b, ", %d lines", c.Lines)
	}
	b.WriteString(")")
	if c.Section != "" {
		fmt.Fprintf(b, " under %q", c.Section)
	}
	fmt.Fprintf(b, ":\n  %s\n", c.Removed)
	if c.Survivor != "" {
		fmt.Fprintf(b, "%s:\n  %s\n", other, c.Survivor)
	}
}
