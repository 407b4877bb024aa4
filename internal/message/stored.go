package message

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/store"
)

// Reasoning is the Kind of a Block that holds a model's reasoning. No Passage has it.
const Reasoning Kind = "reasoning"

// Block is a message's content, or something in its parts that the content lacks, as it was stored.
type Block struct {
	Kind         Kind
	Tool, CallID string
	Text         store.Text
	IsContent    bool
	// IsJSON is set for a tool's payload whose strings are escaped.
	IsJSON bool
}

// Blocks returns everything that a message holds, each thing once. Where passages prefer
// the parts, which say who spoke, blocks prefer the content, which is what a search has matched.
func Blocks(m store.Message) []Block {
	var blocks []Block
	contentAt := -1
	isJoined := isJoinOfTexts(m)
	for p := range decodeParts(m) {
		for _, b := range p.blocks() {
			isInContent := isJoined && p.Type == "text" && b.Text == p.Text || holds(m.Content, b.Text)
			if b.Kind == ToolCall || !isInContent {
				blocks = append(blocks, b)
			} else if contentAt < 0 {
				contentAt = len(blocks)
			}
		}
	}
	if m.Content.Size == 0 && blocks != nil {
		return blocks
	}
	speaker := speakerOfContent(m)
	content := Block{Kind: speaker.Kind, CallID: speaker.CallID, Text: m.Content, IsContent: true}
	if m.Role == store.RoleTool {
		content.Tool = speaker.Name
	}
	return slices.Insert(blocks, max(contentAt, 0), content)
}

// blocks returns the texts of a part or, if it has none, what the provider's block says.
func (p *decodedPart) blocks() (blocks []Block) {
	add := func(kind Kind, text store.Text, isJSON bool) {
		if text.Size > 0 {
			blocks = append(blocks, Block{Kind: kind, Tool: p.ToolName, CallID: p.ToolCallID, Text: text, IsJSON: isJSON})
		}
	}
	add(p.kindOfText(), p.Text, false)
	add(ToolCall, p.ToolInput, isEscaped(p.ToolInput))
	if p.ToolOutput.Head != p.Text.Head || !p.ToolOutput.IsWhole() {
		add(p.kindOfResult(), p.ToolOutput, isEscaped(p.ToolOutput))
	}
	if blocks != nil {
		return blocks
	}
	if !p.Metadata.IsWhole() && p.Type == "tool" {
		add(ToolResult, p.Metadata, isEscaped(p.Metadata))
		return blocks
	}
	for _, passage := range p.passages() {
		b := Block{Kind: passage.Kind, CallID: passage.CallID, Text: store.Literal(passage.Text)}
		if passage.Kind != p.speaker.Kind || p.isByTool() {
			b.Tool = passage.Name
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (p *decodedPart) isByTool() bool {
	return p.speaker.Kind == ToolResult || p.speaker.Kind == ToolError
}

func (p *decodedPart) kindOfText() Kind {
	switch {
	case p.kind == reasoningBlock:
		return Reasoning
	case p.kind == resultBlock, p.isByTool():
		return p.kindOfResult()
	}
	return p.speaker.Kind
}

func (p *decodedPart) kindOfResult() Kind {
	if p.Failed {
		return ToolError
	}
	return ToolResult
}

// isEscaped reports whether a tool's payload is JSON. Plain output can start with a bracket too, and keeps its backslashes.
func isEscaped(text store.Text) bool {
	if strings.IndexAny(text.Head, `{["`) != 0 {
		return false
	}
	return !text.IsWhole() || !strings.Contains(text.Head, `\`) || gjson.Valid(text.Head)
}

// holds reports whether a part only repeats the content. Long texts are compared by their heads.
func holds(content, part store.Text) bool {
	return part.Size <= content.Size && strings.Contains(content.Head, part.Head) && (part.IsWhole() || part.Size == content.Size)
}

// isJoinOfTexts reports whether a long content is its text parts with line ends between them.
// Its head cannot show that it holds the later ones.
func isJoinOfTexts(m store.Message) bool {
	if m.Content.IsWhole() {
		return false
	}
	size := 0
	for _, part := range m.Parts {
		if part.Type != "text" || part.Text.Size == 0 {
			continue
		}
		rest := m.Content.Head[min(size, len(m.Content.Head)):]
		if !strings.HasPrefix(rest, part.Text.Head) && !strings.HasPrefix(part.Text.Head, rest) {
			return false
		}
		size += part.Text.Size + 1
	}
	return size-1 == m.Content.Size
}
