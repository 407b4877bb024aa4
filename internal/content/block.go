package content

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

// Block is a message's content, or something in its parts that the content lacks.
type Block struct {
	Kind, Tool, CallID string
	Text               store.Text
	IsContent          bool
	// isJSON is set for a tool's payload whose strings are escaped.
	isJSON bool
	// long is set if Text has only the masked head of a long text.
	long *longText
	// byHost is set for a block that Attributed has taken out of the content.
	byHost bool
}

// kinds has recall's name for each kind of block that is not plain text.
var kinds = map[message.Kind]string{
	message.Reasoning: KindReasoning, message.ToolCall: KindToolCall, message.ToolResult: KindToolResult, message.ToolError: KindToolError,
}

// BlocksOf returns everything that a message holds, each thing once and as it was stored.
func BlocksOf(m store.Message) []Block {
	stored := message.Blocks(m)
	blocks := make([]Block, len(stored))
	for i, b := range stored {
		kind := cmp.Or(kinds[b.Kind], KindText)
		blocks[i] = Block{Kind: kind, Tool: b.Tool, CallID: b.CallID, Text: b.Text, IsContent: b.IsContent, isJSON: b.IsJSON}
	}
	return blocks
}

// WithoutReasoning works in place.
func WithoutReasoning(blocks []Block) []Block {
	return slices.DeleteFunc(blocks, func(b Block) bool { return b.Kind == KindReasoning })
}
