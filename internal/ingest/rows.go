package ingest

import (
	"cmp"
	"encoding/json"
	"strings"

	"lcmd/internal/ingest/transcript"
	"lcmd/internal/text/tokens"
	"lcmd/store"
	"lcmd/store/intake"
)

const (
	// No row may hold the write lock for long, whatever the threshold is.
	largestMessage = transcript.LongString
	// SQLite refuses JSON that is 1,000 levels deep, and the gateway reads all metadata with it when it starts.
	deepestJSON = 900
)

// metadata is that of a part, under the gateway's names.
type metadata struct {
	OriginalRole string `json:"originalRole"`
	transcript.Origin
	ToolCallID string `json:"toolCallId,omitempty"`
	ToolName   string `json:"toolName,omitempty"`
	IsError    bool   `json:"isError,omitempty"`
	ByHost     bool   `json:"byHost,omitempty"`
	FileID     string `json:"externalizedFileId,omitempty"`
	FileBytes  int64  `json:"originalByteSize,omitempty"`
	Host       string `json:"sessionHost,omitempty"`
	RawType    string `json:"rawType,omitempty"`
}

// rows turns a message into what is stored, and writes its large payloads to their files. Its results have been written.
func (f payloadFolder) rows(m *transcript.Message, results ...intake.NewFile) (intake.NewMessage, error) {
	stored := intake.NewMessage{Identity: m.Identity, SessionID: m.Session, EntryID: m.ID, Role: m.Role, At: m.At, Files: results}
	stored.IsAnchor = m.Format != nil && m.Format.OfGateway
	stored.NeedsTrust = m.IsFromAgentDatabase()
	if len(m.Sender) > 0 {
		stored.Sender = encode(m.Sender)
	}
	blocks := m.Blocks
	if blocks == nil {
		blocks = []transcript.Block{transcript.TextBlock("")}
	}
	var texts []string
	add := func(b transcript.Block, about metadata) {
		part := partOf(m, b, about)
		stored.Parts = append(stored.Parts, part)
		stored.Tokens += tokens.Estimate(cmp.Or(b.Raw, b.Text+b.Input))
		if part.Type == "text" && part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	room := largestMessage
	for i, b := range blocks {
		b = b.Decoded()
		var about metadata
		if i == 0 {
			about.Origin = m.Origin
			about.Host = m.Host
		}
		if p, isPayload := f.payloadOf(m, b, room); isPayload {
			file, err := f.write(m, i, p)
			if err != nil {
				return stored, err
			}
			b = withReference(b, reference(m, file))
			stored.Files = append(stored.Files, file)
			about.FileID, about.FileBytes = file.ID, file.Bytes
		}
		room -= len(b.Text) + len(b.Raw)
		add(b, about)
	}
	// Among the user's words, the description of an output would pass for more of them.
	if m.Role == store.RoleTool {
		for _, file := range results {
			add(transcript.TextBlock(reference(m, file)), metadata{})
		}
	}
	stored.Content = strings.Join(texts, "\n")
	return stored, nil
}

// partOf adds to about what all parts of a message have.
func partOf(m *transcript.Message, b transcript.Block, about metadata) intake.NewPart {
	about.OriginalRole = m.Role
	if m.Role == store.RoleTool {
		about.OriginalRole = "toolResult"
	}
	about.ToolCallID = m.CallID
	about.ToolName = m.Tool
	about.IsError = m.Failed
	about.ByHost = m.ByHost
	about.RawType = b.RawType
	// The rows wait for their transaction, and the rest of the record must not wait with them.
	part := intake.NewPart{
		Type:       b.PartType,
		Text:       strings.Clone(b.Text),
		ToolCallID: cmp.Or(b.CallID, m.CallID),
		ToolName:   cmp.Or(b.Tool, m.Tool),
		ToolInput:  strings.Clone(b.Input),
		Metadata:   encode(about),
	}
	if b.Raw != "" {
		part.Metadata = strings.TrimSuffix(part.Metadata, "}") + `,"raw":` + b.Raw + "}"
	}
	return part
}

// withReference returns the block with a reference in place of its payload.
func withReference(b transcript.Block, reference string) transcript.Block {
	switch b.PartType {
	case "tool":
		b.Raw = ""
		b.Input = encode(map[string]string{"externalized": reference})
		return b
	case "reasoning":
		return transcript.Block{PartType: b.PartType, RawType: "thinking", Text: reference}
	}
	return transcript.TextBlock(reference)
}

// encode writes JSON as JavaScript would, with < and > left as they are.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings, numbers and checked JSON always encode
	return strings.TrimSuffix(text.String(), "\n")
}

// isTooDeep reports whether valid JSON nests more than deepestJSON levels.
func isTooDeep(text string) bool {
	if strings.Count(text, "[")+strings.Count(text, "{") <= deepestJSON {
		return false
	}
	depth := 0
	inString := false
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
