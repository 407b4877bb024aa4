package tables

import (
	"cmp"
	"strings"
)

// The programs in which sessions are held. Imported messages record these names.
const (
	HostClaudeCode = "claude-code"
	HostCodex      = "codex"
	HostGemini     = "gemini"
	HostOpenClaw   = "openclaw"
	HostPi         = "pi"
)

// ClaudeLCMPrefix starts the key of each conversation that came from a database of claude-lcm.
const ClaudeLCMPrefix = "claude-lcm:"

// Session is a host's own unit of work. A project's conversation holds many, and one may span several branches.
type Session struct {
	// ID is the one by which the host resumes it.
	ID   string `json:"session_id,omitempty"`
	Host string `json:"host,omitempty"`
}

// Complete fills in what a message of c does not record of its session.
func (c Conversation) Complete(s Session) Session {
	usualHost := HostOpenClaw
	if c.Imported() || strings.HasPrefix(c.SessionKey, ClaudeLCMPrefix) {
		usualHost = HostClaudeCode
	}
	return Session{ID: cmp.Or(s.ID, c.SessionID), Host: cmp.Or(s.Host, usualHost)}
}

// PartHost is SQL for the host that a part records, or an empty text. Only the first part of a message does.
var PartHost = metadataIf(`instr(metadata, '"sessionHost"')`, `coalesce(metadata ->> '$.sessionHost', '')`, "''")
