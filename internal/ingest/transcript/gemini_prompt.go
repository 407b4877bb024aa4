package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/text/lazy"
	"lcmd/store"
)

// geminiReferences stands between a prompt and the files that it names with @.
const geminiReferences = "--- Content from referenced "

var (
	// geminiNotices are how the texts start that Gemini CLI sends as the user's.
	geminiNotices = []string{
		"<session_context>", "This is the Gemini CLI. We are setting up the context",
		"Here is the user's editor context as a JSON object.", "Here is a summary of changes in the user's editor context",
		"System: Potential loop detected.", "System: Please continue.", "[Continuing from previous AI thoughts...]",
	}
	// What a hook printed may stand before the prompt or after it. The host escapes any tags in it.
	geminiHookText = lazy.Compile(`(?s)<hook_context>.*?</hook_context>`)
	geminiCommand  = lazy.Compile("(?s)^I ran the following shell command:\n```sh\n(.*?)\n```\n\n" +
		"This produced the following result:\n```\n(.*)\n```$")
)

// geminiPrompt returns what a person typed. Tools' results come in such records too, but their calls have them already.
func geminiPrompt(m Message, record object) []Message {
	text := typedIn(record.get("displayContent", "content"))
	if command := geminiCommand().FindStringSubmatch(text); command != nil {
		return m.saying(store.RoleUser, commandBlocks(command[1], command[2])...)
	}
	switch {
	case record.get("content").Get("#(functionResponse)").Exists():
		return nil
	case strings.HasPrefix(text, "<") && strings.HasSuffix(text, "</state_snapshot>"):
		// The model's notes for itself may come first.
		return m.saying(roleSystem, TextBlock(text[max(strings.LastIndex(text, "<state_snapshot>"), 0):]))
	case text == "Please continue.":
		// The host sends these words when a model has stopped too soon.
		return m.relaying(text)
	case text == "":
		return m.saying(store.RoleUser, geminiImages(record.get("content"))...)
	}
	return m.saying(store.RoleUser, append([]Block{TextBlock(text)}, geminiImages(record.get("content"))...)...)
}

// typedIn leaves out what the host has added to a prompt.
func typedIn(content gjson.Result) string {
	var typed strings.Builder
	for part := range listOf(content) {
		text := cmp.Or(textOf(part), objectOf(part).text("text"))
		if !startsWithAny(strings.TrimSpace(text), geminiNotices) {
			typed.WriteString(text)
		}
	}
	prompt, _, _ := strings.Cut(typed.String(), "\n"+geminiReferences)
	return strings.TrimSpace(geminiHookText().ReplaceAllString(prompt, ""))
}
