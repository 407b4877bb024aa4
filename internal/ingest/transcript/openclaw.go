package transcript

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/store"
)

var openClaw = &Format{name: "OpenClaw", lines: openClawLines{}, OfGateway: true, KeysIn: openClawKeys}

var openClawRoles = map[string]string{
	"user":          store.RoleUser,
	"assistant":     store.RoleAssistant,
	"toolResult":    store.RoleTool,
	"tool":          store.RoleTool,
	"bashExecution": store.RoleUser,
	"system":        roleSystem,
}

// openClawKeys reads sessions.json. The gateway gives a session that is not listed its key when it meets it.
func openClawKeys(folder string) map[string]string {
	keys := map[string]string{}
	index, _ := os.ReadFile(filepath.Join(folder, "sessions.json")) // most folders have none
	for key, session := range gjson.ParseBytes(index).ForEach {
		if strings.HasPrefix(key.Str, "agent:") {
			keys[session.Get("sessionId").Str] = key.Str
		}
	}
	return keys
}

type openClawLines struct{}

func (openClawLines) classify(record object, hasHeader bool) recordClass {
	kind := kindOf(record)
	inner := record.object("message")
	switch {
	case kind == "session" && !record.get("messages").IsArray():
		return headerRecord
	case kind == "message" && inner.has("role") && isReadWhole(inner):
		return messageRecord
	case !isBareMessage(record):
		return otherRecord
	}
	if record.has("role") {
		inner = record
	}
	// The gateway, too, would read such a message from a session file.
	if hasHeader || openClawRoles[inner.get("role").Str] != "" && isReadWhole(inner) {
		return bareMessage
	}
	return otherRecord
}

// isReadWhole is false for a message that keeps what it says under another name than content.
func isReadWhole(message object) bool { return message.has("content") || !hasContent(message) }

func (openClawLines) newReader(path string) reader {
	return &openClawReader{session: SessionName(path), folder: filepath.Dir(path), seen: sightings{}}
}

type openClawReader struct {
	// session is the file's name, and folder its place, until a header names the session.
	session, folder string
	seen            sightings
	lastReply       string
}

// Messages are told apart by counting from the start.
func (r *openClawReader) canResume() bool { return false }

func (r *openClawReader) read(record object, _ string) ([]Message, error) {
	kind := kindOf(record)
	switch {
	case kind == "session":
		r.session = cmp.Or(record.name("id"), r.session)
		r.folder = ""
		return nil, nil
	case kind != "" && kind != "message":
		return nil, errUnknownRecord
	case record.has("role"):
		return r.readMessage(nil, record)
	case kind == "message", record.get("message").IsObject():
		return r.readMessage(record, record.object("message"))
	}
	return nil, errUnknownRecord
}

func (r *openClawReader) readMessage(envelope, message object) ([]Message, error) {
	if message.get("role").Str == "" {
		return nil, errors.New("this message record has no message.role")
	}
	written := timeOf(envelope.get("timestamp"))
	whole := openClawMessage(message)
	whole.Session = r.session
	whole.ID = envelope.name("id", "uuid")
	whole.At = cmp.Or(whole.At, written)

	content := message.get("content")
	stopReason := message.get("stopReason", "stop_reason").Str
	hasFailed := stopReason == "error" || stopReason == "aborted"
	if whole.Blocks == nil && isEmpty(content) && (hasFailed || whole.Role == roleSystem) {
		return nil, nil
	}
	var messages []Message
	for _, m := range whole.withContent(content) {
		previous := r.lastReply
		r.lastReply = ""
		if m.Role == store.RoleAssistant {
			r.lastReply = m.Text()
		}
		// The gateway writes a reply again when it has delivered it.
		if m.Origin.Model == "delivery-mirror" && r.lastReply == previous {
			continue
		}
		identity, isCopy := r.identify(&m, written)
		if !isCopy {
			m.Identity = identity
			messages = append(messages, m)
		}
	}
	return messages, nil
}

// identify does without ids and tools' results: the host renews the first when it rewrites a file, and may cut the second.
func (r *openClawReader) identify(m *Message, written time.Time) (identity string, isCopy bool) {
	blocks := m.Blocks
	if m.CallID != "" {
		blocks = nil
	}
	place := []string{m.Session}
	if m.At.IsZero() && r.folder != "" {
		place = []string{r.folder, m.Session}
	}
	return r.seen.count(m.identityOf(m.At, blocks, place...), written)
}

// openClawMessage returns what a message holds outside its content.
func openClawMessage(message object) Message {
	m := Message{
		Role: cmp.Or(openClawRoles[message.get("role").Str], roleSystem),
		At:   timeOf(message.get("timestamp", "createdAt", "created_at")),
	}
	switch m.Role {
	case store.RoleTool:
		m.CallID = message.name("toolCallId", "tool_call_id", "toolUseId", "tool_use_id", "call_id")
		m.Tool = message.name("toolName", "tool_name")
		m.Failed = message.get("isError", "is_error").Bool()
	case store.RoleUser:
		m.Sender = senderOf(message.object("__openclaw"))
		m.ByHost = isByHost(message)
	case store.RoleAssistant:
		m.Origin = Origin{Provider: message.name("provider"), API: message.name("api"), Model: message.name("model")}
	}
	if reasoning := message.text("reasoning_content"); reasoning != "" {
		m.Blocks = append(m.Blocks, Block{PartType: "reasoning", RawType: "thinking", Text: reasoning})
	}
	if command := message.text("command"); command != "" {
		m.Blocks = append(m.Blocks, TextBlock("$ "+command), TextBlock(message.text("output")))
	}
	for value := range listOf(message.get("tool_calls")) {
		call := objectOf(value)
		function := call.object("function")
		m.Blocks = append(m.Blocks, Block{
			PartType: "tool", RawType: "toolCall",
			CallID: call.name("id"), Tool: function.name("name"), Input: cmp.Or(function.get("arguments").Raw, "{}"),
		})
	}
	return m
}

func senderOf(about object) map[string]string {
	sender := map[string]string{}
	for _, key := range []string{"senderId", "senderName", "senderUsername"} {
		if value := about.name(key); strings.TrimSpace(value) != "" {
			sender[key] = value
		}
	}
	return sender
}
