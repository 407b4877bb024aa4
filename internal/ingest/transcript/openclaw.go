package transcript

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/store"
)

var openClaw = &Format{
	Name: "OpenClaw", Host: store.HostOpenClaw, lines: openClawLines{}, database: openClawDatabase{},
	OfGateway: true, ListingsIn: openClawListings,
}

var openClawRoles = map[string]string{
	"user":          store.RoleUser,
	"assistant":     store.RoleAssistant,
	"toolResult":    store.RoleTool,
	"tool":          store.RoleTool,
	"bashExecution": store.RoleUser,
	"system":        roleSystem,
}

type openClawLines struct{}

func (openClawLines) classify(record object, hasHeader bool) recordClass {
	kind := kindOf(record)
	inner := record.object("message")
	switch {
	case kind == "session" && !record.get("messages").IsArray():
		return headerRecord
	case coldEvent(record).Exists():
		return messageRecord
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

func (openClawLines) newReader(path string) reader { return newOpenClawReader(path) }

func newOpenClawReader(path string) *openClawReader {
	return &openClawReader{session: SessionName(path), folder: filepath.Dir(path), seen: sightings{}}
}

type openClawReader struct {
	// session is the file's name, and folder its place, until a header names the session.
	session, folder string
	began           time.Time
	seen            sightings
	lastReply       string
	listing         Listing
	resets          int
	beat            heartbeat
}

// Messages are told apart by counting from the start.
func (r *openClawReader) canResume() bool { return false }

// coldEvent returns the record, as a string, that a line of an archive in cold storage holds.
func coldEvent(record object) gjson.Result {
	if record.get("kind").Str != "event" {
		return gjson.Result{}
	}
	return record.object("row").get("event_json")
}

func (r *openClawReader) read(record object, _ string) ([]Message, error) {
	if event := coldEvent(record); event.Exists() {
		return r.readCold(textOf(event))
	}
	kind := kindOf(record)
	switch {
	case kind == "session":
		r.session = cmp.Or(record.name("id"), r.session)
		r.folder = ""
		r.began = timeOf(record.get("timestamp"))
		return nil, nil
	case kind == "reset":
		r.resets++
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

func (r *openClawReader) readCold(event string) ([]Message, error) {
	if !gjson.Valid(event) {
		return nil, errors.New("this event is damaged or too large to be read from cold storage")
	}
	return r.read(objectOf(gjson.Parse(event)), event)
}

func (r *openClawReader) readMessage(envelope, message object) ([]Message, error) {
	if message.get("role").Str == "" {
		return nil, errors.New("this message record has no message.role")
	}
	if message.get("excludeFromContext").Bool() {
		return nil, nil // a command and its output, which no model is to see
	}
	written := timeOf(envelope.get("timestamp"))
	whole := openClawMessage(message)
	whole.Session = r.session
	whole.Listing = r.listing
	whole.Resets = r.resets
	whole.ID = envelope.name("id", "uuid")
	whole.At = cmp.Or(whole.At, written)
	whole.IsCopy = !written.IsZero() && written.Before(r.began)

	content := message.get("content")
	if whole.Blocks == nil && (isOpenClawsError(message) || isEmpty(content) && whole.Role == roleSystem) {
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
	return r.beat.pass(message, messages), nil
}

// isOpenClawsError recognizes what the gateway writes in place of a reply that never came.
func isOpenClawsError(message object) bool {
	content := message.get("content")
	switch message.get("stopReason", "stop_reason").Str {
	case "error", "aborted":
		return isEmpty(content) || textsIn(content, "") == "[assistant turn failed before producing content]"
	}
	return message.get("model").Str == "gateway-injected" && strings.HasPrefix(textsIn(content, ""), "⚠")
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
		m.ByHost = isByHost(message) || message.get("display").Type == gjson.False
	case store.RoleAssistant:
		m.Origin = Origin{Provider: message.name("provider"), API: message.name("api"), Model: message.name("model")}
	}
	if reasoning := message.text("reasoning_content"); reasoning != "" {
		m.Blocks = append(m.Blocks, reasoningBlock(reasoning))
	}
	if command := message.text("command"); command != "" {
		m.Blocks = append(m.Blocks, commandBlocks(command, message.text("output"))...)
	}
	for value := range listOf(message.get("tool_calls")) {
		call := objectOf(value)
		function := call.object("function")
		m.Blocks = append(m.Blocks, callBlock(call.name("id"), function.name("name"), function.get("arguments").Raw))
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
