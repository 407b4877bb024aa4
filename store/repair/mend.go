package repair

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// Mend puts right the mendable findings of an audit, if no other program has been at the conversation since seen was read.
func (d *DB) Mend(ctx context.Context, seen store.Presence, a *Audit) error {
	ids := slices.AppendSeq(slices.Clone(a.unindexed), maps.Keys(a.columns))
	slices.Sort(ids)
	ids = slices.Compact(ids)
	search, err := conn.Get(ctx, d.db.Reader, func(tx conn.Tx) (guarded.SearchRows, error) { return d.db.FindSearchRows(tx, ids) })
	if err != nil {
		return err
	}
	err = d.db.Record(ctx, a.Conversation, func(tx conn.Tx, edit *store.Edit) error { return beforeMending(tx, edit, a, ids, search) })
	if err != nil {
		return err
	}
	e := editor{db: d.db, conversation: a.ID, seen: seen, mayCloseGaps: a.want != nil}
	if a.want != nil {
		if err := e.step(ctx, func(tx conn.Tx) error { return swapContext(tx, a.ID, a.was, a.want) }); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if err := e.step(ctx, func(tx conn.Tx) error { return a.mendSummary(tx, id, search) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *Audit) mendSummary(tx conn.Tx, id string, search guarded.SearchRows) error {
	if err := tx.Update("summaries", a.columns[id], "summary_id = ?", id); err != nil {
		return err
	}
	if !slices.Contains(a.unindexed, id) {
		return nil
	}
	if err := search.Remove(tx, id); err != nil {
		return err
	}
	return guarded.Index(tx, id)
}

func beforeMending(tx conn.Tx, edit *store.Edit, a *Audit, ids []string, search guarded.SearchRows) (err error) {
	edit.Summaries, err = guarded.SaveSummaries(tx, ids, search)
	if err != nil || a.want == nil {
		return err
	}
	g, err := readGraph(tx, a.ID)
	if err != nil {
		return err
	}
	// The foreign keys would not let a row that names nothing come back.
	edit.Mended = a.want
	edit.Context, err = json.Marshal(append([]tables.Row{}, g.existing(a.was)...))
	return err
}
