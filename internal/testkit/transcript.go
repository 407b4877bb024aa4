package testkit

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"lcmd/internal/sample"
)

type object = map[string]any

// Session names a Claude Code session and where it is at work.
type Session struct{ ID, Dir, Branch string }

// Transcript returns messages as Claude Code records them. A record's uuid follows from the session and its number, counted from first.
func (s Session) Transcript(first int, messages []sample.Message) string {
	return lines(messages, func(i int, m sample.Message) object {
		role, content := m.Role, any(m.Text)
		switch m.Role {
		case "tool":
			role, content = "user", []object{{"type": "tool_result", "tool_use_id": m.CallID, "content": m.Text}}
		case "assistant":
			content = blocks(m, "tool_use", "input")
		}
		id := sha256.Sum256(fmt.Append(nil, s.ID, first+i))
		return object{
			"type": role, "uuid": fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]), "timestamp": m.At,
			"sessionId": s.ID, "cwd": s.Dir, "gitBranch": s.Branch, "isSidechain": false,
			"message": object{"role": role, "content": content},
		}
	})
}

// SessionFile returns messages as OpenClaw records them, in the first format, which has no entry ids.
func SessionFile(id string, messages []sample.Message) string {
	return fmt.Sprintf(`{"type":"session","id":%q}`+"\n", id) + lines(messages, func(_ int, m sample.Message) object {
		message := object{"role": m.Role, "content": blocks(m, "toolCall", "arguments"), "timestamp": m.At.UnixMilli()}
		if m.Role == "tool" {
			message["role"], message["toolCallId"], message["toolName"] = "toolResult", m.CallID, m.Tool
		}
		return object{"type": "message", "timestamp": m.At, "message": message}
	})
}

func blocks(m sample.Message, callType, inputKey string) (blocks []object) {
	if m.Reasoning != "" {
		blocks = append(blocks, object{"type": "thinking", "thinking": m.Reasoning})
	}
	if m.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": m.Text})
	}
	if m.Role == "assistant" && m.CallID != "" {
		blocks = append(blocks, object{"type": callType, "id": m.CallID, "name": m.Tool, inputKey: json.RawMessage(m.Arguments)})
	}
	return blocks
}

func lines(messages []sample.Message, record func(int, sample.Message) object) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	for i, m := range messages {
		if err := encoder.Encode(record(i, m)); err != nil {
			panic(err) // only Arguments that are not JSON
		}
	}
	return text.String()
}
