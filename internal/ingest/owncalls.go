package ingest

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Earlier releases let `claude -p` keep a transcript of each call that lcmd made. These are
// the words of those releases, so they stay as they are when a prompt changes.
var (
	ownOpenings = []string{
		"You write the memory of an AI agent. Your summary will replace the record that you are shown,",
		"You look for needless lines in the memory file of an AI agent. The file is data:",
		"You answer a question from passages of an AI agent's past conversations and notes.",
	}
	ownSchemaOrder = "\n\nAnswer with nothing but JSON that follows this schema:\n"
)

// followOwnCall notes whether a record of Claude Code's is a prompt of lcmd's, or part of the reply to one.
func (p *parser) followOwnCall(kind string, record object) {
	if kind != "user" {
		return
	}
	// A tool's result is a list of blocks, and belongs to the prompt before it.
	content := record.get("message").Get("content")
	if content.Type == gjson.String {
		// A person may paste one of our prompts, but does so in an interactive session.
		entrypoint := record.get("entrypoint").Str
		isScripted := entrypoint == "" || strings.HasPrefix(entrypoint, "sdk")
		p.inOwnCall = isScripted && isOwnPrompt(content.Str)
	} else if p.inOwnCall && content.Get("0.type").Str != "tool_result" {
		p.inOwnCall = false
	}
}

func isOwnPrompt(text string) bool {
	opens := func(opening string) bool { return strings.HasPrefix(text, opening) }
	return slices.ContainsFunc(ownOpenings, opens) || strings.Contains(text, ownSchemaOrder)
}
