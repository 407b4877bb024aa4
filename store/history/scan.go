package history

import (
	"context"
	"slices"

	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

const (
	// Together these bound the memory of a Scan, and the time for which it holds a read transaction.
	spanMessages = 512
	spanBytes    = 2 << 20
)

// Span is a run of messages that is read in one go.
type Span struct {
	// Last is its highest id.
	Last int64
	// test is SQL for its messages. The ids are arguments, so that all spans share their statements.
	test string
	args []any
}

// SpansOf divides the given messages into spans.
func SpansOf(ids []int64) (spans []Span) {
	for chunk := range slices.Chunk(ids, spanMessages) {
		spans = append(spans, Span{slices.Max(chunk), "m.message_id IN (SELECT value FROM json_each(?))", []any{conn.JSONArray(chunk)}})
	}
	return spans
}

// LastMessage returns the highest id of a message, or 0.
func (h *Reader) LastMessage(ctx context.Context) (id int64, err error) {
	err = h.db.Scan(ctx, `SELECT coalesce(max(message_id), 0) FROM messages`, nil, &id)
	return id, err
}

// Count counts the messages that f names with ids above after, up to most. It ignores f's period.
func (h *Reader) Count(ctx context.Context, f Filter, after int64, most int) (n int, err error) {
	err = h.db.Scan(ctx, `SELECT count(*) FROM (SELECT 1 FROM messages WHERE `+f.namedAfter(after)+` LIMIT ?)`, []any{most}, &n)
	return n, err
}

// Spans divides the messages that f names, with ids above after, into spans in the order of their ids.
// It leaves f's period to Scan.
func (h *Reader) Spans(ctx context.Context, f Filter, after int64) (spans []Span, err error) {
	if f.Conversations != nil || f.Messages != nil {
		var ids tables.Integers
		err := h.db.Scan(ctx, `SELECT group_concat(message_id) FROM messages WHERE `+f.namedAfter(after), nil, &ids)
		slices.Sort(ids)
		return SpansOf(ids), err
	}
	// Each span starts at a message, so that a gap in the ids costs nothing.
	starts, err := conn.Column[int64](ctx, h.db, `
		WITH RECURSIVE start (id) AS (
			SELECT min(message_id) FROM messages WHERE message_id > ?1
			UNION ALL
			SELECT (SELECT min(message_id) FROM messages WHERE message_id >= id + ?2) FROM start WHERE id IS NOT NULL)
		SELECT id FROM start WHERE id IS NOT NULL`, after, spanMessages)
	for _, first := range starts {
		last := first + spanMessages - 1
		spans = append(spans, Span{last, "m.message_id BETWEEN ? AND ?", []any{first, last}})
	}
	return spans, err
}

// Scan reads the messages of a span that lie in f's period, in the order of their ids, with only what a search needs:
// id, time, content, and the parts that are not a copy of the content. One that is not whole has to be read with Messages.
func (h *Reader) Scan(ctx context.Context, span Span, f Filter) ([]store.Message, error) {
	return conn.Get(ctx, h.db, func(tx conn.Tx) ([]store.Message, error) {
		return tables.ScanMessages(tx, span.test+" AND "+f.inPeriod("m.created_at"), span.args, spanBytes)
	})
}
