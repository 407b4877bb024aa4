// Package message turns stored messages into the text that a summarizer
// reads: what was said, called and returned, without reasoning, binary data or
// injected memory.
package message

import (
	"strings"
	"time"

	"lcmd/internal/text/tokens"
)

// Kind says where a passage came from.
type Kind string

// The kinds. Each is also the label of its passages.
const (
	User      Kind = "user"
	Assistant Kind = "assistant"
	System    Kind = "system"
	// Host is what the host stored under the user's role: its own notices, and what it relays from tasks, hooks and other agents.
	Host       Kind = "host"
	ToolCall   Kind = "tool call"
	ToolResult Kind = "tool result"
	ToolError  Kind = "tool error"
	Summary    Kind = "summary"
)

// NoOutput is the text of a tool's result that was empty.
const NoOutput = "(no output)"

// Passage is one speaker's text, one tool call or result, or one summary.
type Passage struct {
	Kind Kind
	// Name is the sender or the tool, if known.
	Name string
	Text string
	// CallID ties a tool's result to its call, if known.
	CallID string
	// At is in the user's zone, or zero if unknown. Until is set for a summary.
	At, Until time.Time
	// MessageID and Session say where it is stored. Session is as the message records it, and may be empty.
	MessageID int64
	Session   string
	// OpensConversation is set in the first few messages, which have no history before them.
	OpensConversation bool

	// arguments are those of a call, one by one.
	arguments []string
	// opensTurn marks the first passage of a message that has the user's role.
	opensTurn bool
}

// Label says who is speaking, as in "user" or "tool call (exec)".
func (p Passage) Label() string {
	if p.Name == "" {
		return string(p.Kind)
	}
	return string(p.Kind) + " (" + p.Name + ")"
}

// Argument returns the first of the named arguments that a call has, or "". A list or an object comes as JSON.
func (p Passage) Argument(names ...string) string {
	for _, name := range names {
		for _, argument := range p.arguments {
			rest, hasName := strings.CutPrefix(argument, name)
			if value, isWhole := strings.CutPrefix(rest, ": "); hasName && isWhole {
				return value
			}
		}
	}
	return ""
}

// IsHostSummary reports whether p is the summary that a host wrote when it compacted the conversation itself.
func (p Passage) IsHostSummary() bool {
	if p.Kind != System {
		return p.Kind == Host && p.Name == summaryName
	}
	span, _ := noticeAt(p.Text, true)
	return span.Name == summaryName
}

// IsReport reports whether p is prose that the host relays from a task or another agent.
func (p Passage) IsReport() bool {
	isRelayed := strings.HasSuffix(p.Name, "notification") || strings.HasSuffix(p.Name, "message") || p.Name == "other session"
	return p.Kind == Host && isRelayed
}

// Masked returns p with its text masked, and so each argument of a call, from which a digest is cut.
func (p Passage) Masked(mask func(string) string) Passage {
	masked := mask(p.Text)
	if masked == p.Text {
		return p
	}
	arguments := make([]string, len(p.arguments))
	for i, argument := range p.arguments {
		arguments[i] = mask(argument)
	}
	p.Text, p.arguments = masked, arguments
	return p
}

// IsOutput reports whether p came from a tool or the host, and so perhaps from a stranger.
func (p Passage) IsOutput() bool {
	return p.Kind == ToolResult || p.Kind == ToolError || p.Kind == Host
}

// saying is what two passages share if one repeats the other.
type saying struct {
	kind       Kind
	name, text string
}

func (p Passage) saying() saying { return saying{p.Kind, p.Name, p.Text} }

const (
	stampLayout = "2006-01-02 15:04 MST"
	// A time on every message would add a fifth to a chat's tokens.
	stampEvery = 15 * time.Minute
)

// Format writes passages one after another. Every line but a passage's first is
// indented, so that text inside one cannot pose as another speaker.
func Format(passages []Passage) string {
	var b strings.Builder
	size := 0
	for i := range passages {
		size += len(passages[i].Text)*33/32 + len(passages[i].Name) + len(stampLayout)
	}
	b.Grow(size)
	var stamped time.Time
	for _, p := range passages {
		switch {
		case p.At.IsZero():
		case !p.Until.IsZero():
			b.WriteString("[" + p.At.Format(stampLayout) + " to " + p.Until.Format(stampLayout) + "]\n")
		case p.At.Sub(stamped).Abs() >= stampEvery || p.At.Day() != stamped.Day():
			b.WriteString("[" + p.At.Format(stampLayout) + "]\n")
			stamped = p.At
		}
		b.WriteString(p.Label())
		b.WriteString(": ")
		writeIndented(&b, p.Text)
	}
	return b.String()
}

// writeIndented also wraps very long lines, such as minified JSON, which models read badly.
func writeIndented(b *strings.Builder, text string) {
	const longestLine, wrapTokens = 2000, 250
	indent := ""
	for line := range strings.SplitSeq(text, "\n") {
		for len(line) > longestLine {
			var head string
			head, line = tokens.Cut(line, wrapTokens)
			b.WriteString(indent + head + "\n")
			indent = "\t"
		}
		b.WriteString(indent)
		b.WriteString(line)
		b.WriteByte('\n')
		indent = "\t"
	}
}

// Split divides passages into the given number of pieces, of about equal size.
// It cuts inside a passage only where that is long.
func Split(passages []Passage, pieces int) [][]Passage {
	sizes, left := make([]int, len(passages)), 0
	for i, p := range passages {
		sizes[i] = tokens.Estimate(p.Text)
		left += sizes[i]
	}
	var all [][]Passage
	var piece []Passage
	share := left / pieces
	room := share
	closePiece := func() {
		all = append(all, piece)
		piece = nil
		share = left / (pieces - len(all))
		room = share
	}
	for i, p := range passages {
		size := sizes[i]
		for size > room && len(all) < pieces-1 {
			if piece == nil || size > share/4 && room > share/8 {
				head := p
				head.Text, p.Text = tokens.Cut(p.Text, room)
				taken := tokens.Estimate(head.Text)
				piece = append(piece, head)
				size -= taken
				left -= taken
			}
			closePiece()
		}
		if p.Text != "" {
			piece = append(piece, p)
			room -= size
			left -= size
		}
	}
	if piece != nil {
		all = append(all, piece)
	}
	return all
}
