package transcript

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/store"
)

var codex = &Format{Name: "Codex", Host: store.HostCodex, lines: codexLines{}, InProjects: true, MayOmitBranch: true}

// codexLines reads rollouts. Their response items are what the model saw, and their events repeat that for the screen.
// The first releases wrote the header and the items with nothing around them.
type codexLines struct{}

func (codexLines) classify(record object, hasHeader bool) recordClass {
	kind := kindOf(record)
	switch hasPayload := record.get("payload").IsObject(); {
	case hasPayload && kind == "session_meta", isFirstCodexHeader(record):
		return headerRecord
	case hasPayload && (kind == "response_item" || kind == "event_msg"):
		return messageRecord
	case hasHeader && kind == "message" && record.has("role"):
		return bareMessage
	}
	return otherRecord
}

func isFirstCodexHeader(record object) bool {
	namesInstructions := slices.ContainsFunc(record, func(m member) bool { return m.key == "instructions" })
	return namesInstructions && record.has("id") && record.has("timestamp") && !record.has("type")
}

func (codexLines) newReader(path string) reader {
	name := SessionName(path)
	template := Message{Host: store.HostCodex, Session: name}
	return &codexReader{template: template, root: name, seen: sightings{}, saved: savedPrompts{path: path}}
}

type codexReader struct {
	// template has what all messages of the session share.
	template  Message
	hasHeader bool
	// ownFrom is the ordinal at which a subagent's own records follow those of its parent.
	ownFrom int64
	// root is the session from which this one was forked, or else this one. It began at rootAt.
	root   string
	rootAt time.Time
	// previous is the outline of the last message.
	previous string
	seen     sightings
	saved    savedPrompts
	// reply is the text of the last message, if that is the model's.
	reply string
	// doubted is a user's message that looks like the host's. An event follows if a person typed it.
	doubted *Message
	// stepOutputs are the digests of what the steps of the present script have printed.
	stepOutputs []string
	// script is the call of the last script, if that runs just one command, and command the input of that command.
	script, command string
}

// Only the header names the session.
func (r *codexReader) canResume() bool { return false }

func (r *codexReader) read(record object, _ string) ([]Message, error) {
	kind := kindOf(record)
	payload := record.object("payload")
	m := r.template
	m.At = timeOf(record.get("timestamp"))
	switch {
	case kind == "session_meta":
		r.readHeader(payload)
	case isFirstCodexHeader(record):
		r.readHeader(record)
		r.template.At = r.rootAt
	case record.get("ordinal").Int() < r.ownFrom:
	case kind == "turn_context":
		r.template.Dir = cmp.Or(r.template.Dir, payload.name("cwd"))
		r.template.Origin.Model = payload.name("model")
	case kind == "event_msg":
		return r.identified(append(r.confirmed(payload), r.readStep(m, payload)...)), nil
	case kind == "compacted":
		return r.identified(r.readSummary(m, payload.text("message"))), nil
	case kind == "response_item":
		return r.readItem(m, payload)
	case payload == nil && r.hasHeader:
		return r.readItem(r.template, record)
	default:
		return nil, errUnknownRecord
	}
	return nil, nil
}

// readHeader takes the session from the first header. A fork that copies its parent's records has that one's header next.
func (r *codexReader) readHeader(header object) {
	if r.previous == "" {
		r.root = cmp.Or(header.name("id", "session_id"), r.root)
		r.rootAt = timeOf(header.get("timestamp"))
	}
	if r.hasHeader {
		return
	}
	r.hasHeader = true
	git := header.object("git")
	m := &r.template
	m.Session = r.root
	m.Began = r.rootAt
	m.Dir = header.name("cwd")
	m.Branch = git.name("branch")
	m.Checkout = Checkout{Commit: git.name("commit_hash"), Remote: git.name("repository_url")}
	m.Origin.Provider = header.name("model_provider")
	// A person starts a session from a source that is a plain word, such as cli.
	if source := header.object("source"); source.has("subagent", "internal") {
		spawner := source.get("subagent").Get("thread_spawn.parent_thread_id").Str
		m.Session = cmp.Or(header.name("session_id", "parent_thread_id"), strings.Clone(spawner), m.Session)
		m.BySubagent = true
		r.ownFrom = header.get("subagent_history_start_ordinal").Int()
		if isCodexChore(source) {
			r.ownFrom = math.MaxInt64
		}
	}
}

// isCodexChore recognizes a session that Codex runs for itself, on what other sessions have said.
func isCodexChore(source object) bool {
	task := cmp.Or(source.name("subagent"), source.object("subagent").name("other"))
	return source.has("internal") || slices.Contains([]string{"compact", "memory_consolidation", "guardian"}, task)
}

func (r *codexReader) readItem(m Message, item object) ([]Message, error) {
	r.doubted = nil
	switch kind := kindOf(item); {
	case kind == "message" && item.get("role").Str == store.RoleUser:
		return r.identified(r.readPrompt(m, item)), nil
	case kind == "message" && item.get("role").Str == store.RoleAssistant:
		m.Role = store.RoleAssistant
		return r.identified(m.withContent(item.get("content"))), nil
	case kind == "reasoning":
		return r.identified(codexReasoning(m, item)), nil
	case strings.HasSuffix(kind, "_call"):
		r.script, r.command = item.name("call_id"), soleCommand(item.text("input"))
		return r.identified(m.saying(store.RoleAssistant, codexCall(item))), nil
	case strings.HasSuffix(kind, "_call_output"):
		result := codexResult(m, item)
		step := r.unrecordedStep(m, result)
		return r.identified(append(step, r.withoutStepOutputs(result))), nil
	}
	// Messages of other roles are the host's instructions.
	return nil, nil
}

// readSummary passes over one that has just been recorded as the model's reply, and only has a preface here.
func (r *codexReader) readSummary(m Message, summary string) []Message {
	if summary == "" || r.reply != "" && strings.HasSuffix(summary, r.reply) {
		return nil
	}
	return m.saying(roleSystem, TextBlock(summary))
}

// identified does without times and ids, as a fork or an upgrade writes the same items with new ones.
// What came before a message tells it from an equal one in another fork.
// Only its own identity depends on its words, so that no other hash of them stays once they are forgotten.
func (r *codexReader) identified(messages []Message) []Message {
	for i := range messages {
		m := &messages[i]
		outline := Digest(r.root, m.Role, m.CallID, m.FirstCall(), strconv.Itoa(len(m.Text())))
		m.ID, _ = r.seen.count(Digest(outline, r.previous), time.Time{})
		m.Identity, _ = r.seen.count(m.identityOf(r.rootAt, m.Blocks, r.root, r.previous), time.Time{})
		r.previous = outline
		r.saved.unfold(m)
		r.reply = ""
		if m.Role == store.RoleAssistant {
			r.reply = m.Text()
		} else {
			m.Origin = Origin{}
		}
	}
	return messages
}

// codexReasoning leaves out what is encrypted.
func codexReasoning(m Message, item object) []Message {
	text := cmp.Or(textsIn(item.get("content"), "\n\n"), textsIn(item.get("summary"), "\n\n"))
	if text == "" {
		return nil
	}
	return m.saying(store.RoleAssistant, reasoningBlock(text))
}

// codexCall also takes the tools that the provider runs, which have an action and no name.
func codexCall(item object) Block {
	input := item.get("action").Raw
	switch arguments := item.get("arguments"); {
	case arguments.Type == gjson.String && gjson.Valid(arguments.Str):
		input = textOf(arguments)
	case arguments.Exists():
		input = arguments.Raw
	case item.has("input"):
		input = `{"input":` + item.get("input").Raw + "}"
	}
	return callBlock(item.name("call_id"), cmp.Or(item.name("name"), strings.TrimSuffix(kindOf(item), "_call")), input)
}
