package recall

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/message"
	"lcmd/store"
)

// The kinds of a message's blocks.
const (
	KindText       = "text"
	KindReasoning  = "reasoning"
	KindToolCall   = "tool_call"
	KindToolResult = "tool_result"
	KindToolError  = "tool_error"
)

// block is a message's content, or something in its parts that the content lacks.
type block struct {
	kind, tool, callID string
	text               store.Text
	isContent          bool
	// isJSON is set for a tool's payload whose strings are escaped.
	isJSON bool
	// long is set if text has only the masked head of a long text.
	long *longText
	// byHost is set for a block that attributed has taken out of the content.
	byHost bool
}

// blocksOf returns everything that a message holds, each thing once and as it was stored.
func blocksOf(r store.Message) []block {
	content := block{kind: KindText, text: r.Content, isContent: true}
	var blocks []block
	place, isJoined := -1, isJoinOfTexts(r)
	for _, part := range r.Parts {
		if r.Role == store.RoleTool {
			content.kind = resultKind(part.Failed || content.kind == KindToolError)
			content.tool, content.callID = cmp.Or(content.tool, part.ToolName), cmp.Or(content.callID, part.ToolCallID)
		}
		for _, b := range partBlocks(r.Role, part) {
			isHeld := isJoined && part.Type == "text" && b.text == part.Text || holds(r.Content, b.text)
			if b.kind == KindToolCall || !isHeld {
				blocks = append(blocks, b)
			} else if place < 0 {
				place = len(blocks)
			}
		}
	}
	if r.Content.Size == 0 && blocks != nil {
		return blocks
	}
	return slices.Insert(blocks, max(place, 0), content)
}

func withoutReasoning(blocks []block) []block {
	return slices.DeleteFunc(blocks, func(b block) bool { return b.kind == KindReasoning })
}

// holds reports whether a part only repeats the content. Long texts are compared by their heads.
func holds(content, part store.Text) bool {
	return part.Size <= content.Size && strings.Contains(content.Head, part.Head) && (part.IsWhole() || part.Size == content.Size)
}

// isJoinOfTexts reports whether a long content is its text parts with line ends between them.
// Its head cannot show that it holds the later ones.
func isJoinOfTexts(r store.Message) bool {
	if r.Content.IsWhole() {
		return false
	}
	size := 0
	for _, part := range r.Parts {
		if part.Type != "text" || part.Text.Size == 0 {
			continue
		}
		if rest := r.Content.Head[min(size, len(r.Content.Head)):]; !strings.HasPrefix(rest, part.Text.Head) && !strings.HasPrefix(part.Text.Head, rest) {
			return false
		}
		size += part.Text.Size + 1
	}
	return size-1 == r.Content.Size
}

func resultKind(failed bool) string {
	if failed {
		return KindToolError
	}
	return KindToolResult
}

func partBlocks(role string, part store.Part) (blocks []block) {
	add := func(kind string, text store.Text) {
		if text.Size > 0 {
			isJSON := text != part.Text && strings.IndexAny(text.Head, `{["`) == 0
			// A tool's plain output can start with a bracket too, and keeps its backslashes.
			if isJSON && text.IsWhole() && strings.Contains(text.Head, `\`) {
				isJSON = gjson.Valid(text.Head)
			}
			blocks = append(blocks, block{kind: kind, tool: part.ToolName, callID: part.ToolCallID, text: text, isJSON: isJSON})
		}
	}
	switch {
	case part.Type == "reasoning":
		add(KindReasoning, part.Text)
	case role == store.RoleTool, part.Type == "tool" && role != store.RoleAssistant:
		add(resultKind(part.Failed), part.Text)
	default:
		add(KindText, part.Text)
	}
	add(KindToolCall, part.ToolInput)
	if part.ToolOutput.Head != part.Text.Head || !part.ToolOutput.IsWhole() {
		add(resultKind(part.Failed), part.ToolOutput)
	}
	if blocks != nil || part.Type == "reasoning" {
		return blocks
	}
	if !part.Metadata.IsWhole() && part.Type == "tool" {
		add(KindToolResult, part.Metadata)
		return blocks
	}
	kinds := map[message.Kind]string{message.ToolCall: KindToolCall, message.ToolResult: KindToolResult, message.ToolError: KindToolError}
	for _, p := range message.Payload(role, part) {
		blocks = append(blocks, block{kind: cmp.Or(kinds[p.Kind], KindText), tool: p.Name, callID: p.CallID, text: store.Literal(p.Text)})
	}
	return blocks
}
