package message

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// blockKind groups the names that providers give to the blocks of a message.
type blockKind int

const (
	otherBlock blockKind = iota
	textBlock
	reasoningBlock
	mediaBlock
	callBlock
	resultBlock
	// bookkeepingBlock is a part in which lossless-claw or its host notes a step of its own.
	bookkeepingBlock
)

var blockKinds = map[string]blockKind{
	"text": textBlock, "input_text": textBlock, "output_text": textBlock,
	"thinking": reasoningBlock, "redacted_thinking": reasoningBlock, "reasoning": reasoningBlock, "reasoning_content": reasoningBlock,
	"image": mediaBlock, "image_url": mediaBlock, "input_image": mediaBlock,
	"tool_use": callBlock, "toolUse": callBlock, "tool-use": callBlock, "toolCall": callBlock, "tool_call": callBlock,
	"functionCall": callBlock, "function_call": callBlock,
	"tool_result": resultBlock, "toolResult": resultBlock, "tool_use_result": resultBlock, "function_call_output": resultBlock,
}

func kindOf(block gjson.Result) blockKind {
	if !block.IsObject() {
		return otherBlock
	}
	return blockKinds[block.Get("type").Str]
}

func looksLikeJSON(text string) bool {
	return (strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")) && gjson.Valid(text)
}

// blocksIn returns the blocks of a text that is a JSON list of message blocks,
// as old releases store for a message with no text of its own.
func blocksIn(text string) []gjson.Result {
	if !strings.HasPrefix(text, "[{") || !gjson.Valid(text) {
		return nil
	}
	blocks := gjson.Parse(text).Array()
	if !slices.ContainsFunc(blocks, func(b gjson.Result) bool { return kindOf(b) != otherBlock }) {
		return nil
	}
	return blocks
}

// readText returns text as speaker's passage. JSON is kept, every key of it.
func readText(speaker Passage, text string) []Passage {
	if speaker.Kind == Assistant && blocksIn(text) != nil {
		return readValue(speaker, text)
	}
	speaker.Text = withoutReasoningBlocks(text)
	if speaker.Text == "" {
		return nil
	}
	return []Passage{speaker}
}

// readValue reads a column that holds JSON or, on some rows, plain text.
func readValue(speaker Passage, value string) []Passage {
	if !gjson.Valid(value) {
		return readText(speaker, value)
	}
	return readBlocks(speaker, gjson.Parse(value))
}

// readBlocks reads a string, a block, a list of blocks or any other JSON value.
func readBlocks(speaker Passage, value gjson.Result) []Passage {
	if blocks := blocksIn(value.Raw); blocks != nil {
		var passages []Passage
		for _, block := range blocks {
			passages = append(passages, readBlocks(speaker, block)...)
		}
		return passages
	}
	switch kind := kindOf(value); {
	case kind == reasoningBlock:
		return nil
	case kind == callBlock && speaker.Kind == Assistant:
		return []Passage{readCall(value)}
	case kind == resultBlock && speaker.Kind != ToolResult && speaker.Kind != ToolError:
		return readResult(resultOf(speaker, value), value)
	case kind == mediaBlock && isBareBlock(value):
		return readText(speaker, attachment(value))
	case kind == textBlock && isBareBlock(value):
		return readText(speaker, value.Get("text").String())
	}
	return readText(speaker, value.String())
}

var protocolKeys = strings.Fields("type text textSignature cache_control annotations citations data source mimeType detail")

// isBareBlock tells a provider's block from a tool's JSON that happens to have the same "type".
func isBareBlock(block gjson.Result) bool {
	for key := range block.ForEach {
		if !slices.Contains(protocolKeys, key.Str) {
			return false
		}
	}
	return true
}

// firstOf returns the value at the first of paths that exists. It reads block once, as that may hold a picture.
func firstOf(block gjson.Result, paths ...string) (first gjson.Result) {
	for key, value := range block.ForEach {
		for i, path := range paths {
			name, inner, isNested := strings.Cut(path, ".")
			if name != key.Str || isNested && !value.Get(inner).Exists() {
				continue
			}
			first, paths = value, paths[:i]
			if isNested {
				first = value.Get(inner)
			}
			break
		}
		if len(paths) == 0 {
			break
		}
	}
	return first
}

func readCall(block gjson.Result) Passage {
	call := Passage{Kind: ToolCall, Name: toolOf(block)}
	call.setArguments(inputOf(block))
	return call
}

func toolOf(call gjson.Result) string {
	return firstOf(call, "name", "toolName", "tool_name", "function.name").Str
}

func inputOf(call gjson.Result) string {
	return firstOf(call, "input", "arguments", "toolInput", "tool_input", "function.arguments").Raw
}

func (p *Passage) setArguments(input string) {
	p.arguments = arguments(input)
	p.Text = strings.Join(p.arguments, "; ")
}

// arguments writes a call's JSON arguments as "key: value" with strings
// unescaped, which is shorter and keeps commands and code as they were typed.
func arguments(input string) []string {
	if !gjson.Valid(input) {
		return []string{input}
	}
	value := gjson.Parse(input)
	if value.Type == gjson.String && looksLikeJSON(value.Str) {
		value = gjson.Parse(value.Str)
	}
	if !value.IsObject() {
		return []string{value.String()}
	}
	var pairs []string
	for key, argument := range value.ForEach {
		pairs = append(pairs, key.Str+": "+cmp.Or(argument.Str, argument.Raw))
	}
	return pairs
}

// resultOf returns the speaker of a result block, which some providers put in a user's message.
func resultOf(speaker Passage, block gjson.Result) Passage {
	if speaker.Kind != ToolResult && speaker.Kind != ToolError {
		speaker = Passage{Kind: ToolResult}
	}
	if firstOf(block, "is_error", "isError").Bool() {
		speaker.Kind = ToolError
	}
	return speaker
}

func readResult(speaker Passage, block gjson.Result) []Passage {
	return readBlocks(speaker, firstOf(block, "output", "content", "result", "toolOutput", "tool_output", "text"))
}

func attachment(block gjson.Result) string {
	about := firstOf(block, "fileName", "filename", "name", "path", "mimeType", "source.media_type").Str
	return "[attachment: " + cmp.Or(OneLine(about), "media") + "]"
}

// withoutReasoningBlocks drops the reasoning blocks from a JSON text, such as
// another session's history that a tool has fetched.
func withoutReasoningBlocks(text string) string {
	if !looksLikeJSON(text) || !strings.Contains(text, `thinking"`) && !strings.Contains(text, `"reasoning"`) {
		return text
	}
	const deepest = 12
	var kept strings.Builder
	copied := 0
	var visit func(value gjson.Result, depth int)
	visit = func(value gjson.Result, depth int) {
		switch {
		case kindOf(value) == reasoningBlock:
			kept.WriteString(text[copied:value.Index] + "{}")
			copied = value.Index + len(value.Raw)
		case value.Type == gjson.JSON && depth < deepest:
			for _, inner := range value.ForEach {
				visit(inner, depth+1)
			}
		}
	}
	visit(gjson.Parse(text), 0)
	return kept.String() + text[copied:]
}
