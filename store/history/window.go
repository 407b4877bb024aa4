package history

import (
	"context"
	"slices"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
)

// Window is the newest part of a context.
type Window struct {
	// Refs are in context order.
	Refs []store.Ref
	// Messages and Summaries count the items of the whole context.
	Messages, Summaries int
}

// A context can hold 100,000 raw messages, which are passed over only if there is a summary to find.
const summaryItems = `FROM context_items
	WHERE conversation_id = (SELECT conversation_id FROM summaries WHERE conversation_id = ?1 LIMIT 1) AND summary_id IS NOT NULL`

// newestItems selects, newest first, at most ?2 summaries and ?2 messages of the context of conversation ?1.
const newestItems = `
	SELECT coalesce(message_id, 0), coalesce(summary_id, '') FROM (
		SELECT * FROM (SELECT ordinal, message_id, summary_id ` + summaryItems + ` ORDER BY ordinal DESC LIMIT ?2)
		UNION ALL
		SELECT * FROM (SELECT ordinal, message_id, summary_id FROM context_items
			WHERE conversation_id = ?1 AND summary_id IS NULL ORDER BY ordinal DESC LIMIT ?2))
	ORDER BY ordinal DESC`

// Window returns the newest messages and the newest summaries of a context, at most limit of each.
func (h *Reader) Window(ctx context.Context, c store.Conversation, limit int) (Window, error) {
	return conn.Get(ctx, h.db, func(tx conn.Tx) (w Window, err error) {
		var items int
		err = tx.QueryRow(`SELECT (SELECT count(*) FROM context_items WHERE conversation_id = ?1), (SELECT count(*) `+summaryItems+`)`,
			c.ID).
			Scan(&items, &w.Summaries)
		if err != nil {
			return w, err
		}
		w.Messages = items - w.Summaries
		query := newestItems
		if items == 0 && c.Imported() {
			// Another importer may have stored messages with no context rows.
			if err := tx.QueryRow(`SELECT count(*) FROM messages WHERE conversation_id = ?`, c.ID).Scan(&w.Messages); err != nil {
				return w, err
			}
			query = `SELECT message_id, '' FROM messages WHERE conversation_id = ?1 ORDER BY seq DESC LIMIT ?2`
		}
		var ref store.Ref
		err = sqlite.Each(tx, query, []any{c.ID, limit}, []any{&ref.MessageID, &ref.SummaryID}, func() { w.Refs = append(w.Refs, ref) })
		slices.Reverse(w.Refs)
		return w, err
	})
}
