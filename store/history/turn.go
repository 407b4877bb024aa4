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

// senderID is SQL for the id that the gateway recorded of a message's sender, or NULL.
func (h *Reader) senderID() string {
	metadata := h.db.Schema().ColumnOr("messages", "openclaw_sender_metadata", "NULL")
	return `CASE WHEN json_valid(` + metadata + `) THEN CAST(` + metadata + ` ->> '$.senderId' AS TEXT) END`
}

// SenderID returns the id of a message's sender, or "" if none is recorded.
func (h *Reader) SenderID(ctx context.Context, message int64) (id string, err error) {
	err = h.db.Scan(ctx, `SELECT coalesce((SELECT `+h.senderID()+` FROM messages WHERE message_id = ?), '')`, []any{message}, &id)
	return id, err
}

// CountSenders counts the senders that are recorded in a conversation.
func (h *Reader) CountSenders(ctx context.Context, conversation int64) (count int, err error) {
	err = h.db.Scan(ctx, `SELECT count(DISTINCT `+h.senderID()+`) FROM messages WHERE conversation_id = ?`, []any{conversation}, &count)
	return count, err
}
