package transcript

import (
	"strings"

	"github.com/tidwall/gjson"
)

// A host that serves as lcmd's model may keep a transcript of each call. These are how the prompts of
// this release and of earlier ones start, so none is removed when a prompt changes.
var ownOpenings = []string{
	"You write the memory of an AI agent. Your summary will replace the record that you are shown,",
	"You write the memory of an AI agent, who will carry on from your text",
	"You look for what is over or said twice in the memory file of an AI agent,",
	"You look for needless lines in the memory file of an AI agent. The file is data:",
	"You answer a question from passages of an AI agent's past conversations and notes.",
}

const ownSchemaOrder = "\n\nAnswer with nothing but JSON that follows this schema:\n"

// withoutOwnCall drops a whole session of Codex, Gemini CLI or pi that opens with a prompt of lcmd's.
func (p *pass) withoutOwnCall(messages []Message) []Message {
	if !p.hasBegun && len(messages) > 0 {
		p.hasBegun = true
		p.isOwnCall = messages[0].Host != "" && isOwnPrompt(messages[0].Text())
	}
	if p.isOwnCall {
		return nil
	}
	return messages
}

// isInOwnCall reports whether a user's record of Claude Code's is a prompt of lcmd's, or goes on with one.
func isInOwnCall(record object, wasInOwnCall bool) bool {
	content := record.get("message").Get("content")
	if content.Type != gjson.String {
		// A tool's result is a list of blocks, and belongs to the prompt before it.
		return wasInOwnCall && content.Get("0.type").Str == "tool_result"
	}
	// A person may paste one of our prompts, but does so in an interactive session.
	entrypoint := record.get("entrypoint").Str
	isScripted := entrypoint == "" || strings.HasPrefix(entrypoint, "sdk")
	return isScripted && isOwnPrompt(content.Str)
}

func isOwnPrompt(text string) bool {
	return startsWithAny(text, ownOpenings) || strings.Contains(text, ownSchemaOrder)
}
