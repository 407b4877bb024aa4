package store

import (
	"errors"

	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// The types that store, history, repair and intake share. They are declared beside the SQL that reads them.
type (
	// Conversation names one row of the conversations table.
	Conversation = tables.Conversation
	// Titled is a conversation with its title and times.
	Titled = tables.Titled
	// Session names a host's session.
	Session = tables.Session
	// Presence is what other programs have lately done, or are doing, to a conversation.
	Presence = tables.Presence
	// Debt is the gateway's record of compaction that it owes a conversation.
	Debt = tables.Debt
	// Ref names a message or a summary.
	Ref = tables.Ref
	// Item is one entry of a context, without its text.
	Item = tables.Item
	// Message is a stored message.
	Message = tables.Message
	// Part is one block of a message.
	Part = tables.Part
	// Text is a stored value, of which only the head may be in memory.
	Text = tables.Text
	// Summary is a stored summary.
	Summary = tables.Summary
	// Period is the time that a summary covers.
	Period = tables.Period
	// Millis is a time in Unix milliseconds. 0 is no time.
	Millis = tables.Millis
	// FileIDs collects the ids of externalized files.
	FileIDs = tables.FileIDs
	// Edit is what it takes to undo one change to a conversation.
	Edit = guarded.Edit
)

// The roles of messages.
const (
	RoleUser      = tables.RoleUser
	RoleAssistant = tables.RoleAssistant
	RoleTool      = tables.RoleTool
	RoleSystem    = tables.RoleSystem
)

// ImportedPrefix starts the session key of each conversation that a Claude Code importer wrote.
const ImportedPrefix = tables.ImportedPrefix

// SubagentsSuffix ends the key of the conversation of a branch's subagents.
const SubagentsSuffix = tables.SubagentsSuffix

// ClaudeLCMPrefix starts the key of each conversation that came from a database of claude-lcm.
const ClaudeLCMPrefix = tables.ClaudeLCMPrefix

// The hosts of sessions.
const (
	HostClaudeCode = tables.HostClaudeCode
	HostCodex      = tables.HostCodex
	HostGemini     = tables.HostGemini
	HostOpenClaw   = tables.HostOpenClaw
	HostPi         = tables.HostPi
)

// Causes that make the whole database unusable. Errors from these packages wrap them.
var (
	ErrNotFound  = conn.ErrNotFound
	ErrNotSQLite = conn.ErrNotSQLite
	ErrSchema    = conn.ErrSchema
	ErrCorrupt   = conn.ErrCorrupt
	ErrReadOnly  = conn.ErrReadOnly
	ErrLocked    = conn.ErrLocked
	ErrDisk      = conn.ErrDisk
)

// Causes that concern one conversation.
var (
	// ErrChanged means that another program wrote to a conversation after its snapshot was taken.
	ErrChanged = tables.ErrChanged
	// ErrDamaged means that a context names a missing row, or the same row twice, or has an ordinal out of range.
	ErrDamaged = tables.ErrDamaged
)

// Unusable reports whether err concerns the whole database, so that trying another conversation is pointless.
func Unusable(err error) bool { return conn.Unusable(err) }

// IsAbsent reports whether opening failed for want of a database, which intake.Create would make.
func IsAbsent(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, conn.ErrEmpty) }

// Literal returns a Text that is wholly in memory.
func Literal(text string) Text { return tables.Literal(text) }

// NewSummaryID returns an unused id for a summary.
func NewSummaryID() string { return tables.NewSummaryID() }

// Digest stands for a text that may be changed by others, in far less room.
func Digest(text string) string { return tables.Digest(text) }
