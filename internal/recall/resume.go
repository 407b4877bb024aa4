package recall

import (
	"regexp"

	"lcmd/store"
)

// resumers are the commands that take a session's id. OpenClaw goes on with a session by its key.
var resumers = map[string]string{
	store.HostClaudeCode: "claude --resume",
	store.HostCodex:      "codex resume",
	store.HostGemini:     "gemini --resume",
	store.HostPi:         "pi --session",
}

// An id comes from a transcript, and the command may be pasted into a shell.
var plainID = regexp.MustCompile(`^\w[\w.-]*$`)

func resumeCommand(s store.Session) string {
	if resumers[s.Host] == "" || !plainID.MatchString(s.ID) {
		return ""
	}
	return resumers[s.Host] + " " + s.ID
}
