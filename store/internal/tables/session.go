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

// SubagentsSuffix ends the key of the conversation of a branch's subagents. No branch has a colon in its name.
const SubagentsSuffix = ":subagents"

// IsOfSubagents reports whether c holds what a branch's subagents said.
func (c Conversation) IsOfSubagents() bool {
	project, branch := c.Place()
	return c.SessionKey == ImportedPrefix+project+":"+branch+SubagentsSuffix
}

// Place returns the project and the branch that the key of an imported conversation names. Any other has neither.
func (c Conversation) Place() (project, branch string) {
	rest, isImported := strings.CutPrefix(c.SessionKey, ImportedPrefix)
	if !isImported {
		return "", ""
	}
	project, rest, _ = strings.Cut(rest, ":")
	branch, _, _ = strings.Cut(rest, ":")
	return project, branch
}
