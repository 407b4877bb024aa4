package history

import (
	"context"

	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Tree is the summaries that a context leads to. Each stands in it once, whatever the lineage says.
type Tree struct {
	// Roots are the summaries in the context, and Raw counts the messages beside them.
	Roots []string
	Raw   int
	// Summaries has the roots and all below them, by id.
	Summaries map[string]store.Summary
}

// Tree reads the tree of a conversation.
func (h *Reader) Tree(ctx context.Context, conversation int64) (Tree, error) {
	return conn.Get(ctx, h.db, func(tx conn.Tx) (Tree, error) {
		rows, err := tables.ReadRows(tx, conversation, tables.WholeContext)
		if err != nil {
			return Tree{}, err
		}
		graph, err := tables.ReadGraph(tx, conversation, tables.WithText)
		unplaced := map[string]store.Summary{}
		for _, s := range graph {
			unplaced[s.ID] = s
		}
		t := Tree{Summaries: map[string]store.Summary{}}
		for _, r := range rows {
			if r.IsMessage() {
				t.Raw++
			} else {
				t.Roots = append(t.Roots, r.SummaryID)
			}
		}
		t.Roots = t.place(t.Roots, unplaced)
		return t, err
	})
}

// place moves summaries and all below them from unplaced into the tree, and returns those of ids that were still there.
func (t Tree) place(ids []string, unplaced map[string]store.Summary) (placed []string) {
	for _, id := range ids {
		s, isThere := unplaced[id]
		if !isThere {
			continue
		}
		delete(unplaced, id)
		s.Sources = t.place(s.Sources, unplaced)
		t.Summaries[id] = s
		placed = append(placed, id)
	}
	return placed
}

// MessagesUnder counts all the messages that a summary leads to.
func (t Tree) MessagesUnder(id string) int {
	count := t.Summaries[id].Messages
	for _, source := range t.Summaries[id].Sources {
		count += t.MessagesUnder(source)
	}
	return count
}
