package ingest

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/internal/message"
	"lcmd/internal/text/prose"
	"lcmd/store"
)

// format is the program that wrote a message.
type format int

const (
	claudeCode format = iota + 1
	openClaw
	claudeLCM
)

// entry is one message as its source has it.
type entry struct {
	format      format
	identity    string
	session, id string
	role        string
	at          time.Time
	blocks      []block
	long        longStrings
	// recordSize is that of the whole record, which the entry's strings keep in memory.
	recordSize int
	// restAt is where the block that isRest starts in its list.
	restAt int
	// isHuge is set if the record's texts are too much to hold a second time, decoded.
	isHuge bool

	// A tool's result has these.
	callID, tool string
	failed       bool
	// byHost is no part of the identity, unlike role.
	byHost bool
	// sender is JSON, and origin names the model that wrote the message.
	sender string
	origin modelOrigin

	// Claude Code says where it was at work.
	dir, branch string
	bySubagent  bool
	// results name the files that hold the whole of a tool's output, and isPreview is set if the message says so.
	results   []string
	isPreview bool
}

type modelOrigin struct {
	Provider string `json:"modelProvider,omitempty"`
	API      string `json:"modelApi,omitempty"`
	Model    string `json:"modelId,omitempty"`
}

// block is one piece of a message's content.
type block struct {
	partType, rawType string
	// raw is the block's JSON, and empty for one that is nothing but text.
	raw, text string
	// quoted stands in for text in a huge record, and is part of that record's JSON.
	quoted string
	// isRest is set for the blocks after the first mostParts, which raw then holds as they stand in their list.
	isRest bool
	// isReference is set for a block that lcmd adds to name a file.
	isReference bool
	// A tool call has these. input is JSON.
	callID, tool, input string
}

func textBlock(text string) block { return block{partType: "text", rawType: "text", text: text} }

func (b block) withText(value gjson.Result) block {
	if value.Type == gjson.String {
		b.text, b.quoted = textOf(value), value.Raw
	}
	return b
}

func (b block) unquoted() block {
	if b.quoted != "" {
		return b.withText(gjson.Parse(b.quoted))
	}
	return b
}

// object holds the members of a JSON object, found in one pass.
type object []member

type member struct {
	key   string
	value gjson.Result
}

func objectOf(value gjson.Result) object {
	if !value.IsObject() {
		return nil
	}
	o := make(object, 0, 6)
	for key, v := range value.ForEach {
		o = append(o, member{key.Str, v})
	}
	return o
}

// get returns the first of the keys that has a value.
func (o object) get(keys ...string) gjson.Result {
	for _, key := range keys {
		for i := range o {
			if o[i].key == key && o[i].value.Type != gjson.Null {
				return o[i].value
			}
		}
	}
	return gjson.Result{}
}

func (o object) text(keys ...string) string { return textOf(o.get(keys...)) }

// longestName bounds the ids, names and paths that a record gives.
const longestName = 4096

// name returns a short string that does not keep its line in memory.
func (o object) name(keys ...string) string {
	value := o.get(keys...)
	if value.Type == gjson.Number {
		value.Str = value.Raw
	}
	return strings.Clone(validText(value.Str[:min(len(value.Str), longestName)]))
}

// textOf is empty for anything but a string.
func textOf(value gjson.Result) string {
	// gjson swallows the escape that follows half of a surrogate pair, and turns such a pair into U+FFFD.
	if value.Type == gjson.String && strings.Contains(value.Str, "\ufffd") {
		return unquote(value.Raw)
	}
	return value.Str
}

func unquote(quoted string) (text string) {
	_ = json.Unmarshal([]byte(quoted), &text) // its line was found valid
	return text
}

// timeOf reads an ISO time, or Unix seconds or milliseconds. It is zero for anything else.
func timeOf(value gjson.Result) time.Time {
	const firstMillis, lastMillis = 1e11, 253402300799999
	switch {
	case value.Type == gjson.String:
		return parseTime(value.Str)
	case value.Num >= firstMillis && value.Num <= lastMillis:
		return time.UnixMilli(int64(value.Num))
	case value.Num > 0 && value.Num < firstMillis:
		return time.UnixMilli(int64(value.Num * 1000))
	}
	return time.Time{}
}

func parseTime(text string) time.Time {
	t, ok := prose.ParseTimestamp(text, time.UTC)
	if !ok || t.Unix() <= 0 || t.UTC().Year() > 9999 {
		return time.Time{}
	}
	return t
}

func readBlock(value gjson.Result, o object) block {
	if value.Type == gjson.String {
		return textBlock("").withText(value)
	}
	b := block{raw: value.Raw, rawType: o.name("type")}
	partType, isResult := message.PartType(b.rawType)
	switch b.partType = partType; {
	case partType == "text" && o.get("text").Type == gjson.String:
		if b = b.withText(o.get("text")); len(o) == 2 {
			b.raw = ""
		}
	case partType == "reasoning":
		b = b.withText(o.get("thinking", "text"))
	case partType == "tool" && !isResult:
		b.callID, b.tool = o.name("id", "call_id", "toolCallId"), o.name("name", "toolName")
		b.input = cmp.Or(o.get("input", "arguments").Raw, "{}")
	case partType != "file":
		b.partType = "agent"
	}
	return b
}

// listOf returns the blocks of a content, which may be a single one.
func listOf(content gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if content.IsArray() {
			content.ForEach(func(_, value gjson.Result) bool { return yield(value) })
		} else if content.Type != gjson.Null {
			yield(content)
		}
	}
}

func isEmpty(content gjson.Result) bool {
	for range listOf(content) {
		return content.Raw == `""`
	}
	return true
}

// add takes the next value of a list. However many there are, they take no more memory than mostParts do.
func (e *entry) add(list, value gjson.Result, o object) {
	switch {
	case len(e.blocks) < mostParts:
		b := readBlock(value, o)
		if e.isHuge {
			b.text = ""
		} else {
			b.quoted = ""
		}
		e.blocks = append(e.blocks, b)
	case len(e.blocks) == mostParts:
		e.blocks, e.restAt = append(e.blocks, block{raw: value.Raw, isRest: true}), value.Index-list.Index
	default:
		e.blocks[mostParts].raw = list.Raw[e.restAt : value.Index-list.Index+len(value.Raw)]
	}
}

// withContent returns the messages that a record's content makes. Anthropic's
// format puts tools' results into a user's turn; each becomes a message of its
// own, as it is in the gateway's conversations.
func (e entry) withContent(content gjson.Result) (entries []entry) {
	own := -1
	e.isHuge = len(content.Raw) > longString
	for value := range listOf(content) {
		o := objectOf(value)
		if _, isResult := message.PartType(o.get("type").Str); isResult && e.role != store.RoleAssistant {
			result := e
			result.role, result.sender = store.RoleTool, ""
			result.callID, result.tool = cmp.Or(o.name("tool_use_id", "toolCallId", "call_id"), e.callID), cmp.Or(o.name("name"), e.tool)
			result.failed = e.failed || o.get("is_error", "isError").Bool()
			output := o.get("content", "output", "text")
			for inner := range listOf(output) {
				result.add(output, inner, objectOf(inner))
			}
			entries, own = append(entries, result), -1
			continue
		}
		if own < 0 {
			entries, own = append(entries, e), len(entries)
		}
		entries[own].add(content, value, o)
	}
	if entries == nil {
		return []entry{e}
	}
	for i := 1; i < len(entries) && e.id != ""; i++ {
		entries[i].id += "#" + strconv.Itoa(i)
	}
	return entries
}

// text is what the message says, without its reasoning and its calls.
func (e *entry) text() string {
	var texts []string
	for _, b := range e.blocks {
		if b = b.unquoted(); b.partType == "text" && b.text != "" {
			texts = append(texts, b.text)
		}
	}
	return strings.Join(texts, "\n")
}

// firstCall is the id of the first tool call that the message makes or answers.
func (e *entry) firstCall() string {
	for _, b := range e.blocks {
		if b.callID != "" {
			return b.callID
		}
	}
	return e.callID
}

// isPrompt reports whether the message starts a turn.
func (e *entry) isPrompt() bool { return e.role == store.RoleUser }

// identify returns an identity from the given blocks of the message, however their JSON is written, and from more.
// It starts with the time, which keeps the writes to its index close together.
func (e *entry) identify(at time.Time, blocks []block, more ...string) string {
	d := newDigester()
	d.add(e.role, e.callID)
	for _, b := range blocks {
		if d.add(b.rawType, b.unquoted().text, b.callID, b.tool); b.isRest {
			d.add(b.raw)
		}
	}
	return strconv.FormatInt(max(at.UnixMilli(), 0), 36) + "-" + d.sum(more...)
}

func digest(fields ...string) string { return newDigester().sum(fields...) }

// digester hashes a list of fields through a buffer, as a hash would copy each string whole.
type digester struct {
	hash   hash.Hash
	buffer *bufio.Writer
}

func newDigester() digester {
	h := sha256.New()
	return digester{h, bufio.NewWriterSize(h, 512)}
}

func (d digester) add(fields ...string) {
	for _, field := range fields {
		_, _ = d.buffer.WriteString(strconv.Itoa(len(field)) + ":")
		_, _ = d.buffer.WriteString(field)
	}
}

func (d digester) sum(last ...string) string {
	d.add(last...)
	_ = d.buffer.Flush() // a hash takes everything
	return hex.EncodeToString(d.hash.Sum(nil)[:10])
}
