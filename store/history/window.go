package history

import (
	"context"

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

// Window returns the newest messages and the newest summaries of a context, at most limit of each.
// It leaves out those that f does not name, if it names any.
func (h *Reader) Window(ctx context.Context, c store.Conversation, f Filter, limit int) (Window, error) {
	// A context can hold 100,000 raw messages, which are passed over only if there is a summary to find.
	summaries := `SELECT ordinal, message_id, summary_id FROM context_items
		WHERE conversation_id = (SELECT conversation_id FROM summaries WHERE conversation_id = ?1 LIMIT 1) AND summary_id IS NOT NULL
			AND ` + among("summary_id", f.Summaries)
	messages := `SELECT ordinal, message_id, summary_id FROM context_items
		WHERE conversation_id = ?1 AND summary_id IS NULL AND ` + f.amongMessages()
	return conn.Get(ctx, h.db, func(tx conn.Tx) (w Window, err error) {
		var hasItems bool
		err = tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM context_items WHERE conversation_id = ?)`, c.ID).Scan(&hasItems)
		if err != nil {
			return w, err
		}
		if !hasItems && c.Imported() {
			// Another importer may have stored messages with no context rows.
			messages = `SELECT seq AS ordinal, message_id, NULL FROM messages WHERE conversation_id = ?1 AND ` + f.amongMessages()
		}
		err = tx.QueryRow(`SELECT (SELECT count(*) FROM (`+messages+`)), (SELECT count(*) FROM (`+summaries+`))`, c.ID).
			Scan(&w.Messages, &w.Summaries)
		if err != nil {
			return w, err
		}
		var ref store.Ref
		err = sqlite.Each(tx, `
			SELECT coalesce(message_id, 0), coalesce(summary_id, '') FROM (
				SELECT * FROM (`+summaries+` ORDER BY ordinal DESC LIMIT ?2)
				UNION ALL SELECT * FROM (`+messages+` ORDER BY ordinal DESC LIMIT ?2))
			ORDER BY ordinal`,
			[]any{c.ID, limit}, []any{&ref.MessageID, &ref.SummaryID}, func() { w.Refs = append(w.Refs, ref) })
		return w, err
	})
}

// ContextTokens returns the size of a conversation's context.
func (h *Reader) ContextTokens(ctx context.Context, conversation int64) (tokens int, err error) {
	err = h.db.Scan(ctx, `SELECT `+contextTokens+` `+contextRows, []any{conversation}, &tokens)
	return tokens, err
}
