package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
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
	earlier       map[Ref]row
	keepsOrdinals bool
	// was and want are set if the doctor's context is to be replaced.
	was, want []row
	summaries []savedSummary
	rows      []savedRow
	search    searchRows
}

// IsEmpty reports whether none of the work took effect, or all of it is gone.
func (u *Undo) IsEmpty() bool { return u.Removes+u.Restores == 0 && u.was == nil }

// Undo carries out a plan, if no other program has been at the conversation since
// seen was read. Each transaction leaves a valid context, from which a new plan goes on.
func (s *Store) Undo(ctx context.Context, seen Presence, u *Undo) error {
	e := editing{Store: s, seen: Snapshot{Conversation: Conversation{ID: u.conversation}, Presence: seen}}
	if u.was != nil {
		if err := e.step(ctx, func(tx *sql.Tx) error { return swapContext(tx, u.conversation, u.was, u.want) }); err != nil {
			return err
		}
	}
	if u.removals != nil {
		if err := s.withoutKeyChecks(func(references []reference) error { return u.removeAll(ctx, &e, references) }); err != nil {
			return err
		}
	}
	for _, summary := range u.summaries {
		if err := e.step(ctx, func(tx *sql.Tx) error { return u.restoreSummary(tx, s.schema, summary) }); err != nil {
			return err
		}
	}
	return nil
}

func (u *Undo) removeAll(ctx context.Context, e *editing, references []reference) error {
	from := wholeContext
	for i, v := range u.removals {
		next := from
		err := e.step(ctx, func(tx *sql.Tx) (err error) {
			if i == 0 {
				err = u.restoreRecords(tx, e.schema)
			}
			if err == nil {
				next, err = u.unfold(tx, v, from)
			}
			if err == nil {
				err = u.search.remove(tx, v.id)
			}
			if err != nil {
				return err
			}
			return deleteSummary(tx, references, u.conversation, v.id)
		})
		if from = next; err != nil {
			return err
		}
	}
	return nil
}

// swapContext replaces a whole context, or returns ErrChanged if that is no longer was.
func swapContext(tx *sql.Tx, conversation int64, was, want []row) error {
	current, err := readRows(tx, conversation, wholeContext)
	if err != nil {
		return err
	}
	if !slices.Equal(current, was) {
		return ErrChanged
	}
	return replaceRows(tx, conversation, was, want)
}

// restoreRecords puts back the gateway's debt and prepared summaries, unless it has touched them since.
// A commit stamps them with the time of its summaries.
func (u *Undo) restoreRecords(tx *sql.Tx, sc schema) error {
	ids := make([]string, len(u.removals))
	for i, v := range u.removals {
		ids[i] = v.id
	}
	for _, r := range slices.Backward(u.rows) {
		err := sc.restore(tx, r, `updated_at IN (SELECT created_at FROM summaries WHERE summary_id IN (SELECT value FROM json_each(?)))`, jsonArray(ids))
		if err != nil {
			return err
		}
	}
	return nil
}

// unfold puts a summary's sources in its place, if it is in the context from the given
// ordinal on. It returns the ordinal before which the context is now final.
func (u *Undo) unfold(tx *sql.Tx, v *vertex, from int) (int, error) {
	was, err := readRows(tx, u.conversation, from)
	if err != nil {
		return from, err
	}
	if at := slices.IndexFunc(was, func(r row) bool { return r.SummaryID == v.id }); at >= 0 {
		var sources []row
		for _, ref := range v.refs() {
			sources = append(sources, row{Ref: ref, ordinal: was[at].ordinal, createdAt: u.earlier[ref].createdAt})
		}
		// No row moves less than the one before it. Closing a gap would widen a range that the gateway has picked.
		want, shift, isFinal := slices.Concat(was[:at], sources, was[at+1:]), 0, u.keepsOrdinals
		for i := range want {
			if at < i && i < at+len(sources) {
				shift++
			}
			// Old gaps come back only before the first summary that is left to expand.
			if isFinal = isFinal && !u.added[want[i].SummaryID]; isFinal {
				shift = max(shift, u.earlier[want[i].Ref].ordinal-want[i].ordinal)
			}
			want[i].ordinal += shift
		}
		if err := replaceRows(tx, u.conversation, was, want); err != nil {
			return from, err
		}
		if at > 0 {
			from = want[at-1].ordinal + 1
		}
	}
	return from, nil
}

func (u *Undo) restoreSummary(tx *sql.Tx, sc schema, summary savedSummary) error {
	if err := errors.Join(sc.restore(tx, summary.savedRow, "1"), u.search.remove(tx, summary.Key)); err != nil {
		return err
	}
	for _, table := range sc.searchTables() {
		for _, text := range summary.Search[table] {
			if err := indexIn(tx, table, summary.Key, string(text)); err != nil {
				return err
			}
		}
	}
	return nil
}
