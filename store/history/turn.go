package history

import (
	"context"

	"lcmd/store/internal/conn"
)

// UserMessages returns the ids above after of a conversation's messages in the user's role, in their order.
func (h *Reader) UserMessages(ctx context.Context, conversation, after int64) ([]int64, error) {
	return conn.Column[int64](ctx, h.db,
		`SELECT message_id FROM messages WHERE conversation_id = ? AND +message_id > ? AND role = 'user' ORDER BY seq`, conversation, after)
}

// UserMessageBefore returns the last message in the user's role before seq, or 0.
func (h *Reader) UserMessageBefore(ctx context.Context, conversation, seq int64) (id int64, err error) {
	err = h.db.Scan(ctx, `
		SELECT coalesce((SELECT message_id FROM messages
			WHERE conversation_id = ? AND seq < ? AND role = 'user' ORDER BY seq DESC LIMIT 1), 0)`,
		[]any{conversation, seq}, &id)
	return id, err
}
