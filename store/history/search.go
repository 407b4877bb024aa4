package history

import (
	"context"
	"time"

	"lcmd/store/internal/conn"
)

// Outline is what an index needs to know of a message beside its text.
type Outline struct {
	ID, Conversation int64
	Role             string
	At               time.Time
	// Bytes is the size of its content, and Parts their number.
	Bytes, Parts int64
}

// Outlines returns those of a span's messages that lie in f's period, in the order of their ids.
func (h *Reader) Outlines(ctx context.Context, span Span, f Filter) ([]Outline, error) {
	return conn.All(ctx, h.db, `
		SELECT message_id, conversation_id, role, `+conn.Millis("created_at")+`, coalesce(octet_length(content), 0),
			(SELECT count(*) FROM message_parts WHERE message_id = m.message_id)
		FROM messages m WHERE `+span.test+` AND `+f.inPeriod("m.created_at")+` ORDER BY message_id`, span.args,
		func(o *Outline) []any {
			return []any{&o.ID, &o.Conversation, &o.Role, conn.TimeFrom(&o.At), &o.Bytes, &o.Parts}
		})
}

// CountUpTo counts the messages up to the id last.
func (h *Reader) CountUpTo(ctx context.Context, last int64) (n int, err error) {
	// SQLite counts a whole table by its pages. With the plus it reads an index, and not the messages.
	err = h.db.Scan(ctx, `
		SELECT CASE WHEN (SELECT max(message_id) FROM messages) < ?1 + 4096
			THEN (SELECT count(*) FROM messages) - (SELECT count(*) FROM messages WHERE message_id > ?1)
			ELSE (SELECT count(*) FROM messages WHERE +message_id <= ?1) END`, []any{last}, &n)
	return n, err
}

// SumOfConversations adds up the conversation ids of the messages up to last. It changes when one of them goes or moves.
func (h *Reader) SumOfConversations(ctx context.Context, last int64) (sum int64, err error) {
	err = h.db.Scan(ctx, `SELECT coalesce(sum(conversation_id), 0) FROM messages WHERE +message_id <= ?`, []any{last}, &sum)
	return sum, err
}

// Sift returns those of the given messages that pass f, in their order.
func (h *Reader) Sift(ctx context.Context, ids []int64, f Filter) (passed []int64, err error) {
	return conn.Column[int64](ctx, h.db, `
		SELECT message_id FROM json_each(?) wanted CROSS JOIN messages m ON message_id = wanted.value
		WHERE `+f.passesMessage(), conn.JSONArray(ids))
}

// SummaryOutline is what an index needs to know of a summary beside its text.
type SummaryOutline struct {
	ID, Kind     string
	Conversation int64
	// At is the end of its period.
	At    time.Time
	Bytes int64
}

// SummaryOutlines returns those of the summaries that pass f.
func (h *Reader) SummaryOutlines(ctx context.Context, f Filter) ([]SummaryOutline, error) {
	const at = "coalesce(latest_at, created_at)"
	return conn.All(ctx, h.db, `
		SELECT summary_id, kind, conversation_id, `+conn.Millis(at)+`, coalesce(octet_length(content), 0) FROM summaries
		WHERE `+f.inConversations()+` AND `+f.inPeriod(at)+` AND `+among("summary_id", f.Summaries), nil,
		func(s *SummaryOutline) []any {
			return []any{&s.ID, &s.Kind, &s.Conversation, conn.TimeFrom(&s.At), &s.Bytes}
		})
}
