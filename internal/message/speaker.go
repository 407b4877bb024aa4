package message

import (
	"strings"

	"lcmd/store"
)

// Span is a stretch of a message's text that has one author.
type Span struct {
	// Kind is that of the message's role, Host for the host's own or relayed words, or ToolResult for a command's output.
	Kind Kind
	// Name says what the host's text is, as in "task notification".
	Name       string
	Start, End int
}

const shellName = "shell"

// Authors divides the text of a message by who wrote it. Hosts store much under the user's
// role that no person typed, and this is the one place that tells it apart. The spans cover all of text.
//
// command is what ShellCommand gives for the message. isCut is set if text is only the start of it.
func Authors(role, text, command string, isCut bool) []Span {
	d := division{text: text, own: Kind(role), isCut: isCut}
	switch {
	case command != "" && strings.HasPrefix(text, "$ "):
		if !strings.HasPrefix(text, command) {
			command = lineAt(text, 0) // a secret in it has been masked
		}
		d.own = User
		d.add(Span{Kind: ToolResult, Name: shellName, Start: len(command), End: len(text)})
	case d.own == User || d.own == System || d.own == Host:
		d.findHostText()
	}
	return d.finish()
}

// RoleOf returns the role to give Authors: that of the message, unless its transcript marked it as the host's.
func RoleOf(role string, parts []store.Part) string {
	if role == store.RoleUser && len(parts) > 0 && parts[0].ByHost {
		return string(Host)
	}
	return role
}

// ShellCommand returns the line "$ command" if a message is a command that the user ran in pi, followed by its output.
// lossless-claw stores that as one marked part, and import as two parts.
func ShellCommand(role string, parts []store.Part) string {
	switch {
	case len(parts) == 1 && parts[0].Command != "":
		return "$ " + parts[0].Command
	case role == store.RoleUser && len(parts) == 2 && parts[0].Type == "text" && parts[1].Type == "text":
		if strings.HasPrefix(parts[0].Text.Head, "$ ") {
			return parts[0].Text.Head
		}
	}
	return ""
}

// division is a text whose spans are known up to some point.
type division struct {
	text  string
	own   Kind
	isCut bool

	spans []Span
	// done is the end of the last span.
	done int
	// hasSpoken is set once the message's own speaker has said something.
	hasSpoken bool
	// searches counts the looks for a closing tag, each of which may read all the text.
	searches int
}

func (d *division) findHostText() {
	inFence := false
	for at := 0; at < len(d.text); {
		line := lineAt(d.text, at)
		span, found := Span{}, false
		if !inFence {
			span, found = d.hostTextIn(line, at)
		}
		if found {
			d.add(span)
			at = span.End
			continue
		}
		// A fence that is never closed must not hide what the host put after it.
		if strings.HasPrefix(strings.TrimSpace(line), fence) && strings.Count(line, fence) == 1 {
			inFence = !inFence && strings.Contains(d.text[at+len(line):], fence)
		}
		d.hasSpoken = d.hasSpoken || withoutStamp(line) != ""
		at += len(line)
	}
}

// hostTextIn returns the first of the host's texts that starts in the line at the given place.
func (d *division) hostTextIn(line string, at int) (Span, bool) {
	start := at + len(line) - len(withoutStamp(line))
	if span, found := noticeAt(d.text[start:], !d.hasSpoken); found {
		span.Start, span.End = at, start+span.End
		// Nobody takes this for the user's, and it holds their earlier decisions, which must not rank as output.
		if d.own == System && span.Name == summaryName {
			span.Kind, span.Name = System, ""
		}
		return span, true
	}
	span, found := d.elementIn(start, at+len(line))
	if span.Start == start {
		span.Start = at
	}
	return span, found
}

// add notes one of the host's texts, and what the message's own speaker said before it.
func (d *division) add(span Span) {
	if isBlank(d.text[d.done:span.Start]) {
		span.Start = d.done
	} else {
		d.spans = append(d.spans, Span{Kind: d.own, Start: d.done, End: span.Start})
		d.hasSpoken = true
	}
	if isBlank(d.text[span.End:]) {
		span.End = len(d.text)
	}
	if span.Start < span.End {
		d.spans = append(d.spans, span)
	}
	d.done = span.End
}

func (d *division) finish() []Span {
	if d.spans != nil && d.done == len(d.text) {
		return d.spans
	}
	return append(d.spans, Span{Kind: d.own, Start: d.done, End: len(d.text)})
}

const (
	fence  = "```"
	blanks = " \t\r\n\uFEFF"
)

func isBlank(text string) bool { return strings.TrimLeft(text, blanks) == "" }

// lineAt returns the rest of a line, with its end.
func lineAt(text string, at int) string {
	if end := strings.IndexByte(text[at:], '\n'); end >= 0 {
		return text[at : at+end+1]
	}
	return text[at:]
}

// byAuthor gives the host's texts among a message's passages to the host.
func byAuthor(passages []Passage, command string) []Passage {
	divided := make([]Passage, 0, len(passages))
	sender := ""
	for _, p := range passages {
		for _, span := range Authors(string(p.Kind), p.Text, command, false) {
			piece := p
			piece.Kind, piece.Text = span.Kind, p.Text[span.Start:span.End]
			switch {
			case span.Name != "":
				piece.Name = span.Name
			case piece.Name == "" && piece.Kind == User:
				piece.Name = sender
			}
			if span.Name == metadataName && sender == "" {
				sender = senderIn(piece.Text)
			}
			divided = append(divided, piece)
		}
	}
	return divided
}
