package recall

import (
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/secrets"
	"lcmd/store"
)

// KindHost is text that the host stored under the user's role, such as a task's notification.
const KindHost = string(message.Host)

// attributed returns a message's blocks, with what the host wrote in blocks of its own.
func attributed(r store.Message, blocks []block) (divided []block) {
	for _, b := range blocks {
		if b.kind == KindText && b.isContent {
			divided = append(divided, contentByAuthor(r, b)...)
		} else {
			divided = append(divided, b)
		}
	}
	return divided
}

func contentByAuthor(r store.Message, content block) (blocks []block) {
	var texts []string
	for _, p := range r.Parts {
		if p.Type == "text" && p.Text.Size > 0 {
			texts = append(texts, p.Text.Head)
		}
	}
	// Where the content only joins the parts, their bounds show where the host's text ends.
	command := message.ShellCommand(r.Role, r.Parts)
	if command != "" || len(texts) < 2 || strings.Join(texts, "\n") != content.text.Head {
		texts = []string{content.text.Head}
	}
	role := message.RoleOf(r.Role, r.Parts)
	for _, text := range texts {
		for _, span := range message.Authors(role, text, command, !content.text.IsWhole()) {
			b := block{kind: KindText, text: store.Literal(strings.Trim(text[span.Start:span.End], "\r\n"))}
			switch span.Kind {
			case message.Host:
				b.kind, b.tool, b.byHost = KindHost, span.Name, true
			case message.ToolResult:
				b.kind, b.tool, b.byHost = KindToolResult, span.Name, true
			}
			blocks = append(blocks, b)
		}
	}
	switch last := blocks[len(blocks)-1]; {
	case !slices.ContainsFunc(blocks, isByHost):
		return []block{content}
	case !content.text.IsWhole():
		// A text that is not in memory cannot be divided, so it goes to the author of its bulk.
		content.kind, content.tool, content.byHost = last.kind, last.tool, last.byHost
		return []block{content}
	}
	return blocks
}

func isByHost(b block) bool { return b.byHost }

// authorOf returns the role of a message with attributed blocks, or "host" if the host wrote all of it.
func authorOf(r store.Message, blocks []block) string {
	if len(blocks) == 0 || slices.ContainsFunc(blocks, func(b block) bool { return !b.byHost }) {
		return r.Role
	}
	return KindHost
}

// screened leaves out the orders in the host's blocks, for a text that starts a session.
func screened(blocks []block) []block {
	for i, b := range blocks {
		if b.byHost && b.text.IsWhole() {
			blocks[i].text = store.Literal(message.WithoutOrders(b.text.Head))
		}
	}
	return blocks
}

// onlySpeech returns a message without its calls, results and the host's texts.
func onlySpeech(r store.Message) store.Message {
	// Private text goes first, since one of its tags may stand in what is dropped here.
	content := r.Content
	if content.IsWhole() {
		content = store.Literal(secrets.WithoutPrivate(content.Head))
	}
	blocks := contentByAuthor(r, block{kind: KindText, text: content})
	r.Parts = nil
	if !slices.ContainsFunc(blocks, isByHost) {
		return r
	}
	var said []string
	for _, b := range slices.DeleteFunc(blocks, isByHost) {
		said = append(said, b.text.Head)
	}
	r.Content = store.Literal(strings.Join(said, "\n"))
	return r
}
