package store

import (
	"context"
	"database/sql"
	"slices"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/tokens"
)

// Lineage is a stored summary's place in its conversation's graph.
type Lineage struct {
	ID           string
	Depth        int
	SourceTokens int
	// Messages are the sources of a leaf, with only their Ref set, and Sources those of a condensed summary.
	Messages []Item
	Sources  []string
}

// Graph returns all of a conversation's summaries, shallowest first.
func (s *Store) Graph(ctx context.Context, conversation int64) (graph []*Lineage, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		graph = nil
		byID := map[string]*Lineage{}
		var l Lineage
		var source Ref
		err := sqlite.Each(tx, `SELECT summary_id, depth FROM summaries WHERE conversation_id = ? ORDER BY depth, rowid`,
			[]any{conversation}, []any{&l.ID, &l.Depth}, func() { byID[l.ID] = new(l); graph = append(graph, byID[l.ID]) })
		if err != nil {
			return err
		}
		return sqlite.Each(tx, `
			SELECT s.summary_id, l.ordinal, l.message_id, '', m.token_count FROM summaries s
				JOIN summary_messages l USING (summary_id) JOIN messages m USING (message_id) WHERE s.conversation_id = ?1
			UNION ALL
			SELECT s.summary_id, l.ordinal, 0, p.summary_id, p.token_count FROM summaries s
				JOIN summary_parents l USING (summary_id) JOIN summaries p ON p.summary_id = l.parent_summary_id WHERE s.conversation_id = ?1
			ORDER BY 1, 2`, []any{conversation}, []any{&l.ID, new(int), &source.MessageID, &source.SummaryID, &l.SourceTokens},
			func() {
				node := byID[l.ID]
				if node.SourceTokens += l.SourceTokens; source.IsMessage() {
					node.Messages = append(node.Messages, Item{Ref: source})
				} else {
					node.Sources = append(node.Sources, source.SummaryID)
				}
			})
	})
	return graph, err
}

// Written is a summary as it is judged for repair.
type Written struct {
	Conversation       int64
	ID, Content, Model string
	// SourceTokens is the size of its direct sources, or 0 if that was not recorded.
	Tokens, SourceTokens int
}

// EachSummary calls visit for the summaries of one conversation or, with 0, of all that are active.
func (s *Store) EachSummary(ctx context.Context, conversation int64, withArchived bool, visit func(Written)) error {
	return s.read(ctx, func(tx *sql.Tx) error {
		var w Written
		return sqlite.Each(tx, `
			SELECT conversation_id, summary_id, content, `+s.schema.columnOr("summaries", "model", "''")+`, token_count,
				iif(kind = 'leaf', source_message_token_count, (SELECT coalesce(sum(p.token_count), 0)
					FROM summary_parents l JOIN summaries p ON p.summary_id = l.parent_summary_id WHERE l.summary_id = s.summary_id))
			FROM summaries s WHERE conversation_id IN (
				SELECT conversation_id FROM conversations WHERE ?1 IN (0, conversation_id) AND (?2 OR NOT `+s.schema.archived()+`))`,
			[]any{conversation, withArchived}, []any{&w.Conversation, &w.ID, &w.Content, &w.Model, &w.Tokens, &w.SourceTokens}, func() { visit(w) })
	})
}

// Rewrite is a new text for a stored summary.
type Rewrite struct {
	Old            Written
	Content, Model string
	FileIDs        []string
}

// Rewrite replaces the texts of summaries, with their search rows and the counters
// of all above them, in the order given. It returns how many it has stored, and
// ErrChanged if the conversation or a text is no longer as it was read.
func (s *Store) Rewrite(ctx context.Context, snap *Snapshot, rewrites []Rewrite) (stored int, err error) {
	ids := make([]string, len(rewrites))
	for i, r := range rewrites {
		ids[i] = r.Old.ID
	}
	var rows searchRows
	err = s.read(ctx, func(tx *sql.Tx) (err error) {
		if ids, err = withAllAbove(tx, ids...); err == nil {
			rows, err = s.schema.findSearchRows(tx, ids)
		}
		return err
	})
	if err == nil {
		err = s.journal(ctx, snap.Conversation, func(tx *sql.Tx, edit *Edit) (err error) {
			for _, r := range rewrites {
				edit.Texts[r.Old.ID] = Digest(r.Content)
			}
			edit.Summaries, err = s.schema.saveSummaries(tx, ids, rows)
			return err
		})
	}
	const rewritesPerTx = 4
	for batch := range slices.Chunk(rewrites, rewritesPerTx) {
		if err == nil {
			err = s.write(ctx, func(tx *sql.Tx) error {
				err := s.schema.confirmPresence(tx, snap)
				for i := 0; err == nil && i < len(batch); i++ {
					err = s.schema.rewrite(tx, batch[i], rows)
				}
				return err
			})
		}
		if err != nil {
			break
		}
		stored += len(batch)
	}
	return stored, err
}

func (sc schema) rewrite(tx *sql.Tx, r Rewrite, rows searchRows) error {
	id := r.Old.ID
	old, err := readSummary(tx, id)
	if err != nil {
		return err
	}
	if old.Content != r.Old.Content {
		return ErrChanged
	}
	var files FileIDs
	files.Scan(old.fileIDs + jsonArray(r.FileIDs))
	err = sc.update(tx, "summaries", []field{
		{"content", r.Content}, {"token_count", tokens.Estimate(r.Content)}, {"model", r.Model}, {"file_ids", jsonArray(files.List())},
	}, "summary_id = ?", id)
	if err != nil {
		return err
	}
	if err := rows.remove(tx, id); err != nil {
		return err
	}
	if err := sc.index(tx, id); err != nil {
		return err
	}
	return recount(tx, id)
}

// withAllAbove returns some summaries and all that were condensed from them, shallowest first.
func withAllAbove(tx *sql.Tx, ids ...string) ([]string, error) {
	return sqlite.Column[string](tx, `
		WITH RECURSIVE above (id) AS (SELECT value FROM json_each(?) UNION SELECT summary_id FROM summary_parents JOIN above ON parent_summary_id = id)
		SELECT id FROM above JOIN summaries ON summary_id = id ORDER BY depth`, jsonArray(ids))
}

// recount derives descendant_token_count anew for all summaries above one, from the bottom up.
func recount(tx *sql.Tx, id string) error {
	above, err := withAllAbove(tx, id)
	for i := 0; err == nil && i < len(above); i++ {
		_, err = tx.Exec(`
			UPDATE summaries SET descendant_token_count = (SELECT coalesce(sum(p.token_count + p.descendant_token_count), 0)
				FROM summary_parents l JOIN summaries p ON p.summary_id = l.parent_summary_id WHERE l.summary_id = ?1)
			WHERE summary_id = ?1 AND kind = 'condensed'`, above[i])
	}
	return err
}
