package recall

import (
	"cmp"
	"slices"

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

// kinds has recall's name for each kind of block that is not plain text.
var kinds = map[message.Kind]string{
	message.Reasoning: KindReasoning, message.ToolCall: KindToolCall, message.ToolResult: KindToolResult, message.ToolError: KindToolError,
}

// blocksOf returns everything that a message holds, each thing once and as it was stored.
func blocksOf(m store.Message) []block {
	stored := message.Blocks(m)
	blocks := make([]block, len(stored))
	for i, b := range stored {
		kind := cmp.Or(kinds[b.Kind], KindText)
		blocks[i] = block{kind: kind, tool: b.Tool, callID: b.CallID, text: b.Text, isContent: b.IsContent, isJSON: b.IsJSON}
	}
	return blocks
}

func withoutReasoning(blocks []block) []block {
	return slices.DeleteFunc(blocks, func(b block) bool { return b.kind == KindReasoning })
}
