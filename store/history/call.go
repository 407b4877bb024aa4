package history

import (
	"context"

	"lcmd/store/internal/conn"
)

// The results of a message's calls follow it within so many messages, even if other calls were made at the same time.
const resultReach = 64

// Call is a message with a tool call, and the one with its result.
type Call struct{ Conversation, Message, Result int64 }

// CallsWith returns the answered calls in f's conversations that have a text in their arguments, as these are stored.
func (h *Reader) CallsWith(ctx context.Context, f Filter, text string) ([]Call, error) {
	return conn.All(ctx, h.db, `
		SELECT * FROM (
			SELECT conversation_id, m.message_id, (
				SELECT r.message_id FROM messages r CROSS JOIN message_parts rp ON rp.message_id = r.message_id
				WHERE r.conversation_id = m.conversation_id AND r.seq BETWEEN m.seq + 1 AND m.seq + ?2
					AND r.role <> 'assistant' AND (p.tool_call_id IS NULL OR rp.tool_call_id = p.tool_call_id)
				ORDER BY r.seq LIMIT 1) AS result
			FROM message_parts p CROSS JOIN messages m ON m.message_id = p.message_id
			WHERE +p.part_type = 'tool' AND instr(p.tool_input, ?1) AND `+f.passesMessage()+`)
		WHERE result IS NOT NULL`,
		[]any{text, resultReach}, func(c *Call) []any { return []any{&c.Conversation, &c.Message, &c.Result} })
}
