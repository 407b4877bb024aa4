package message

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/internal/secrets"
	"lcmd/internal/text/markup"
	"lcmd/store"
)

// Reader turns stored rows into passages.
type Reader struct {
	zone         *time.Location
	injectedTags []string
}

// NewReader returns a Reader that gives times in zone, and drops the blocks
// that memory plugins inject under the given tags.
func NewReader(zone *time.Location, injectedTags []string) Reader {
	return Reader{zone: zone, injectedTags: injectedTags}
}

// Summary returns a stored summary as a passage.
func (r Reader) Summary(s store.Summary) Passage {
	text, _ := markup.WithoutReasoning(secrets.WithoutPrivate(s.Content))
	text = r.clean(damageMarker().ReplaceAllString(text, ""))
	return Passage{Kind: Summary, Text: text, At: s.Earliest.In(r.zone), Until: s.Latest.In(r.zone)}
}

// Message returns the passages of a message. One that holds nothing but
// reasoning or injected memory has none.
func (r Reader) Message(m store.Message) []Passage {
	command := ShellCommand(m.Role, m.Parts)
	if command != "" {
		m.Parts = nil // the content has both the command and its output
	}
	passages := passagesOf(m)
	withholdPrivate(passages)
	if m.Role == store.RoleUser || m.Role == string(System) || command != "" {
		for i := range passages {
			passages[i].Text = withoutInjected(passages[i].Text, r.injectedTags)
		}
		passages = byAuthor(passages, command)
	}
	kept := passages[:0]
	for _, p := range passages {
		p = r.cleaned(p)
		if p.Text == "" {
			continue
		}
		p.At = m.At.In(r.zone)
		p.opensTurn = len(kept) == 0 && m.Role == store.RoleUser
		kept = append(kept, p)
	}
	return kept
}

func (r Reader) cleaned(p Passage) Passage {
	if p.Kind == Assistant {
		p.Text, _ = markup.WithoutReasoning(p.Text)
	}
	if len(p.arguments) > 1 {
		for i, argument := range p.arguments {
			p.arguments[i] = r.clean(argument)
		}
	}
	p.Name = oneLine(p.Name)
	p.Text = r.clean(p.Text)
	// That a call was made, or failed, is a fact even with no text.
	switch p.Kind {
	case ToolCall:
		p.Text = cmp.Or(p.Text, "(no arguments)")
	case ToolError:
		p.Text = cmp.Or(p.Text, "(no output)")
	}
	return p
}

// withholdPrivate takes out what stands in <private> tags, which may open in one block of a message and close in another.
func withholdPrivate(passages []Passage) {
	texts := make([]string, len(passages))
	for i, p := range passages {
		texts[i] = p.Text
	}
	for i, public := range secrets.BlocksWithoutPrivate(texts) {
		if public != passages[i].Text {
			passages[i].Text, passages[i].arguments = public, nil
		}
	}
}

// passagesOf reads a message's parts, and its content for whatever they lack.
// The owner derives content from the parts and often loses some of them.
func passagesOf(m store.Message) []Passage {
	speaker := Passage{Kind: Kind(RoleOf(m.Role, m.Parts)), Name: m.Sender}
	if m.Role == store.RoleTool {
		speaker.Kind = ToolResult
	}
	var parts []Passage
	content := m.Content.Head
	for _, part := range m.Parts {
		if m.Role == store.RoleTool {
			speaker.Name, speaker.CallID = cmp.Or(part.ToolName, speaker.Name), cmp.Or(part.ToolCallID, speaker.CallID)
			if part.Failed {
				speaker.Kind = ToolError
			}
		}
		if part.Type == "reasoning" && part.Text.Head != "" && strings.HasPrefix(content, part.Text.Head) && !hasText(m, content) {
			content = content[part.Text.Size:]
		}
		if read := readPart(speaker, part); parts == nil {
			parts = read
		} else {
			parts = append(parts, read...)
		}
	}
	if m.Parts == nil || !repeatsParts(content, m.Parts, parts) {
		parts = append(readText(speaker, content), slices.DeleteFunc(parts, func(p Passage) bool {
			return p.Kind == speaker.Kind && strings.Contains(content, p.Text)
		})...)
	}
	if parts == nil && speaker.Kind == ToolError {
		return []Passage{speaker}
	}
	return parts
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
		var found bool
		if _, rest, found = strings.Cut(rest, strings.TrimSpace(line)); !found {
			return false
		}
	}
	return true
}

func readPart(speaker Passage, part store.Part) []Passage {
	switch part.Type {
	case "reasoning", "compaction", "step_start", "step_finish":
		return nil
	case "text":
		return readText(speaker, part.Text.Head)
	}
	raw := gjson.Get(part.Metadata.Head, "raw")
	kind := blockKinds[cmp.Or(raw.Get("type").Str, gjson.Get(part.Metadata.Head, "rawType").Str)]
	switch {
	case kind == reasoningBlock:
		return nil
	case kind == callBlock, kind != resultBlock && part.Type == "tool" && speaker.Kind == Assistant:
		call := readCall(raw)
		call.CallID = part.ToolCallID
		call.Name = cmp.Or(part.ToolName, call.Name, gjson.Get(part.Metadata.Head, "toolName").Str)
		if part.ToolInput.Head != "" {
			call.setArguments(part.ToolInput.Head)
		}
		return append([]Passage{call}, readValue(Passage{Kind: ToolResult, Name: call.Name, CallID: call.CallID}, part.ToolOutput.Head)...)
	case kind == resultBlock, part.Type == "tool":
		result := resultOf(speaker, raw)
		result.Name, result.CallID = cmp.Or(part.ToolName, result.Name), part.ToolCallID
		if part.ToolOutput.Head != "" {
			return readValue(result, part.ToolOutput.Head)
		}
		if passages := readResult(result, raw); passages != nil {
			return passages
		}
		return readText(result, part.Text.Head)
	case kind == mediaBlock, part.Type == "file", part.Type == "snapshot":
		return readText(speaker, strings.TrimSpace(part.Text.Head+" "+attachment(raw)))
	case raw.Exists():
		return readBlocks(speaker, raw)
	}
	return readText(speaker, part.Text.Head)
}
