package transcript

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/store"
)

var claudeCode = &Format{Name: "Claude Code", Host: store.HostClaudeCode, lines: claudeCodeLines{}, InProjects: true}

type claudeCodeLines struct{}

func (claudeCodeLines) classify(record object, _ bool) recordClass {
	switch kindOf(record) {
	case "user", "assistant":
		inner := record.get("message")
		hasOwnContent := record.has("uuid") && record.has("content")
		if inner.Get("content").Exists() || inner.Type == gjson.String || hasOwnContent {
			return messageRecord
		}
	case "attachment":
		if record.get("attachment").IsObject() {
			return messageRecord
		}
	}
	return otherRecord
}

func (claudeCodeLines) newReader(path string) reader {
	return &claudeCodeReader{fileName: SessionName(path), folder: filepath.Dir(path), seen: sightings{}}
}

type claudeCodeReader struct {
	// fileName and folder stand in for the session of a record that names none.
	fileName, folder string
	// inOwnCall is set from a prompt of lcmd's until the next one of anybody else's.
	inOwnCall bool
	// seen holds the messages that have no id of their own.
	seen     sightings
	checkout Checkout
}

// Messages with no id are told apart by counting from the start.
func (r *claudeCodeReader) canResume() bool { return len(r.seen) == 0 }

func (r *claudeCodeReader) read(record object, text string) ([]Message, error) {
	kind := kindOf(record)
	switch kind {
	case "user":
		r.inOwnCall = isInOwnCall(record, r.inOwnCall)
	case "assistant", "attachment":
	case "worktree-state":
		r.checkout.Repository = cmp.Or(r.checkout.Repository, record.object("worktreeSession").name("originalCwd"))
		return nil, nil
	default:
		return nil, errUnknownRecord
	}
	if r.inOwnCall || isHostsOwnRecord(record) {
		return nil, nil
	}
	content, err := claudeCodeContent(kind, record)
	if !content.Exists() {
		return nil, err
	}
	session := record.name("sessionId", "session_id")
	whole := Message{
		Session:    cmp.Or(session, r.fileName),
		ID:         record.name("uuid"),
		Role:       claudeCodeRole(kind, record),
		At:         timeOf(record.get("timestamp")),
		ByHost:     isByHost(record) || isByHost(record.object("attachment")),
		Dir:        record.name("cwd"),
		Branch:     record.name("gitBranch"),
		Checkout:   r.checkout,
		BySubagent: record.get("isSidechain").Bool(),
		IsForked:   record.has("forkedFrom"),
	}
	// With neither a time nor a directory, the same words in another project would pass for this message.
	place := whole.Dir
	if place == "" && whole.At.IsZero() {
		place = cmp.Or(session, r.folder)
	}
	mayNameResults := kind != "assistant" && strings.Contains(text, ResultsFolder)
	messages := whole.withContent(content)
	for i := range messages {
		r.identify(&messages[i], place)
		if mayNameResults {
			noteResults(record, &messages[i])
		}
	}
	return messages, nil
}

// isHostsOwnRecord recognizes a reply that no model wrote, such as an API error, and a call that the host made for itself.
func isHostsOwnRecord(record object) bool {
	isMadeUp := kindOf(record) == "assistant" && record.get("message").Get("model").Str == "<synthetic>"
	return isMadeUp || record.get("isApiErrorMessage").Bool() || record.get("agentId").Str == "model-calls"
}

func (r *claudeCodeReader) identify(m *Message, place string) {
	if m.ID != "" {
		// The session is left out, as a resumed or forked one copies records under a new id.
		m.Identity = m.identityOf(m.At, m.Blocks, m.ID, place)
		return
	}
	m.Identity, _ = r.seen.count(m.identityOf(m.At, m.Blocks, m.Session, place), time.Time{})
}

// claudeCodeContent returns nothing for an attachment that is no message.
func claudeCodeContent(kind string, record object) (gjson.Result, error) {
	if kind == "attachment" {
		// What the user types during a turn is recorded only here.
		attachment := record.object("attachment")
		if attachment.get("type").Str != "queued_command" {
			return gjson.Result{}, nil
		}
		return attachment.get("prompt"), nil
	}
	inner := record.get("message")
	if inner.Type == gjson.String {
		return inner, nil
	}
	if content := objectOf(inner).get("content"); content.Exists() {
		return content, nil
	}
	if record.has("content") {
		return record.get("content"), nil
	}
	return gjson.Result{}, fmt.Errorf("this %s record has no message.content", kind)
}

func claudeCodeRole(kind string, record object) string {
	switch {
	case kind == "assistant":
		return store.RoleAssistant
	case record.get("isMeta").Bool(), record.get("isCompactSummary").Bool():
		// The host's own words are not the user's.
		return roleSystem
	}
	return store.RoleUser
}
