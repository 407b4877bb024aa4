package store

import (
	"context"
	"encoding/json"
	"time"

	"lcmd/internal/text/tokens"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// NewSummary is a summary to be stored in place of its sources.
type NewSummary struct {
	ID, Content, Model string
	// Sources are adjacent context items: all messages, or all summaries of
	// one depth. A source summary may be an earlier one of the same Change.
	Sources []Ref
	// SourceDigests holds, for each source summary, the Digest of the text that was condensed.
	SourceDigests []string
	// FileIDs are the externalized files that the sources name.
	FileIDs []string
}

// IsLeaf reports whether the sources are messages.
func (n NewSummary) IsLeaf() bool { return n.Sources[0].IsMessage() }

// Summary returns one summary with its text, or ErrChanged if it has been deleted. Its Period is that of Summary.Dated.
func (s *Store) Summary(ctx context.Context, id string) (Summary, error) {
	summary, err := conn.Get(ctx, s.db.Reader, func(tx conn.Tx) (Summary, error) { return tables.ReadSummary(tx, id) })
	summary.Period = summary.Dated()
	return summary, err
}

// insertLeaf writes a summary of messages and its lineage, and returns the context item that stands for it.
func insertLeaf(tx conn.Tx, conversation int64, n NewSummary, sources []Item, now time.Time) (Item, error) {
	var counters guarded.Counters
	ids := make([]int64, len(sources))
	for i, source := range sources {
		ids[i] = source.MessageID
		counters.Include(source.SaidAt.Time())
		counters.MessageTokens += source.Tokens
	}
	item, err := insertSummary(tx, conversation, n, "leaf", counters, now)
	if err != nil {
		return item, err
	}
	_, err = tx.Exec(`INSERT INTO summary_messages (summary_id, message_id, ordinal) SELECT ?, value, key FROM json_each(?)`,
		n.ID, conn.JSONArray(ids))
	return item, err
}

// insertCondensed is insertLeaf for a summary of summaries. It returns ErrChanged if a source no longer
// says what was condensed: lossless-claw's doctor and TUI rewrite summaries under the same id.
func insertCondensed(tx conn.Tx, conversation int64, n NewSummary, now time.Time) (Item, error) {
	var counters guarded.Counters
	var files FileIDs
	ids := make([]string, len(n.Sources))
	for i, ref := range n.Sources {
		ids[i] = ref.SummaryID
		source, err := tables.ReadSummary(tx, ref.SummaryID)
		if err != nil {
			return Item{}, err
		}
		if Digest(source.Content) != n.SourceDigests[i] {
			return Item{}, ErrChanged
		}
		counters.Absorb(guarded.Counters{
			Period: source.Dated(), Depth: source.Depth,
			Descendants: source.Descendants, DescendantTokens: source.DescendantTokens, MessageTokens: source.MessageTokens,
		}, source.Tokens)
		var listed []string
		_ = json.Unmarshal([]byte(source.FileIDs), &listed) // lossless-claw too reads a malformed list as empty
		for _, id := range listed {
			files.Add(id)
		}
		files.Scan(source.Content)
	}
	n.FileIDs = files.List()
	item, err := insertSummary(tx, conversation, n, "condensed", counters, now)
	if err != nil {
		return item, err
	}
	_, err = tx.Exec(`INSERT INTO summary_parents (summary_id, parent_summary_id, ordinal) SELECT ?, value, key FROM json_each(?)`,
		n.ID, conn.JSONArray(ids))
	return item, err
}

func insertSummary(tx conn.Tx, conversation int64, n NewSummary, kind string, c guarded.Counters, now time.Time) (Item, error) {
	size := tokens.Estimate(n.Content)
	statement, values := tx.Insertion("summaries",
		conn.Set("summary_id", n.ID), conn.Set("conversation_id", conversation), conn.Set("kind", kind), conn.Set("depth", c.Depth),
		conn.Set("content", n.Content), conn.Set("token_count", size),
		conn.Set("model", n.Model), conn.Set("created_at", conn.RowTime(now)),
		conn.Set("earliest_at", nullableEventTime(c.Earliest)), conn.Set("latest_at", nullableEventTime(c.Latest)),
		conn.Set("descendant_count", c.Descendants), conn.Set("descendant_token_count", c.DescendantTokens),
		conn.Set("source_message_token_count", c.MessageTokens), conn.Set("file_ids", conn.JSONArray(n.FileIDs)))
	_, err := tx.Exec(statement, values...)
	return Item{Ref: Ref{SummaryID: n.ID}, Depth: c.Depth, Tokens: size, Weight: size}, err
}

func nullableEventTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return conn.EventTime(t)
}
