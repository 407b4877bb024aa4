package message

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/store"
)

// decodedPart is a stored part, with what it is and who it comes from. Nothing in it has been cleaned.
type decodedPart struct {
	store.Part
	kind blockKind
	// speaker is the author of its text, which in a tool's message is the tool.
	speaker Passage
	// raw is the provider's block, if the part's metadata was read.
	raw gjson.Result
}

// decodeParts is the one reading of a message's parts. Passages and blocks are both made from it.
func decodeParts(m store.Message) iter.Seq[decodedPart] {
	return func(yield func(decodedPart) bool) {
		speaker := authorOf(m)
		for _, part := range m.Parts {
			if m.Role == store.RoleTool {
				speaker.Name = cmp.Or(part.ToolName, speaker.Name)
				speaker.CallID = cmp.Or(part.ToolCallID, speaker.CallID)
				if part.Failed {
					speaker.Kind = ToolError
				}
			}
			p := decodedPart{Part: part, speaker: speaker, raw: gjson.Get(part.Metadata.Head, "raw")}
			p.kind = p.classify()
			if !yield(p) {
				return
			}
		}
	}
}

func authorOf(m store.Message) Passage {
	if m.Role == store.RoleTool {
		return Passage{Kind: ToolResult, Name: m.Sender}
	}
	return Passage{Kind: Kind(RoleOf(m.Role, m.Parts)), Name: m.Sender}
}

// speakerOfContent returns the author of a message's content. A tool's content starts with the first of its results.
func speakerOfContent(m store.Message) Passage {
	speaker := authorOf(m)
	if m.Role != store.RoleTool {
		return speaker
	}
	for _, part := range slices.Backward(m.Parts) {
		speaker.Name = cmp.Or(part.ToolName, speaker.Name)
		speaker.CallID = cmp.Or(part.ToolCallID, speaker.CallID)
		if part.Failed {
			speaker.Kind = ToolError
		}
	}
	return speaker
}

func (p *decodedPart) classify() blockKind {
	switch p.Type {
	case "reasoning":
		return reasoningBlock
	case "text":
		return textBlock
	case "compaction", "step_start", "step_finish":
		return bookkeepingBlock
	}
	kind := blockKinds[cmp.Or(p.raw.Get("type").Str, gjson.Get(p.Metadata.Head, "rawType").Str)]
	switch {
	case kind == reasoningBlock, kind == callBlock, kind == resultBlock:
		return kind
	case p.Type == "tool" && p.speaker.Kind == Assistant:
		return callBlock
	case p.Type == "tool":
		return resultBlock
	case kind == mediaBlock, p.Type == "file", p.Type == "snapshot":
		return mediaBlock
	}
	return otherBlock
}

// passages returns what a part says, with JSON turned into text and reasoning left out.
func (p *decodedPart) passages() []Passage {
	switch p.kind {
	case reasoningBlock, bookkeepingBlock:
		return nil
	case callBlock:
		return p.call()
	case resultBlock:
		return p.result()
	case mediaBlock:
		return readText(p.speaker, strings.TrimSpace(p.Text.Head+" "+attachment(p.raw)))
	}
	if p.kind == otherBlock && p.raw.Exists() {
		return readBlocks(p.speaker, p.raw)
	}
	return readText(p.speaker, p.Text.Head)
}

// call returns a tool call, and its result if the same part holds that.
func (p *decodedPart) call() []Passage {
	call := Passage{Kind: ToolCall, Name: p.ToolName, CallID: p.ToolCallID}
	if call.Name == "" {
		call.Name = cmp.Or(toolOf(p.raw), gjson.Get(p.Metadata.Head, "toolName").Str)
	}
	input := p.ToolInput.Head
	if input == "" {
		input = inputOf(p.raw)
	}
	call.setArguments(input)
	result := Passage{Kind: ToolResult, Name: call.Name, CallID: call.CallID}
	return append([]Passage{call}, readValue(result, p.ToolOutput.Head)...)
}

func (p *decodedPart) result() []Passage {
	result := resultOf(p.speaker, p.raw)
	result.Name = cmp.Or(p.ToolName, result.Name)
	result.CallID = p.ToolCallID
	if p.ToolOutput.Head != "" {
		return readValue(result, p.ToolOutput.Head)
	}
	if passages := readResult(result, p.raw); passages != nil {
		return passages
	}
	return readText(result, p.Text.Head)
}

// passagesOf reads a message's parts, and its content for whatever they lack.
// lossless-claw derives content from the parts and often loses some of them.
func passagesOf(m store.Message) []Passage {
	var passages []Passage
	content := m.Content.Head
	for p := range decodeParts(m) {
		if p.Type == "reasoning" && !hasText(m, content) {
			content = strings.TrimPrefix(content, p.Text.Head)
		}
		if read := p.passages(); passages == nil {
			passages = read
		} else {
			passages = append(passages, read...)
		}
	}
	speaker := speakerOfContent(m)
	if m.Parts == nil || !repeatsParts(content, m.Parts, passages) {
		isInContent := func(p Passage) bool { return p.Kind == speaker.Kind && strings.Contains(content, p.Text) }
		passages = append(readText(speaker, content), slices.DeleteFunc(passages, isInContent)...)
	}
	if passages == nil && (speaker.Kind == ToolError || speaker.CallID != "") {
		return []Passage{speaker}
	}
	return passages
}

func hasText(m store.Message, text string) bool {
	return slices.ContainsFunc(m.Parts, func(p store.Part) bool { return p.Type == "text" && p.Text.Head == text })
}

// repeatsParts reports whether content adds nothing to the parts.
func repeatsParts(content string, stored []store.Part, read []Passage) bool {
	if slices.ContainsFunc(stored, func(p store.Part) bool { return p.Type != "reasoning" && p.Text.Head == content }) ||
		len(blocksIn(content)) == len(stored) {
		return true
	}
	var said strings.Builder
	for _, p := range read {
		said.WriteString(p.Text)
	}
	// Content joins texts in their order, so one pass finds them all.
	rest := said.String()
	for line := range strings.Lines(content) {
		_, after, found := strings.Cut(rest, strings.TrimSpace(line))
		if !found {
			return false
		}
		rest = after
	}
	return true
}
