package repair

import (
	"context"
	"errors"
	"slices"

	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// ErrBuiltOn means that a run's work cannot be taken back without losing later work.
var ErrBuiltOn = errors.New("it has moved on since")

// Undo is the plan for taking back a run's work on one conversation.
type Undo struct {
	// Removes counts the summaries that go, and Restores those that get their old text or counters back.
	Removes, Restores int
	// ItemsNow and ItemsAfter are the lengths of the context.
	ItemsNow, ItemsAfter int

	conversation int64
	// removals lists each summary before its sources, and those in the context oldest first.
	removals []*vertex
	// added has their ids.
	added map[string]bool
	// earlier holds the context rows as they were. Their ordinals come back only if all of them do.
	earlier       map[store.Ref]tables.Row
	keepsOrdinals bool
	// was and want are set if the doctor's context is to be replaced.
	was, want []tables.Row
	summaries []guarded.SavedSummary
	rows      []guarded.SavedRow
	search    guarded.SearchRows
}

// IsEmpty reports whether none of the work took effect, or all of it is gone.
func (u *Undo) IsEmpty() bool { return u.Removes+u.Restores == 0 && u.was == nil }

// Undo carries out a plan, if no other program has been at the conversation since
// seen was read. Each transaction leaves a valid context, from which a new plan goes on.
func (d *DB) Undo(ctx context.Context, seen store.Presence, u *Undo) error {
	e := editor{db: d.db, conversation: u.conversation, seen: seen}
	if u.was != nil {
		if err := e.step(ctx, func(tx conn.Tx) error { return swapContext(tx, u.conversation, u.was, u.want) }); err != nil {
			return err
		}
	}
	if u.removals != nil {
		if err := d.removeSummaries(ctx, &e, u); err != nil {
			return err
		}
	}
	toRestore := map[string]bool{}
	for _, summary := range u.summaries {
		toRestore[summary.Key] = true
	}
	for _, summary := range u.summaries {
		delete(toRestore, summary.Key)
		err := e.step(ctx, func(tx conn.Tx) error {
			return errors.Join(u.restoreSummary(tx, summary), recountAbove(tx, summary.Key, toRestore))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// recountAbove keeps right the counters of the summaries that wait for their own turn, in case that never comes.
func recountAbove(tx conn.Tx, id string, toRestore map[string]bool) error {
	above, err := guarded.WithAllAbove(tx, id)
	if err != nil {
		return err
	}
	return guarded.RecountEach(tx, slices.DeleteFunc(above, func(id string) bool { return !toRestore[id] }))
}

func (d *DB) removeSummaries(ctx context.Context, e *editor, u *Undo) error {
	return d.withoutKeyChecks(ctx, "summaries", func(references []reference) error { return u.removeAll(ctx, e, references) })
}

func (u *Undo) removeAll(ctx context.Context, e *editor, references []reference) error {
	from := tables.WholeContext
	for i, v := range u.removals {
		next := from
		err := e.step(ctx, func(tx conn.Tx) (err error) {
			if i == 0 {
				err = u.restoreRecords(tx)
			}
			if err == nil {
				next, err = u.unfold(tx, v, from)
			}
			if err == nil {
				err = u.search.Remove(tx, v.ID)
			}
			if err != nil {
				return err
			}
			return deleteSummary(tx, references, u.conversation, v.ID)
		})
		if err != nil {
			return err
		}
		from = next
	}
	return nil
}

// restoreRecords puts back the gateway's debt and prepared summaries, unless it has touched them since.
// A commit stamps them with the time of its summaries.
func (u *Undo) restoreRecords(tx conn.Tx) error {
	ids := make([]string, len(u.removals))
	for i, v := range u.removals {
		ids[i] = v.ID
	}
	const isAsWeLeftIt = `updated_at IN (SELECT created_at FROM summaries WHERE summary_id IN (SELECT value FROM json_each(?)))`
	for _, r := range slices.Backward(u.rows) {
		err := guarded.Restore(tx, r, isAsWeLeftIt, conn.JSONArray(ids))
		if err != nil {
			return err
		}
	}
	return nil
}

// unfold puts a summary's sources in its place, if it is in the context from the given
// ordinal on. It returns the ordinal before which the context is now final.
func (u *Undo) unfold(tx conn.Tx, v *vertex, from int) (int, error) {
	was, err := tables.ReadRows(tx, u.conversation, from)
	if err != nil {
		return from, err
	}
	if at := slices.IndexFunc(was, func(r tables.Row) bool { return r.SummaryID == v.ID }); at >= 0 {
		var sources []tables.Row
		for _, ref := range v.refs() {
			sources = append(sources, tables.Row{Ref: ref, Ordinal: was[at].Ordinal, CreatedAt: u.earlier[ref].CreatedAt})
		}
		// No row moves less than the one before it. Closing a gap would widen a range that the gateway has picked.
		want := slices.Concat(was[:at], sources, was[at+1:])
		shift := 0
		isFinal := u.keepsOrdinals
		for i := range want {
			if at < i && i < at+len(sources) {
				shift++
			}
			// Old gaps come back only before the first summary that is left to expand.
			isFinal = isFinal && !u.added[want[i].SummaryID]
			if isFinal {
				shift = max(shift, u.earlier[want[i].Ref].Ordinal-want[i].Ordinal)
			}
			want[i].Ordinal += shift
		}
		if err := replaceRows(tx, u.conversation, was, want); err != nil {
			return from, err
		}
		if at > 0 {
			from = want[at-1].Ordinal + 1
		}
	}
	return from, nil
}

func (u *Undo) restoreSummary(tx conn.Tx, summary guarded.SavedSummary) error {
	if err := errors.Join(guarded.Restore(tx, summary.SavedRow, "1"), u.search.Remove(tx, summary.Key)); err != nil {
		return err
	}
	for _, table := range tx.SearchTables() {
		for _, text := range summary.Search[table] {
			_, err := tx.Exec("INSERT INTO "+table+" (summary_id, content) VALUES (?, ?)", summary.Key, string(text))
			if err != nil {
				return err
			}
		}
	}
	return nil
}
