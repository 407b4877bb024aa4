package ingest

import (
	"cmp"
	"slices"
	"strings"

	"lcmd/internal/text/tokens"
	"lcmd/store"
	"lcmd/store/intake"
)

const (
	// No row may hold the write lock for long, whatever the threshold is.
	largestMessage = longString
	mostParts      = 500
	// SQLite refuses JSON that is 1,000 levels deep, and the gateway reads all metadata with it when it starts.
	deepestJSON = 900
)

// metadata is that of a part, under the gateway's names.
type metadata struct {
	OriginalRole string `json:"originalRole"`
	modelOrigin
	ToolCallID string `json:"toolCallId,omitempty"`
	ToolName   string `json:"toolName,omitempty"`
	IsError    bool   `json:"isError,omitempty"`
	ByHost     bool   `json:"byHost,omitempty"`
	FileID     string `json:"externalizedFileId,omitempty"`
	FileBytes  int64  `json:"originalByteSize,omitempty"`
	RawType    string `json:"rawType,omitempty"`
}

// rows turns a message into what is stored, and writes its large payloads to their files. Its results have been written.
func (f payloadFolder) rows(e *entry, results ...intake.NewFile) (m intake.NewMessage, err error) {
	m = intake.NewMessage{Identity: e.identity, SessionID: e.session, EntryID: e.id, Sender: e.sender, Role: e.role, At: e.at}
	blocks := e.blocks
	if blocks == nil {
		blocks = []block{textBlock("")}
	}
	// Among the user's words, the description of an output would pass for more of them.
	for i := 0; i < len(results) && e.role == store.RoleTool; i++ {
		blocks = append(slices.Clip(blocks), block{partType: "text", rawType: "text", text: reference(e, results[i]), isReference: true})
	}
	m.Files = results
	var texts []string
	room := largestMessage
	for i, b := range blocks {
		b = b.unquoted()
		about := metadata{OriginalRole: e.role, ToolCallID: e.callID, ToolName: e.tool, IsError: e.failed, ByHost: e.byHost}
		if e.role == store.RoleTool {
			about.OriginalRole = "toolResult"
		}
		if i == 0 {
			about.modelOrigin = e.origin
		}
		if p, isPayload := f.payloadOf(e, b, room); isPayload && !b.isReference {
			file, err := f.write(e, i, p)
			if err != nil {
				return m, err
			}
			b, m.Files = b.behind(reference(e, file)), append(m.Files, file)
			about.FileID, about.FileBytes = file.ID, file.Bytes
		}
		// The rows wait for their transaction, and the rest of the record must not wait with them.
		b.text, b.input = strings.Clone(b.text), strings.Clone(b.input)
		room -= len(b.text) + len(b.raw)
		about.RawType = b.rawType
		part := intake.NewPart{
			Type: b.partType, Text: b.text, ToolCallID: cmp.Or(b.callID, e.callID), ToolName: cmp.Or(b.tool, e.tool), ToolInput: b.input,
			Metadata: encode(about),
		}
		if b.raw != "" {
			part.Metadata = strings.TrimSuffix(part.Metadata, "}") + `,"raw":` + b.raw + "}"
		}
		if m.Parts = append(m.Parts, part); b.partType == "text" && b.text != "" {
			texts = append(texts, b.text)
		}
		m.Tokens += tokens.Estimate(cmp.Or(b.raw, b.text+b.input))
	}
	m.Content = strings.Join(texts, "\n")
	return m, nil
}

// behind returns the block with a reference in place of its payload.
func (b block) behind(reference string) block {
	switch b.partType {
	case "tool":
		b.raw, b.input = "", encode(map[string]string{"externalized": reference})
		return b
	case "reasoning":
		return block{partType: b.partType, rawType: "thinking", text: reference}
	}
	return textBlock(reference)
}

// isTooDeep reports whether valid JSON nests more than deepestJSON levels.
func isTooDeep(text string) bool {
	if strings.Count(text, "[")+strings.Count(text, "{") <= deepestJSON {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(text) && depth <= deepestJSON; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > deepestJSON
}
