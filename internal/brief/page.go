package brief

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// need orders the lines of a briefing by their claim on its room.
type need int

const (
	state need = iota
	veto
	rule
	work
	listing
	// What was said along the way is chosen to fit the room that the rest has left.
	detail
)

// section is some lines under a heading. It is left out if it has none.
type section struct {
	heading string
	lines   []line
}

type line struct {
	need need
	text string
}

func newSection(heading string) *section {
	return &section{heading: "\n## " + printable(heading) + "\n"}
}

// newLine indents all of an item but its start, so that a quotation cannot pose as a heading or as another item.
func newLine(n need, text string) line {
	var rows []string
	for row := range strings.Lines(text) {
		rows = append(rows, printable(row))
	}
	return line{n, "- " + strings.Join(rows, "\n  ") + "\n"}
}

func (s *section) add(n need, text string) { s.lines = append(s.lines, newLine(n, text)) }

// printable returns text in one line and with no control characters, which could steer a terminal.
func printable(text string) string {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), isBlank), " ")
}

// units measures text as JavaScript hosts do.
func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

func unitsOf(lines []line) (n int) {
	for _, l := range lines {
		n += units(l.text)
	}
	return n
}

// fit drops the lines that are needed least, the last first, until the sections take no more than room. It returns what is left of that.
func fit(sections []*section, room int) (left int) {
	left = room - units(render(sections))
	for least := detail; least >= state; least-- {
		for _, s := range slices.Backward(sections) {
			for i := len(s.lines) - 1; i >= 0 && left < 0; i-- {
				if s.lines[i].need == least {
					s.lines = slices.Delete(s.lines, i, i+1)
					left = room - units(render(sections))
				}
			}
		}
	}
	return left
}

func render(sections []*section) (text string) {
	for _, s := range sections {
		text += s.text()
	}
	return text
}

func (s *section) text() string {
	if len(s.lines) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(s.heading)
	for _, l := range s.lines {
		text.WriteString(l.text)
	}
	return text.String()
}
