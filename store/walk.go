package store

import (
	"context"
	"database/sql"
	"slices"

	"lcmd/internal/sqlite"
)

// Node is a summary with its place in the graph.
type Node struct {
	ID           string
	Conversation int64
	Kind, Model  string
	Depth        int
	Content      string
	// Either end of Period is zero if it was not recorded.
	Period
	Tokens, Descendants, SourceTokens int
	// Sources are the summaries that it condenses, and Messages the number of messages that it summarizes itself.
	Sources  []string
	Messages int
}

// Nodes returns those of the given summaries that exist, in the given order.
func (s *Store) Nodes(ctx context.Context, ids []string) (nodes []Node, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		nodes = nil
		var n Node
		err := sqlite.Each(tx, `
			SELECT summary_id, conversation_id, kind, coalesce(`+s.schema.columnOr("summaries", "model", "NULL")+`, ''), depth, content,
				`+millis("earliest_at")+`, `+millis("latest_at")+`, CAST(token_count AS INTEGER), descendant_count, source_message_token_count,
				(SELECT count(*) FROM summary_messages WHERE summary_id = s.summary_id)
			FROM json_each(?) wanted CROSS JOIN summaries s ON summary_id = wanted.value`, []any{jsonArray(ids)},
			[]any{
				&n.ID, &n.Conversation, &n.Kind, &n.Model, &n.Depth, &n.Content, timeFrom(&n.Earliest), timeFrom(&n.Latest),
				&n.Tokens, &n.Descendants, &n.SourceTokens, &n.Messages,
			},
			func() { nodes = append(nodes, n) })
		for i := 0; err == nil && i < len(nodes); i++ {
			nodes[i].Sources, err = sqlite.Column[string](tx,
				`SELECT parent_summary_id FROM summary_parents WHERE summary_id = ? ORDER BY ordinal`, nodes[i].ID)
		}
		return err
	})
	return nodes, err
}

// Window is the newest part of a context.
type Window struct {
	// Refs are in context order.
	Refs []Ref
	// Messages and Summaries count the items of the whole context.
	Messages, Summaries int
}

// Window returns the newest messages and the newest summaries of a context, at most limit of each.
func (s *Store) Window(ctx context.Context, c Conversation, limit int) (w Window, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		// A context can hold 100,000 raw messages, which are passed over only if there is a summary to find.
		const summaryItems = `FROM context_items WHERE conversation_id = (SELECT conversation_id FROM summaries WHERE conversation_id = ?1 LIMIT 1)
			AND summary_id IS NOT NULL`
		var items int
		err := tx.QueryRow(`SELECT (SELECT count(*) FROM context_items WHERE conversation_id = ?1), (SELECT count(*) `+summaryItems+`)`, c.ID).
			Scan(&items, &w.Summaries)
		if err != nil {
			return err
		}
		w.Refs, w.Messages = nil, items-w.Summaries
		var ref Ref
		collect := func(query string) error {
			return sqlite.Each(tx, query, []any{c.ID, limit}, []any{&ref.MessageID, &ref.SummaryID}, func() { w.Refs = append(w.Refs, ref) })
		}
		defer func() { slices.Reverse(w.Refs) }()
		if items == 0 && c.Imported() {
			// Another importer may have stored messages with no context rows.
			if err := tx.QueryRow(`SELECT count(*) FROM messages WHERE conversation_id = ?`, c.ID).Scan(&w.Messages); err != nil {
				return err
			}
			return collect(`SELECT message_id, '' FROM messages WHERE conversation_id = ?1 ORDER BY seq DESC LIMIT ?2`)
		}
		return collect(`
			SELECT coalesce(message_id, 0), coalesce(summary_id, '') FROM (
				SELECT * FROM (SELECT ordinal, message_id, summary_id ` + summaryItems + ` ORDER BY ordinal DESC LIMIT ?2)
				UNION ALL
				SELECT * FROM (SELECT ordinal, message_id, summary_id FROM context_items
					WHERE conversation_id = ?1 AND summary_id IS NULL ORDER BY ordinal DESC LIMIT ?2))
			ORDER BY ordinal DESC`)
	})
	return w, err
}
