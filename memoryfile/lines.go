package memoryfile

import "strings"

// Line is a line of a file, for edits that are planned from more than the file itself.
type Line struct {
	// Text has no line end.
	Text string
	// IsProse is set for a heading, a paragraph or a list item, outside other tools' blocks.
	IsProse bool
	// IsEntry is set for a bullet that is one line and has nothing under it.
	IsEntry bool
}

// Lines returns the lines of content.
func Lines(content []byte) []Line {
	d := parse(content)
	lines := make([]Line, len(d.lines))
	for i, text := range d.lines {
		lines[i].Text = strings.TrimRight(text, "\r\n")
	}
	for _, n := range d.nodes {
		for i := n.first; i < n.ownEnd; i++ {
			lines[i].IsProse = n.kind != opaque && !d.managed[i]
			lines[i].IsEntry = lines[i].IsProse && n.kind == item && n.end == n.start+1
		}
	}
	return lines
}

// Splice puts Texts in the place of the lines [Start, End), which may be none.
type Splice struct {
	Start, End int
	Texts      []string
}

// Spliced applies splices that are in order and do not overlap. It keeps the file's line ends and BOM.
func Spliced(content []byte, splices ...Splice) []byte {
	s := readSource(content)
	var lines []string
	done := 0
	for _, splice := range splices {
		lines = append(lines, s.lines[done:splice.Start]...)
		for _, text := range splice.Texts {
			lines = append(lines, text+s.lineEnd)
		}
		done = splice.End
	}
	return s.with(append(lines, s.lines[done:]...))
}

// MayHoldRule reports whether a text has a rule's words, or is stressed as one. It errs towards yes.
func MayHoldRule(text string) bool {
	return isStressed(text) || parse([]byte(text)).root.any(func(n *node) bool { return n.parent != nil && n.isRule() })
}

// IsAddition reports whether a change only adds its Survivor.
func (c Change) IsAddition() bool { return c.Removed == "" }

// FrontMatter divides content into the YAML between its opening dashes, if any, and the rest.
func FrontMatter(content []byte) (yaml, body string) {
	lines := readSource(content).lines
	end := frontMatterEnd(lines)
	if end > 0 {
		yaml = strings.Join(lines[1:end-1], "")
	}
	return yaml, strings.Join(lines[end:], "")
}
