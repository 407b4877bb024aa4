package summarize

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

var (
	dayLine     = lazy.Compile(`^\[(\d{4}-\d\d-\d\d(?: to \d{4}-\d\d-\d\d)?)[^\]]*\]$`)
	headingLine = lazy.Compile(`^(?:#+ +(.{1,60}?):?|\*\*(.{1,60}?):?\*\*:?|([^-*].{0,59}):)$`)
	speakers    = []message.Kind{
		message.User, message.Assistant, message.System, message.Host,
		message.ToolCall, message.ToolResult, message.ToolError,
	}
)

// appendSummary reads a summary again. In one of ours it finds the days and
// speakers; in a model's, a heading stays on as the label of its lines.
func appendSummary(all []sentence, base sentence, p message.Passage) []sentence {
	base.label = ""
	until := p.Until.Format(time.DateOnly)
	if !p.Until.IsZero() && until != base.day {
		base.day += " to " + until
	}
	r := summaryReader{all: all, base: base}
	for line := range strings.Lines(p.Text) {
		r.read(line)
	}
	return r.all
}

// summaryReader holds what the lines so far say about the next.
type summaryReader struct {
	all []sentence
	// base has the day, and the label for a line that names no speaker.
	base sentence
	// speaker is who the line before named, if anyone. A text that was kept whole goes on in indented lines.
	speaker sentence
	// section holds up to the next heading, but a lead-in only for the list under it.
	section        string
	followsHeading bool
}

func (r *summaryReader) read(line string) {
	if strings.HasPrefix(line, "\t") && r.speaker.label != "" {
		r.all = appendTurn(r.all, r.speaker, line)
		return
	}
	r.speaker = sentence{}
	line = strings.TrimSpace(line)
	day := dayLine().FindStringSubmatch(line)
	switch {
	case strings.HasPrefix(line, message.ExpandHint), line == additionsHeading:
		r.section = ""
		r.base.label = ""
	case day != nil:
		r.base.day = day[1]
	default:
		r.readContent(line)
	}
}

func (r *summaryReader) readContent(line string) {
	if !prose.IsListItem(line) && !r.followsHeading {
		r.base.label = r.section
	}
	r.followsHeading = false
	s := r.base
	text := strings.TrimPrefix(line, "- ")
	if kind, label := labelOf(text); label != "" {
		s.kind = kind
		s.label = label
		text = strings.TrimPrefix(text, label+": ")
		r.speaker = s
	} else if heading := headingIn(line); heading != nil {
		r.base.label = strings.Join(heading[1:], "")
		r.section = cmp.Or(heading[1], r.section)
		r.followsHeading = true
		return
	}
	r.all = appendTurn(r.all, s, strings.ReplaceAll(text, " "+gap+" ", "\n"))
}

// headingIn spares most lines the pattern.
func headingIn(line string) []string {
	if !strings.HasPrefix(line, "#") && !strings.HasSuffix(line, ":") && !strings.HasSuffix(line, "*") {
		return nil
	}
	return headingLine().FindStringSubmatch(line)
}

// labelOf returns the "user" or "tool call (exec)" that a line gives as its speaker, if it does.
func labelOf(line string) (message.Kind, string) {
	const longestName = 140
	for _, kind := range speakers {
		rest, found := strings.CutPrefix(line, string(kind))
		if !found {
			continue
		}
		if strings.HasPrefix(rest, ": ") {
			return kind, string(kind)
		}
		rest, opens := strings.CutPrefix(rest, " (")
		name, _, closes := strings.Cut(rest, "): ")
		if opens && closes && name != "" && utf8.RuneCountInString(name) <= longestName {
			return kind, string(kind) + " (" + name + ")"
		}
	}
	return "", ""
}
