package history

import (
	"context"
	"math"

	"lcmd/store/internal/conn"
)

// Position is where a reader stands in a conversation. It tells a message from one that
// has the same id in a restored or replaced database, and says nothing of its text.
type Position struct {
	Message int64 `json:"message"`
	Seq     int64 `json:"seq"`
	Millis  int64 `json:"millis"`
	Bytes   int64 `json:"bytes"`
}

// PositionOf returns the zero Position if the conversation has no such message.
func (h *Reader) PositionOf(ctx context.Context, conversation, message int64) (Position, error) {
	found, err := h.PositionsOf(ctx, conversation, []int64{message})
	if len(found) == 0 {
		return Position{}, err
	}
	return found[0], err
}

// PositionsOf returns those of the given messages that the conversation has, in the given order.
func (h *Reader) PositionsOf(ctx context.Context, conversation int64, messages []int64) ([]Position, error) {
	return conn.All(ctx, h.db, `
		SELECT message_id, seq, coalesce(`+conn.Millis("created_at")+`, 0), octet_length(content)
		FROM json_each(?) CROSS JOIN messages ON message_id = value WHERE conversation_id = ?`,
		[]any{conn.JSONArray(messages), conversation},
		func(p *Position) []any { return []any{&p.Message, &p.Seq, &p.Millis, &p.Bytes} })
}

// MessagesAfter returns up to limit messages that follow p in a conversation. With the zero Position it starts at the first.
func (h *Reader) MessagesAfter(ctx context.Context, conversation int64, p Position, limit int) (ids []int64, err error) {
	return conn.Column[int64](ctx, h.db,
		`SELECT message_id FROM messages WHERE conversation_id = ? AND seq > ? ORDER BY seq LIMIT ?`, conversation, p.lowerBound(), limit)
}

// lowerBound is a seq below that of every message that follows p.
func (p Position) lowerBound() int64 {
	if p == (Position{}) {
		return math.MinInt64
	}
	return p.Seq
}

// CountThrough counts the messages of a conversation up to and including p.
func (h *Reader) CountThrough(ctx context.Context, conversation int64, p Position) (n int, err error) {
	err = h.db.Scan(ctx, `SELECT count(*) FROM messages WHERE conversation_id = ? AND seq <= ?`, []any{conversation, p.lowerBound()}, &n)
	return n, err
}

// PositionBefore returns the position that a conversation's newest n messages follow, or p if no more than those follow p.
func (h *Reader) PositionBefore(ctx context.Context, conversation int64, p Position, n int) (Position, error) {
	ids, err := conn.Column[int64](ctx, h.db,
		`SELECT message_id FROM messages WHERE conversation_id = ? AND seq > ? ORDER BY seq DESC LIMIT 1 OFFSET ?`,
		conversation, p.lowerBound(), n)
	if err != nil || ids == nil {
		return p, err
	}
	return h.PositionOf(ctx, conversation, ids[0])
}
