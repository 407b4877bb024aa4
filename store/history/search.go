package history

import (
	"context"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
)

// Indexed returns the messages of a span whose content is in lossless-claw's full-text index, in order.
func (h *Reader) Indexed(ctx context.Context, span Span) (ids []int64, err error) {
	if !h.db.Schema().HasIndex("messages_fts") {
		return nil, nil
	}
	return conn.Column[int64](ctx, h.db,
		`SELECT message_id FROM (SELECT id AS message_id FROM messages_fts_docsize) m WHERE `+span.test+` ORDER BY 1`)
}

// Coverage is what a database has of the messages up to some id.
type Coverage struct {
	Messages int64
	// HasIndex is set if lossless-claw keeps a full-text index of messages.
	HasIndex bool
}

// Coverage counts the messages up to the id last.
func (h *Reader) Coverage(ctx context.Context, last int64) (c Coverage, err error) {
	c.HasIndex = h.db.Schema().HasIndex("messages_fts")
	err = h.db.Read(ctx, func(tx conn.Tx) error {
		// SQLite counts a whole table by its pages. With the plus it reads an index, and not the messages.
		return tx.QueryRow(`
			SELECT CASE WHEN (SELECT max(message_id) FROM messages) < ?1 + 4096
				THEN (SELECT count(*) FROM messages) - (SELECT count(*) FROM messages WHERE message_id > ?1)
				ELSE (SELECT count(*) FROM messages WHERE +message_id <= ?1) END`, last).Scan(&c.Messages)
	})
	return c, err
}

// Order says which matches come first.
type Order int

// The orders.
const (
	BestFirst Order = iota
	NewestFirst
)

var newestMessageFirst = conn.Millis("m.created_at") + " DESC, m.message_id DESC"

// MatchMessages returns the first messages up to the id last that pass f and match an FTS5 query in lossless-claw's index.
func (h *Reader) MatchMessages(ctx context.Context, query string, f Filter, last int64, order Order, limit int) (ids []int64, err error) {
	if !h.db.Schema().HasIndex("messages_fts") {
		return nil, nil
	}
	join := "CROSS JOIN messages m ON m.message_id = messages_fts.rowid"
	by := newestMessageFirst
	if order == BestFirst {
		by = "bm25(messages_fts), messages_fts.rowid DESC"
		if f.PassesAllMessages() {
			join = ""
		}
	}
	return conn.Column[int64](ctx, h.db, `
		SELECT messages_fts.rowid FROM messages_fts `+join+`
		WHERE messages_fts MATCH ? AND messages_fts.rowid <= ? AND `+f.passesMessage()+` ORDER BY `+by+` LIMIT ?`, query, last, limit)
}

// Sift returns the first of the given messages that pass f. With BestFirst they keep their order.
func (h *Reader) Sift(ctx context.Context, ids []int64, f Filter, order Order, limit int) (passed []int64, err error) {
	by := ""
	if order == NewestFirst {
		by = " ORDER BY " + newestMessageFirst
	}
	return conn.Column[int64](ctx, h.db, `
		SELECT message_id FROM json_each(?) wanted CROSS JOIN messages m ON message_id = wanted.value
		WHERE `+f.passesMessage()+by+` LIMIT ?`, conn.JSONArray(ids), limit)
}

// SummaryQuery is a pair of FTS5 queries that together find every summary of interest.
type SummaryQuery struct{ Words, Trigrams string }

// FindSummaries returns the summaries that pass f. If lossless-claw's indexes are
// complete, it returns only those that match one of the queries.
func (h *Reader) FindSummaries(ctx context.Context, query SummaryQuery, f Filter) (ids []string, err error) {
	err = h.db.Read(ctx, func(tx conn.Tx) error {
		test := f.inConversations() + " AND " + f.inPeriod("coalesce(latest_at, created_at)")
		var args []any
		indexed := query.Trigrams != "" && tx.HasIndex("summaries_fts") && tx.HasIndex("summaries_fts_cjk")
		if indexed {
			err := tx.QueryRow(`
				SELECT (SELECT count(*) FROM summaries_fts_docsize) = n AND (SELECT count(*) FROM summaries_fts_cjk_docsize) = n
				FROM (SELECT count(*) AS n FROM summaries)`).Scan(&indexed)
			if err != nil {
				return err
			}
		}
		if indexed {
			test += ` AND summary_id IN (
				SELECT summary_id FROM summaries_fts WHERE summaries_fts MATCH ?
				UNION ALL SELECT summary_id FROM summaries_fts_cjk WHERE summaries_fts_cjk MATCH ?)`
			args = append(args, query.Words, query.Trigrams)
		}
		if f.Summaries != nil {
			test += ` AND summary_id IN (SELECT value FROM json_each(?))`
			args = append(args, conn.JSONArray(f.Summaries))
		}
		ids, err = sqlite.Column[string](tx, `SELECT summary_id FROM summaries WHERE `+test, args...)
		return err
	})
	return ids, err
}
