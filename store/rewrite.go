package store

import (
	"cmp"
	"context"
	"slices"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/tokens"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// Graph returns a conversation's summaries without their texts, shallowest first.
// Of their sources it lists those that exist, and SourceTokens is the present size of these.
func (s *Store) Graph(ctx context.Context, conversation int64) ([]Summary, error) {
	return conn.Get(ctx, s.db.Reader, func(tx conn.Tx) ([]Summary, error) {
		graph, err := tables.ReadGraph(tx, conversation, tables.WithMessageIDs)
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(graph, func(a, b Summary) int { return cmp.Compare(a.Depth, b.Depth) })
		for i := range graph {
			summary := &graph[i]
			if err := measure(tx, "messages", "message_id", &summary.MessageIDs, &summary.SourceTokens); err != nil {
				return nil, err
			}
			if err := measure(tx, "summaries", "summary_id", &summary.Sources, &summary.SourceTokens); err != nil {
				return nil, err
			}
		}
		return graph, nil
	})
}

// measure keeps those of ids that table has, and adds their tokens to total.
func measure[T int64 | string](tx conn.Tx, table, key string, ids *[]T, total *int) error {
	wanted := conn.JSONArray(*ids)
	*ids = nil
	var id T
	var size int
	return sqlite.Each(tx, `SELECT value, token_count FROM json_each(?) CROSS JOIN `+table+` ON `+key+` = value`,
		[]any{wanted}, []any{&id, &size}, func() {
			*ids = append(*ids, id)
			*total += size
		})
}

// EachSummary visits, with their texts, the summaries of one conversation or, with 0, of all.
func (s *Store) EachSummary(ctx context.Context, conversation int64, withArchived bool, visit func(Summary)) error {
	return s.db.Read(ctx, func(tx conn.Tx) error {
		return tables.EachSummary(tx, tables.WithText, `summaries s WHERE conversation_id IN (
			SELECT conversation_id FROM conversations WHERE ?1 IN (0, conversation_id) AND (?2 OR NOT `+tx.Archived()+`))`,
			[]any{conversation, withArchived}, visit)
	})
}

// Rewrite is a new text for a stored summary.
type Rewrite struct {
	Old            Summary
	Content, Model string
	FileIDs        []string
}

// Rewrite replaces the texts of summaries, with their search rows and the counters
// of all above them, in the order given. It returns how many it has stored, and
// ErrChanged if the conversation or a text is no longer as it was read.
func (s *Store) Rewrite(ctx context.Context, snap *Snapshot, rewrites []Rewrite) (stored int, err error) {
	rows, err := s.beforeRewrite(ctx, snap.Conversation, rewrites)
	if err != nil {
		return 0, err
	}
	const rewritesPerTx = 4
	for batch := range slices.Chunk(rewrites, rewritesPerTx) {
		err := s.db.Write(ctx, func(tx conn.Tx) error {
			err := tables.ConfirmPresence(tx, snap.ID, snap.Presence)
			for i := 0; err == nil && i < len(batch); i++ {
				err = rewrite(tx, batch[i], rows)
			}
			return err
		})
		if err != nil {
			return stored, err
		}
		stored += len(batch)
	}
	return stored, nil
}

// beforeRewrite records the summaries that rewrites will change, and returns their search rows.
func (s *Store) beforeRewrite(ctx context.Context, c Conversation, rewrites []Rewrite) (guarded.SearchRows, error) {
	ids := make([]string, len(rewrites))
	for i, r := range rewrites {
		ids[i] = r.Old.ID
	}
	var affected []string
	rows, err := conn.Get(ctx, s.db.Reader, func(tx conn.Tx) (_ guarded.SearchRows, err error) {
		affected, err = guarded.WithAllAbove(tx, ids...)
		if err != nil {
			return nil, err
		}
		return s.db.FindSearchRows(tx, affected)
	})
	if err != nil {
		return nil, err
	}
	return rows, s.db.Record(ctx, c, func(tx conn.Tx, edit *Edit) (err error) {
		for _, r := range rewrites {
			edit.Texts[r.Old.ID] = Digest(r.Content)
		}
		edit.Summaries, err = guarded.SaveSummaries(tx, affected, rows)
		return err
	})
}

func rewrite(tx conn.Tx, r Rewrite, rows guarded.SearchRows) error {
	id := r.Old.ID
	old, err := tables.ReadSummary(tx, id)
	if err != nil {
		return err
	}
	if old.Content != r.Old.Content {
		return ErrChanged
	}
	var files FileIDs
	files.Scan(old.FileIDs + conn.JSONArray(r.FileIDs))
	err = tx.Update("summaries", []conn.Field{
		conn.Set("content", r.Content), conn.Set("token_count", tokens.Estimate(r.Content)),
		conn.Set("model", r.Model), conn.Set("file_ids", conn.JSONArray(files.List())),
	}, "summary_id = ?", id)
	if err != nil {
		return err
	}
	if err := rows.Remove(tx, id); err != nil {
		return err
	}
	if err := guarded.Index(tx, id); err != nil {
		return err
	}
	return guarded.Recount(tx, id)
}
