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
	// FileIDs is a JSON list.
	FileIDs string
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
			SELECT summary_id, conversation_id, kind, coalesce(`+s.schema.columnOr("summaries", "model", "NULL")+`, ''), depth, content, file_ids,
				`+millis("earliest_at")+`, `+millis("latest_at")+`, CAST(token_count AS INTEGER), descendant_count, source_message_token_count,
				(SELECT count(*) FROM summary_messages WHERE summary_id = s.summary_id)
			FROM json_each(?) wanted CROSS JOIN summaries s ON summary_id = wanted.value`, []any{jsonArray(ids)},
			[]any{
				&n.ID, &n.Conversation, &n.Kind, &n.Model, &n.Depth, &n.Content, &n.FileIDs, timeFrom(&n.Earliest), timeFrom(&n.Latest),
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

// Consumers maps the given items, and every summary above them, to the summary
// that absorbed it, if that passes f. Of several, the newest counts. A damaged
// lineage can lead in a circle.
func (s *Store) Consumers(ctx context.Context, refs []Ref, f Filter) (above map[Ref]string, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		above = map[Ref]string{}
		var messages []int64
		var summaries []string
		for _, ref := range refs {
			if ref.IsMessage() {
				messages = append(messages, ref.MessageID)
			} else {
				summaries = append(summaries, ref.SummaryID)
			}
		}
		var ref Ref
		var consumer string
		return sqlite.Each(tx, `
			WITH RECURSIVE up (message, source, consumer, age) AS (
				SELECT message_id, '', summary_id, s.rowid FROM summary_messages CROSS JOIN summaries s USING (summary_id)
				WHERE message_id IN `+numbers(messages)+` AND `+f.inConversations()+`
				UNION SELECT 0, '', value, 0 FROM json_each(?)
				UNION SELECT 0, consumer, p.summary_id, s.rowid FROM up JOIN summary_parents p ON parent_summary_id = consumer
				CROSS JOIN summaries s ON s.summary_id = p.summary_id WHERE `+f.inConversations()+`)
			SELECT message, source, consumer FROM up WHERE age > 0 ORDER BY age`,
			[]any{jsonArray(summaries)}, []any{&ref.MessageID, &ref.SummaryID, &consumer}, func() { above[ref] = consumer })
	})
	return above, err
}

// OwnMessages stands among a summary's sources for the messages that it summarizes itself.
const OwnMessages = ""

// Sources maps the given summaries, and every summary below them, to its sources in order, less the summaries that f hides.
func (s *Store) Sources(ctx context.Context, roots []string, f Filter) (below map[string][]string, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		below = map[string][]string{}
		var id, source string
		edges := `down CROSS JOIN summary_parents p ON p.summary_id = id WHERE NOT EXISTS (
			SELECT 1 FROM summaries WHERE summary_id = parent_summary_id AND NOT ` + f.inConversations() + `)`
		return sqlite.Each(tx, `
			WITH RECURSIVE down (id) AS (
				SELECT value FROM json_each(?)
				UNION SELECT parent_summary_id FROM `+edges+`)
			SELECT id, source FROM (
				SELECT id, parent_summary_id AS source, ordinal FROM `+edges+`
				UNION ALL SELECT id, '', -1 FROM down WHERE EXISTS (SELECT 1 FROM summary_messages WHERE summary_id = id))
			ORDER BY ordinal`,
			[]any{jsonArray(roots)}, []any{&id, &source}, func() { below[id] = append(below[id], source) })
	})
	return below, err
}

// Summarized returns the messages that the given summaries summarize themselves, in order.
func (s *Store) Summarized(ctx context.Context, ids ...string) (messages []int64, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		messages, err = sqlite.Column[int64](tx, `
			SELECT message_id FROM json_each(?) wanted CROSS JOIN summary_messages ON summary_id = wanted.value
			ORDER BY wanted.key, ordinal`, jsonArray(ids))
		return err
	})
	return messages, err
}

// Neighbours returns the messages before and after one in its conversation, or 0.
func (s *Store) Neighbours(ctx context.Context, id int64) (before, after int64, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRow(`SELECT
			coalesce((SELECT message_id FROM messages WHERE conversation_id = m.conversation_id AND seq < m.seq ORDER BY seq DESC LIMIT 1), 0),
			coalesce((SELECT message_id FROM messages WHERE conversation_id = m.conversation_id AND seq > m.seq ORDER BY seq LIMIT 1), 0)
			FROM (SELECT 1) LEFT JOIN messages m ON m.message_id = ?`, id).Scan(&before, &after)
	})
	return before, after, err
}
