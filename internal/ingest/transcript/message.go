package transcript

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/internal/message"
	"lcmd/store"
)

const roleSystem = "system"

// MostBlocks is how many blocks of a message are told apart. One more holds the rest.
const MostBlocks = 500

// Message is one message as its source has it.
type Message struct {
	Format   *Format
	Identity string
	// Session and ID are the program's own. ID may be empty, and Codex's is ours.
	Session, ID string
	// Host is one of store's. It may be empty for Claude Code in a project, and for OpenClaw outside one.
	Host   string
	Role   string
	At     time.Time
	Blocks []Block
	// Long restores the strings that stayed in the file, as long as that is open.
	Long LongStrings
	// RecordSize is that of the whole record, which the message's strings keep in memory.
	RecordSize int

	// A tool's result has these.
	CallID, Tool string
	Failed       bool
	// ByHost is no part of the identity, unlike Role.
	ByHost bool
	Sender map[string]string
	Origin Origin

	// Only OpenClaw's database gives a Listing. Resets counts how often it had been started afresh, under the same id.
	Listing Listing
	Resets  int
	// IsCopy is set if the message was written before its session began, and so in another.
	IsCopy bool
	// IsForked is set if Claude Code says that it copied the message from the session that this one branched off.
	IsForked bool

	// The messages of a format that is InProjects say where it was at work. If Began is set, Branch is that of this time.
	Dir, Branch string
	Began       time.Time
	Checkout    Checkout
	BySubagent  bool
	// Results name the files that hold the whole of a tool's output. IsPreview is set if the message says so.
	Results   []string
	IsPreview bool

	// restAt is where the block that IsRest starts in its list.
	restAt int
	// isHuge is set if the record's texts are too much to hold a second time, decoded.
	isHuge bool
}

// Origin names the model that wrote a message, under the gateway's names.
type Origin struct {
	Provider string `json:"modelProvider,omitempty"`
	API      string `json:"modelApi,omitempty"`
	Model    string `json:"modelId,omitempty"`
}

// Checkout is what a session says of its directory besides the path. Any of it may be empty.
type Checkout struct {
	// Commit was checked out at the start, and Remote is the address of the repository's origin.
	Commit, Remote string
	// Repository is the directory from which a worktree was made.
	Repository string
	// DirHash is set if the directory is known only by that. The message's Dir then stands in for it.
	DirHash string
}

// Block is one piece of a message's content.
type Block struct {
	PartType, RawType string
	// Raw is the block's JSON, and empty for one that is nothing but text.
	Raw string
	// Text is empty in a huge record until the block is Decoded.
	Text string
	// IsRest is set for the blocks after the first MostBlocks, which Raw then holds as they stand in their list.
	IsRest bool
	// A tool call has these. Input is JSON.
	CallID, Tool, Input string

	// quoted stands in for Text in a huge record, and is part of that record's JSON.
	quoted string
}

// TextBlock returns a block that is nothing but text.
func TextBlock(text string) Block { return Block{PartType: "text", RawType: "text", Text: text} }

func reasoningBlock(text string) Block {
	return Block{PartType: "reasoning", RawType: "thinking", Text: text}
}

func callBlock(id, tool, input string) Block {
	return Block{PartType: "tool", RawType: "toolCall", CallID: id, Tool: tool, Input: cmp.Or(input, "{}")}
}

// commandBlocks hold a command that the user ran, in the form that message.ShellCommand knows.
func commandBlocks(command, output string) []Block {
	return []Block{TextBlock("$ " + command), TextBlock(output)}
}

// Decoded returns the block with its Text.
func (b Block) Decoded() Block {
	if b.quoted != "" {
		return b.withText(gjson.Parse(b.quoted))
	}
	return b
}

// Media returns the type and the data of an image or document, which should be base64. Either may be empty.
func (b Block) Media() (mimeType, data string) {
	media := objectOf(gjson.Parse(b.Raw))
	if source := media.get("source"); source.IsObject() {
		media = objectOf(source)
	}
	if address, isData := strings.CutPrefix(media.get("image_url").Str, "data:"); isData {
		mimeType, data, _ = strings.Cut(address, ";base64,")
		return mimeType, data
	}
	if media.get("type").Str == "text" {
		return "", ""
	}
	return media.name("media_type", "mimeType"), media.get("data").Str
}

func (b Block) withText(value gjson.Result) Block {
	if value.Type == gjson.String {
		b.Text = textOf(value)
		b.quoted = value.Raw
	}
	return b
}

// readBlock takes a value along with its members, if it has any.
func readBlock(value gjson.Result, o object) Block {
	if value.Type == gjson.String {
		return TextBlock("").withText(value)
	}
	rawType := o.name("type")
	partType, isResult := message.PartType(rawType)
	b := Block{PartType: partType, RawType: rawType, Raw: value.Raw}
	switch {
	case partType == "text" && o.get("text").Type == gjson.String:
		b = b.withText(o.get("text"))
		if isOnlyTypeAndText := len(o) == 2; isOnlyTypeAndText {
			b.Raw = ""
		}
	case partType == "reasoning":
		b = b.withText(o.get("thinking", "text"))
	case partType == "tool" && !isResult:
		b.CallID = o.name("id", "call_id", "toolCallId")
		b.Tool = o.name("name", "toolName")
		b.Input = cmp.Or(o.get("input", "arguments").Raw, "{}")
	case partType != "file":
		b.PartType = "agent"
	}
	return b
}

// add takes the next value of a list. However many there are, they take no more memory than MostBlocks do.
func (m *Message) add(list, value gjson.Result, o object) {
	start := value.Index - list.Index
	switch {
	case len(m.Blocks) < MostBlocks:
		b := readBlock(value, o)
		if m.isHuge {
			b.Text = ""
		} else {
			b.quoted = ""
		}
		m.Blocks = append(m.Blocks, b)
	case len(m.Blocks) == MostBlocks:
		m.Blocks = append(m.Blocks, Block{Raw: value.Raw, IsRest: true})
		m.restAt = start
	default:
		m.Blocks[MostBlocks].Raw = list.Raw[m.restAt : start+len(value.Raw)]
	}
}

// saying returns the message with a role and blocks, or nothing if there are no blocks.
func (m Message) saying(role string, blocks ...Block) []Message {
	if len(blocks) == 0 {
		return nil
	}
	m.Role = role
	m.Blocks = blocks
	return []Message{m}
}

// relaying returns the message with a text that the host sent in the user's name.
func (m Message) relaying(text string) []Message {
	m.ByHost = true
	return m.saying(store.RoleUser, TextBlock(text))
}

// withContent returns the messages that a record's content makes. Anthropic's
// format puts tools' results into a user's turn; each becomes a message of its
// own, as it is in the gateway's conversations.
func (m Message) withContent(content gjson.Result) (messages []Message) {
	m.isHuge = len(content.Raw) > LongString
	isOpen := false
	for value := range listOf(content) {
		o := objectOf(value)
		if _, isResult := message.PartType(o.get("type").Str); isResult && m.Role != store.RoleAssistant {
			messages = append(messages, m.asResult(o))
			isOpen = false
			continue
		}
		if !isOpen {
			messages = append(messages, m)
			isOpen = true
		}
		messages[len(messages)-1].add(content, value, o)
	}
	if messages == nil {
		return []Message{m}
	}
	for i := 1; i < len(messages) && m.ID != ""; i++ {
		messages[i].ID += "#" + strconv.Itoa(i)
	}
	return messages
}

func (m Message) asResult(result object) Message {
	m.Role = store.RoleTool
	m.Sender = nil
	m.CallID = cmp.Or(result.name("tool_use_id", "toolCallId", "call_id"), m.CallID)
	m.Tool = cmp.Or(result.name("name"), m.Tool)
	m.Failed = m.Failed || result.get("is_error", "isError").Bool()
	output := result.get("content", "output", "text")
	for value := range listOf(output) {
		m.add(output, value, objectOf(value))
	}
	return m
}

// Text is what the message says, without its reasoning and its calls.
func (m *Message) Text() string {
	var texts []string
	for _, b := range m.Blocks {
		if text := b.Decoded().Text; b.PartType == "text" && text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// IsFromAgentDatabase reports whether the message is from a release of OpenClaw that goes with lossless-claw 1.0.
func (m *Message) IsFromAgentDatabase() bool { return m.Listing.Key != "" }

// FirstCall is the id of the first tool call that the message makes or answers.
func (m *Message) FirstCall() string {
	for _, b := range m.Blocks {
		if b.CallID != "" {
			return b.CallID
		}
	}
	return m.CallID
}

// hostOrigins are the kinds of origin, in Claude Code, and of provenance, in OpenClaw, that no person has.
var hostOrigins = []string{"task-notification", "coordinator", "peer", "inter_session", "internal_system"}

// isByHost reports whether a record or its message says, beside its text, that no person wrote it.
func isByHost(o object) bool {
	return slices.Contains(hostOrigins, o.get("origin", "provenance").Get("kind").Str) || o.get("commandMode").Str == "task-notification"
}
