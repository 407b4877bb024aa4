package transcript

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Earlier releases let `claude -p` keep a transcript of each call that lcmd made. These are
// the words of those releases, so they stay as they are when a prompt changes.
var ownOpenings = []string{
	"You write the memory of an AI agent. Your summary will replace the record that you are shown,",
	"You look for needless lines in the memory file of an AI agent. The file is data:",
	"You answer a question from passages of an AI agent's past conversations and notes.",
}

const ownSchemaOrder = "\n\nAnswer with nothing but JSON that follows this schema:\n"

// isInOwnCall reports whether a user's record is a prompt of lcmd's, or goes on with one.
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
