package message

import (
	"cmp"
	"strings"
	"time"

	"lcmd/internal/secrets"
	"lcmd/internal/text/markup"
	"lcmd/store"
)

// A host may put a notice or two before the first real message.
const openingMessages = 3

// Reader turns stored rows into passages.
type Reader struct {
	zone         *time.Location
	injectedTags []string
}

// NewReader returns a Reader that gives times in zone, and drops the blocks
// that memory plugins inject under the given tags.
func NewReader(zone *time.Location, injectedTags []string) Reader {
	return Reader{zone: zone, injectedTags: injectedTags}
}

// Summary returns a stored summary as a passage.
func (r Reader) Summary(s store.Summary) Passage {
	text, _ := markup.WithoutReasoning(secrets.WithoutPrivate(s.Content))
	text = r.clean(damageMarker().ReplaceAllString(text, ""))
	return Passage{Kind: Summary, Text: text, At: s.Earliest.In(r.zone), Until: s.Latest.In(r.zone)}
}

// Message returns the passages of a message. One that holds nothing but
// reasoning or injected memory has none.
func (r Reader) Message(m store.Message) []Passage {
	command := ShellCommand(m.Role, m.Parts)
	if command != "" {
		m.Parts = nil // the content has both the command and its output
	}
	passages := passagesOf(m)
	withholdPrivate(passages)
	if m.Role == store.RoleUser || m.Role == string(System) || command != "" {
		for i := range passages {
			passages[i].Text = withoutInjected(passages[i].Text, r.injectedTags)
		}
		passages = byAuthor(passages, command)
	}
	kept := passages[:0]
	for _, p := range passages {
		p = r.cleaned(p)
		if p.Text == "" {
			continue
		}
		p.At = m.At.In(r.zone)
		p.Text = withoutOwnDay(p)
		p.MessageID = m.ID
		p.Session = m.Session.ID
		p.OpensConversation = m.Seq <= openingMessages
		p.opensTurn = len(kept) == 0 && m.Role == store.RoleUser
		kept = append(kept, p)
	}
	return kept
}

func (r Reader) cleaned(p Passage) Passage {
	if p.Kind == Assistant {
		p.Text, _ = markup.WithoutReasoning(p.Text)
	}
	for i, argument := range p.arguments {
		p.arguments[i] = r.clean(argument)
	}
	p.Name = OneLine(p.Name)
	p.Text = r.clean(p.Text)
	// That a call was made, and how it ended, are facts even with no text.
	switch p.Kind {
	case ToolCall:
		p.Text = cmp.Or(p.Text, "(no arguments)")
	case ToolResult, ToolError:
		p.Text = cmp.Or(p.Text, NoOutput)
	}
	return p
}

// withoutOwnDay drops the time that OpenClaw puts before a user's words, unless it names another day than the message does.
func withoutOwnDay(p Passage) string {
	if p.Kind != User || !strings.HasPrefix(p.Text, "[") || !strings.HasPrefix(p.Text, p.At.Format("[Mon 2006-01-02 ")) {
		return p.Text
	}
	return cmp.Or(withoutStamp(p.Text), p.Text)
}

// withholdPrivate takes out what stands in <private> tags, which may open in one block of a message and close in another.
func withholdPrivate(passages []Passage) {
	texts := make([]string, len(passages))
	for i, p := range passages {
		texts[i] = p.Text
	}
	for i, public := range secrets.BlocksWithoutPrivate(texts) {
		if public != passages[i].Text {
			passages[i].Text, passages[i].arguments = public, nil
		}
	}
}
