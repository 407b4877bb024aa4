package transcript

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/store"
)

var gemini = &Format{Name: "Gemini CLI", Host: store.HostGemini, lines: geminiLines{}, InProjects: true, MayOmitBranch: true}

// geminiLines reads chats. A record is written again under its id whenever it changes. Older chats are one header that holds all records.
type geminiLines struct{}

func (geminiLines) classify(record object, hasHeader bool) recordClass {
	kind := kindOf(record)
	switch {
	case isGeminiHeader(record) && record.has("messages"):
		return messageRecord
	case isGeminiHeader(record):
		return headerRecord
	case hasHeader && record.has("id") && (kind == "user" || kind == "gemini"), hasHeader && record.has("$set"):
		return bareMessage
	}
	return otherRecord
}

func isGeminiHeader(record object) bool {
	return record.has("sessionId") && record.has("projectHash", "startTime") && !record.has("type")
}

func (geminiLines) newReader(path string) reader {
	return &geminiReader{path: path, given: map[string]bool{}, said: map[string]bool{}}
}

type geminiReader struct {
	path string
	// id is the session's, and template has what all its messages share, once the header has been read.
	id       string
	template Message
	// given has the ids of the messages so far, and said the digests of their texts.
	given, said map[string]bool
	// repeated are prompts that have come before. When the host compresses its history, it writes the turns that it keeps again,
	// with new ids. So only the next reply shows whether they are copies.
	repeated []Message
}

// Only the header names the session.
func (r *geminiReader) canResume() bool { return false }

func (r *geminiReader) read(record object, _ string) ([]Message, error) {
	switch history := record.get("$set").Get("messages"); {
	case isGeminiHeader(record):
		r.id = record.name("sessionId")
		r.template = geminiSession(r.path, record)
		return r.readList(record.get("messages")), nil
	case r.id == "":
		return nil, errUnknownRecord
	case history.Exists():
		return r.readList(history), nil
	}
	return r.readRecord(record), nil
}

func (r *geminiReader) readList(records gjson.Result) (messages []Message) {
	for record := range listOf(records) {
		messages = append(messages, r.readRecord(objectOf(record))...)
	}
	return messages
}

// readRecord returns what is new in a record. Those of other types are notices for the screen.
func (r *geminiReader) readRecord(record object) []Message {
	m := r.template
	m.ID = record.name("id")
	m.At = timeOf(record.get("timestamp"))
	switch kindOf(record) {
	case "user":
		return r.readPrompt(m, record)
	case "gemini":
		return r.readReply(m, record)
	case "error":
		return r.afterRepeated(nil) // it stands for the reply
	case "info":
		if strings.HasPrefix(textsIn(record.get("content"), ""), "Request cancelled") {
			return r.afterRepeated(nil)
		}
	}
	return nil
}

// afterRepeated puts the repeated prompts, which were no copies, before some messages.
func (r *geminiReader) afterRepeated(messages []Message) []Message {
	messages = append(r.repeated, messages...)
	r.repeated = nil
	return messages
}

// fresh returns the messages that the file has not given before.
func (r *geminiReader) fresh(messages []Message) (fresh []Message) {
	for _, m := range messages {
		if r.given[m.ID] {
			continue
		}
		r.given[m.ID] = true
		// The text is left out, as the host may shorten it later.
		m.Identity = m.identityOf(m.At, nil, r.id, m.ID)
		fresh = append(fresh, m)
	}
	return fresh
}

// noteSaid reports whether a text has come before.
func (r *geminiReader) noteSaid(role, text string) (isRepeated bool) {
	digest := Digest(role, text)
	isRepeated = r.said[digest]
	r.said[digest] = true
	return isRepeated
}

func (r *geminiReader) readPrompt(m Message, record object) []Message {
	prompt := r.fresh(geminiPrompt(m, record))
	if prompt == nil {
		return nil
	}
	// A copy has what was sent for a command, and not what was typed.
	isRepeated := r.noteSaid(store.RoleUser, typedIn(record.get("content")))
	if isRepeated {
		r.repeated = append(r.repeated, prompt...)
		return nil
	}
	return r.afterRepeated(prompt)
}

// geminiFillers are the replies that the host makes up, so that the turns alternate.
var geminiFillers = []string{"Got it. Thanks for the additional context!", "[The previous response was interrupted before it completed.]"}

func (r *geminiReader) readReply(m Message, record object) []Message {
	text := textsIn(record.get("content"), "")
	isRepeated := r.noteSaid(store.RoleAssistant, text)
	isByHost := record.get("content").IsArray() && !record.has("model", "toolCalls")
	if isByHost && (isRepeated || text == "" || slices.Contains(geminiFillers, text)) {
		r.repeated = nil
		return nil
	}
	reply := m
	reply.Origin = Origin{Provider: "google", Model: record.name("model")}
	var blocks []Block
	if thoughts := geminiThoughts(record); thoughts != "" {
		blocks = append(blocks, reasoningBlock(thoughts))
	}
	if text != "" {
		blocks = append(blocks, TextBlock(text))
	}
	messages := reply.saying(store.RoleAssistant, blocks...)
	// Calls and results reach the record later, so each is a message of its own.
	for i, value := range record.get("toolCalls").Array() {
		call := objectOf(value)
		id := cmp.Or(call.name("id"), m.ID+"-"+strconv.Itoa(i))
		reply.ID = m.ID + "#" + id
		input := call.get("args").Get("@ugly").Raw // without a document's indentation
		messages = append(messages, reply.saying(store.RoleAssistant, callBlock(id, call.name("name"), input))...)
		messages = append(messages, geminiResult(m, id, call)...)
	}
	return r.afterRepeated(r.fresh(messages))
}

func geminiThoughts(record object) string {
	var thoughts []string
	for value := range listOf(record.get("thoughts")) {
		thought := objectOf(value)
		thoughts = append(thoughts, strings.TrimSpace(thought.text("subject")+"\n"+thought.text("description")))
	}
	return strings.Join(thoughts, "\n\n")
}
