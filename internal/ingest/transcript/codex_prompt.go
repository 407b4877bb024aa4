package transcript

import (
	"cmp"
	"strconv"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/store"
)

const (
	// codexInit starts the prompt that Codex sends for /init.
	codexInit = "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\n"
	// codexHandover starts the paragraph with which Codex takes an approved plan to a new session.
	codexHandover = "A previous agent produced the plan below to accomplish the user's task."
	// codexApproval is what Codex sends for the same choice within one session.
	codexApproval = "Implement the plan."
)

var (
	// codexNotices are how the texts start that Codex sends as the user's, and without tags.
	codexNotices = []string{
		"# AGENTS.md instructions", "Warning: apply_patch was requested via ",
		"Warning: The maximum number of unified exec processes", "Warning: Your account was flagged for ",
	}
	// An editor puts what it knows under headings or in tags, and the user's words under a last heading.
	codexRequest  = lazy.Compile(`(?s)^([#<].*?)\n## My request(?: for Codex)?:`)
	codexTag      = lazy.Compile(`^<(skill|[a-z]+(?:_[a-z]+)+)[ >]`)
	codexImageTag = lazy.Compile(`^(?:<image(?: name=.*)?>|</image>)$`)
	codexDir      = lazy.Compile(`(?s)^<environment_context>.*?(?:<cwd>|Current working directory: )([^<\n]+)`)
	codexCommand  = lazy.Compile(`(?s)^<user_shell_command>\s*<command>\s*(.*?)\s*</command>\s*<result>\s*(.*?)\s*</result>`)
)

// readPrompt returns what a person typed, and what the host relayed. The host's instructions are left out.
func (r *codexReader) readPrompt(m Message, item object) (messages []Message) {
	m.Role = store.RoleUser
	prompt := m
	content := item.get("content")
	kinds := item.get("internal_chat_message_metadata_passthrough").Get("content_item_kinds")
	part := -1
	for value := range listOf(content) {
		part++
		o := objectOf(value)
		text := strings.TrimSpace(o.text("text"))
		preface := codexRequest().FindStringSubmatch(text)
		switch {
		case codexImageTag().MatchString(text):
		case isCodexText(text), text != "" && isCodexKind(kinds.Get(strconv.Itoa(part)).Str):
			messages = append(messages, r.readHostText(m, text)...)
		case strings.HasPrefix(text, codexInit):
			prompt.Blocks = append(prompt.Blocks, expansionBlocks("init", "", text)...)
		case strings.HasPrefix(text, codexHandover):
			handover, plan, _ := strings.Cut(text, "\n\n")
			messages = append(messages, m.relaying(handover)...)
			prompt.Blocks = append(prompt.Blocks, TextBlock(codexApproval+"\n\n"+plan))
		case preface != nil:
			messages = append(messages, m.relaying(preface[1])...)
			prompt.Blocks = append(prompt.Blocks, TextBlock(strings.TrimSpace(text[len(preface[0]):])))
		default:
			prompt.add(content, value, o)
		}
	}
	if prompt.Blocks == nil {
		return messages
	}
	return append(messages, prompt)
}

// isCodexKind goes by what newer releases say of each part of a prompt, such as user.text or agents_md.instructions.
func isCodexKind(kind string) bool {
	return strings.Contains(kind, ".") && !strings.HasPrefix(kind, "user.")
}

// isCodexText goes by the form of the tag around a text, as Codex often adds new ones.
func isCodexText(text string) bool {
	tag := codexTag().FindStringSubmatch(text)
	return tag != nil && strings.HasSuffix(text, "</"+tag[1]+">") || startsWithAny(text, codexNotices)
}

func (r *codexReader) readHostText(m Message, text string) []Message {
	if command := codexCommand().FindStringSubmatch(text); command != nil {
		return m.saying(store.RoleUser, commandBlocks(command[1], command[2])...)
	}
	if strings.HasPrefix(text, "<subagent_notification>") {
		return m.relaying(text)
	}
	if dir := codexDir().FindStringSubmatch(text); dir != nil {
		r.template.Dir = cmp.Or(r.template.Dir, strings.Clone(dir[1]))
	}
	m.Blocks = []Block{TextBlock(text)}
	r.doubted = &m
	return nil
}

// confirmed returns the doubted message if an event shows that a person typed it.
func (r *codexReader) confirmed(event object) []Message {
	if r.doubted == nil {
		return nil
	}
	var typed string
	switch item := event.object("item"); {
	case kindOf(event) == "user_message":
		typed = event.text("message")
	case kindOf(item) == "usermessage":
		typed = textsIn(item.get("content"), "")
	}
	if strings.TrimSpace(typed) != r.doubted.Text() {
		return nil
	}
	m := *r.doubted
	r.doubted = nil
	return []Message{m}
}
