package content

import (
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/store"
)

// KindHost is text that the host stored under the user's role, such as a task's notification.
const KindHost = string(message.Host)

// Attributed returns a message's blocks, with what the host wrote in blocks of its own.
func Attributed(m store.Message, blocks []Block) (divided []Block) {
	for _, b := range blocks {
		if b.Kind == KindText && b.IsContent {
			divided = append(divided, contentByAuthor(m, b)...)
		} else {
			divided = append(divided, b)
		}
	}
	return divided
}

func contentByAuthor(m store.Message, content Block) (blocks []Block) {
	var texts []string
	for _, p := range m.Parts {
		if p.Type == "text" && p.Text.Size > 0 {
			texts = append(texts, p.Text.Head)
		}
	}
	// Where the content only joins the parts, their bounds show where the host's text ends.
	command := message.ShellCommand(m.Role, m.Parts)
	if command != "" || len(texts) < 2 || strings.Join(texts, "\n") != content.Text.Head {
		texts = []string{content.Text.Head}
	}
	role := message.RoleOf(m.Role, m.Parts)
	for _, text := range texts {
		for _, span := range message.Authors(role, text, command, !content.Text.IsWhole()) {
			blocks = append(blocks, blockOfSpan(span.Kind, span.Name, text[span.Start:span.End]))
		}
	}
	if !slices.ContainsFunc(blocks, IsByHost) {
		return []Block{content}
	}
	if !content.Text.IsWhole() {
		// A text that is not in memory cannot be divided, so it goes to the author of its bulk.
		last := blocks[len(blocks)-1]
		content.Kind = last.Kind
		content.Tool = last.Tool
		content.byHost = last.byHost
		return []Block{content}
	}
	return blocks
}

func blockOfSpan(author message.Kind, name, text string) Block {
	trimmed := store.Literal(strings.Trim(text, "\r\n"))
	switch author {
	case message.Host:
		return Block{Kind: KindHost, Tool: name, Text: trimmed, byHost: true}
	case message.ToolResult:
		return Block{Kind: KindToolResult, Tool: name, Text: trimmed, byHost: true}
	}
	return Block{Kind: KindText, Text: trimmed}
}

// IsByHost reports whether Attributed found that the host wrote b.
func IsByHost(b Block) bool { return b.byHost }

// AuthorOf returns the role of a message with attributed blocks, or "host" if the host wrote all of it.
func AuthorOf(m store.Message, blocks []Block) string {
	if len(blocks) == 0 || slices.ContainsFunc(blocks, func(b Block) bool { return !b.byHost }) {
		return m.Role
	}
	return KindHost
}

// WithoutOrders leaves out the orders in the host's blocks, for a text that starts a session.
func WithoutOrders(blocks []Block) []Block {
	for i, b := range blocks {
		if b.byHost && b.Text.IsWhole() {
			blocks[i].Text = store.Literal(message.WithoutOrders(b.Text.Head))
		}
	}
	return blocks
}
