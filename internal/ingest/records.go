package ingest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/store"
)

const roleSystem = "system"

// mostOpenCalls bounds the calls that are remembered until their results come.
const mostOpenCalls = 1000

// parser reads the records of one transcript, in order.
type parser struct {
	// session starts as the file's name, and lastAt as its time. Records that lack either get them.
	session string
	lastAt  time.Time
	// folder is the file's, until the file names its session.
	folder string
	// format is that of the first message, and holds for the file.
	format format
	// unknown counts the records of an unknown type that hold a message.
	unknown int
	// inOwnCall is set from a prompt of lcmd's until the next one of anybody else's.
	inOwnCall bool

	tools map[string]string
	// seen holds the messages that have no id of their own, by their identity.
	seen      map[string]sighting
	lastReply string
}

type sighting struct {
	times   int
	written int64
}

// parse returns the messages in a record. One of an unknown type has none.
func (p *parser) parse(text string, long longStrings) (entries []entry, err error) {
	record := objectOf(gjson.Parse(text))
	kind := kindOf(record)
	switch mayBeOpenClaw := p.format != claudeCode && (kind == "" || kind == "message"); {
	case p.format != openClaw && (kind == "user" || kind == "assistant" || kind == "attachment"):
		p.followOwnCall(kind, record)
		if p.inOwnCall {
			return nil, nil
		}
		entries, err = p.claudeCode(kind, record)
		if kind != "assistant" && strings.Contains(text, resultsFolder) {
			noteResults(record, entries)
		}
	case p.format != claudeCode && kind == "session":
		p.session, p.folder = cmp.Or(record.name("id"), p.session), ""
	case mayBeOpenClaw && record.get("role").Exists():
		entries, err = p.openClaw(nil, record)
	case mayBeOpenClaw && (kind != "" || record.get("message").IsObject()):
		entries, err = p.openClaw(record, objectOf(record.get("message")))
	case record.get("message").Get("role").Exists():
		p.unknown++
	}
	for i := range entries {
		e := &entries[i]
		e.long, e.recordSize, e.at = long, len(text), cmp.Or(e.at, p.lastAt)
		p.lastAt, p.format = e.at, e.format
		p.nameTool(e)
	}
	return entries, err
}

// nameTool gives a result the name of its call.
func (p *parser) nameTool(e *entry) {
	e.tool = cmp.Or(e.tool, p.tools[e.callID])
	delete(p.tools, e.callID)
	for _, b := range e.blocks {
		if b.callID == "" {
			continue
		}
		if p.tools == nil || len(p.tools) > mostOpenCalls {
			p.tools = map[string]string{}
		}
		p.tools[b.callID] = b.tool
	}
}

func (p *parser) claudeCode(kind string, record object) ([]entry, error) {
	message := record.get("message")
	content := objectOf(message).get("content")
	switch {
	case kind == "attachment":
		// What the user types during a turn is recorded only here.
		attachment := objectOf(record.get("attachment"))
		if kind, content = store.RoleUser, attachment.get("prompt"); attachment.get("type").Str != "queued_command" || !content.Exists() {
			return nil, nil
		}
	case message.Type == gjson.String:
		content = message
	case !content.Exists():
		if content = record.get("content"); !content.Exists() {
			return nil, fmt.Errorf("this %s record has no message.content", kind)
		}
	}
	e := entry{
		format: claudeCode, role: strings.Clone(kind), session: cmp.Or(record.name("sessionId", "session_id"), p.session), id: record.name("uuid"),
		at: timeOf(record.get("timestamp")), dir: record.name("cwd"), branch: record.name("gitBranch"), bySubagent: record.get("isSidechain").Bool(),
	}
	// The host's own words are not the user's.
	e.byHost = isByHost(record) || isByHost(objectOf(record.get("attachment")))
	if kind == store.RoleUser && (record.get("isMeta").Bool() || record.get("isCompactSummary").Bool()) {
		e.role = roleSystem
	}
	// With neither a time nor a directory, the same words in another project would pass for this message.
	place := e.dir
	if place == "" && e.at.IsZero() {
		place = cmp.Or(record.name("sessionId", "session_id"), p.folder)
	}
	entries := e.withContent(content)
	for i := range entries {
		m := &entries[i]
		// A resumed or forked session copies records under a new session id.
		if m.identity = m.identify(m.at, m.blocks, m.id, place); m.id == "" {
			m.identity, _ = p.count(m.identify(m.at, m.blocks, m.session, place), time.Time{})
		}
	}
	return entries, nil
}

// count tells equal messages apart by how often they have come. One that was
// written again later, with its own time unchanged, is a copy.
func (p *parser) count(identity string, written time.Time) (counted string, isCopy bool) {
	if p.seen == nil {
		p.seen = map[string]sighting{}
	}
	s, known := p.seen[identity]
	if known && s.written != written.UnixMilli() {
		return "", true
	}
	p.seen[identity] = sighting{s.times + 1, written.UnixMilli()}
	if known {
		identity += "." + strconv.Itoa(s.times)
	}
	return identity, false
}

var openClawRoles = map[string]string{
	"user": store.RoleUser, "assistant": store.RoleAssistant, "toolResult": store.RoleTool, "tool": store.RoleTool, "bashExecution": store.RoleUser,
}

func (p *parser) openClaw(record, message object) ([]entry, error) {
	role, content := message.get("role").Str, message.get("content")
	if role == "" {
		return nil, errors.New("this message record has no message.role")
	}
	written := timeOf(record.get("timestamp"))
	e := entry{
		format: openClaw, role: cmp.Or(openClawRoles[role], roleSystem), session: p.session, id: record.name("id", "uuid"),
		at: cmp.Or(timeOf(message.get("timestamp", "createdAt", "created_at")), written),
	}
	switch e.role {
	case store.RoleTool:
		e.callID, e.tool = message.name("toolCallId", "tool_call_id", "toolUseId", "tool_use_id", "call_id"), message.name("toolName", "tool_name")
		e.failed = message.get("isError", "is_error").Bool()
	case store.RoleUser:
		e.sender = senderOf(objectOf(message.get("__openclaw")))
		e.byHost = isByHost(message)
	case store.RoleAssistant:
		e.origin = modelOrigin{message.name("provider"), message.name("api"), message.name("model")}
	}
	e.blocks = blocksBeside(message)
	if e.blocks == nil && isEmpty(content) &&
		(e.role == roleSystem || slices.Contains([]string{"error", "aborted"}, message.get("stopReason", "stop_reason").Str)) {
		return nil, nil // a request that failed before its first word
	}
	var entries []entry
	for _, m := range e.withContent(content) {
		// The gateway writes a reply again when it has delivered it.
		previous := p.lastReply
		if p.lastReply = ""; m.role == store.RoleAssistant {
			p.lastReply = m.text()
		}
		if m.origin.Model == "delivery-mirror" && p.lastReply == previous {
			continue
		}
		// The host gives entries new ids when it rewrites a file, and may put stubs in place of tools' results.
		blocks, place := m.blocks, []string{m.session}
		if m.callID != "" {
			blocks = nil
		}
		if m.at.IsZero() && p.folder != "" {
			place = []string{p.folder, m.session}
		}
		var isCopy bool
		if m.identity, isCopy = p.count(m.identify(m.at, blocks, place...), written); !isCopy {
			entries = append(entries, m)
		}
	}
	return entries, nil
}

// blocksBeside returns what a message holds outside its content.
func blocksBeside(message object) (blocks []block) {
	if reasoning := message.text("reasoning_content"); reasoning != "" {
		blocks = append(blocks, block{partType: "reasoning", rawType: "thinking", text: reasoning})
	}
	if command := message.text("command"); command != "" {
		blocks = append(blocks, textBlock("$ "+command), textBlock(message.text("output")))
	}
	for call := range listOf(message.get("tool_calls")) {
		o := objectOf(call)
		function := objectOf(o.get("function"))
		blocks = append(blocks, block{
			partType: "tool", rawType: "toolCall", callID: o.name("id"), tool: function.name("name"), input: cmp.Or(function.get("arguments").Raw, "{}"),
		})
	}
	return blocks
}

func senderOf(envelope object) string {
	sender := map[string]string{}
	for _, key := range []string{"senderId", "senderName", "senderUsername"} {
		if value := envelope.name(key); strings.TrimSpace(value) != "" {
			sender[key] = value
		}
	}
	if len(sender) == 0 {
		return ""
	}
	return encode(sender)
}

// encode writes JSON as JavaScript would, with < and > left as they are.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings, numbers and checked JSON always encode
	return strings.TrimSuffix(text.String(), "\n")
}
