package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lcmd/internal/sqlite"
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

// PlanUndo reads how to take back edits, which are all that one run made to a conversation.
func (s *Store) PlanUndo(ctx context.Context, conversation int64, edits []Edit) (u *Undo, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		g, err := readGraph(tx, conversation)
		if err != nil {
			return err
		}
		u = &Undo{conversation: conversation, ItemsNow: len(g.context), ItemsAfter: len(g.context), added: map[string]bool{}, earlier: map[Ref]row{}}
		p := undoPlanner{Undo: u, tx: tx, schema: s.schema, graph: g, saved: map[string]savedSummary{}, texts: map[string][]string{}}
		for _, edit := range edits {
			if err := p.include(edit); err != nil {
				return err
			}
		}
		if err := p.planSummaries(); err != nil {
			return err
		}
		return p.planContext()
	})
	return u, err
}

type undoPlanner struct {
	*Undo
	tx     *sql.Tx
	schema schema
	graph  *graph

	saved map[string]savedSummary
	// texts are the digests of what each summary has said during the run.
	texts         map[string][]string
	first, mended []row
}

// include adds an edit. Where several saved the same thing, the first has it as it was before the run.
func (p *undoPlanner) include(edit Edit) error {
	for _, id := range edit.Added {
		p.added[id] = p.graph.byID[id] != nil
	}
	for id, text := range edit.Texts {
		p.texts[id] = append(p.texts[id], text)
	}
	for _, summary := range edit.Summaries {
		v := p.graph.byID[summary.Key]
		if _, seen := p.saved[summary.Key]; !seen && v != nil && !p.added[v.id] {
			p.saved[v.id], p.texts[v.id] = summary, append(p.texts[v.id], digest(string(summary.Values["content"])))
		}
	}
	p.rows = append(p.rows, edit.Rows...)
	if edit.Context == nil {
		return nil
	}
	var rows []row
	if err := json.Unmarshal(edit.Context, &rows); err != nil {
		return err
	}
	if p.first == nil {
		p.first, p.mended = rows, edit.Mended
	}
	for _, r := range rows {
		if _, seen := p.earlier[r.Ref]; !seen {
			p.earlier[r.Ref] = r
		}
	}
	return nil
}

// planSummaries finds the summaries to restore, and refuses if others depend on the run's.
func (p *undoPlanner) planSummaries() (err error) {
	ids := slices.Sorted(maps.Keys(p.texts))
	if p.search, err = p.schema.findSearchRows(p.tx, ids); err != nil {
		return err
	}
	for _, id := range ids {
		v := p.graph.byID[id]
		if v == nil {
			continue
		}
		current, err := p.schema.saveSummaries(p.tx, []string{id}, p.search)
		if err != nil {
			return err
		}
		if !slices.Contains(p.texts[id], digest(string(current[0].Values["content"]))) {
			return fmt.Errorf("%w: %s has been rewritten", ErrBuiltOn, id)
		}
		saved, isSaved := p.saved[id]
		if isSaved && saved.equals(current[0]) {
			continue
		}
		for _, consumer := range v.consumers {
			// Mending a summary's counters or search rows changes nothing that another was written from.
			if p.texts[consumer.id] == nil && (!isSaved || len(p.texts[id]) > 1) {
				return fmt.Errorf("%w: %s has been condensed into %s", ErrBuiltOn, id, consumer.id)
			}
		}
		if isSaved {
			p.summaries = append(p.summaries, saved)
		} else if err := p.checkUnused(id); err != nil {
			return err
		}
	}
	// Sources get their old text first, so that an undo cut short leaves their damage to be found.
	slices.SortStableFunc(p.summaries, func(a, b savedSummary) int { return cmp.Compare(p.graph.byID[a.Key].depth, p.graph.byID[b.Key].depth) })
	p.Restores = len(p.summaries)
	return nil
}

func (a savedSummary) equals(b savedSummary) bool {
	sameTexts := func(x, y [][]byte) bool { return slices.EqualFunc(x, y, slices.Equal) }
	return maps.EqualFunc(a.Values, b.Values, slices.Equal) && maps.EqualFunc(a.Search, b.Search, sameTexts)
}

// checkUnused refuses a summary that the gateway's other tables refer to.
func (p *undoPlanner) checkUnused(id string) error {
	for _, use := range []struct{ table, rows, what string }{
		{"pending_summary_node_children", "WHERE child_summary_id = ?", "a summary that the gateway has prepared"},
		{"focus_brief_sources", "WHERE summary_id = ?", "a focus brief"},
	} {
		if !p.schema.hasTable(use.table) {
			continue
		}
		uses, err := sqlite.Column[int](p.tx, "SELECT 1 FROM "+use.table+" "+use.rows+" LIMIT 1", id)
		if uses != nil {
			err = fmt.Errorf("%w: %s is a source of %s", ErrBuiltOn, id, use.what)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *undoPlanner) planContext() error {
	if p.mended != nil {
		return p.planUnmending()
	}
	g := p.graph
	var after []row
	placed := map[*vertex]bool{}
	for _, r := range g.context {
		g.walk(r.Ref, placed, func(ref Ref) bool {
			if p.added[ref.SummaryID] {
				p.removals = append(p.removals, g.byID[ref.SummaryID])
			} else {
				after = append(after, row{Ref: ref})
			}
			return p.added[ref.SummaryID]
		})
	}
	reached, _, twice := g.reached()
	isCleared, err := p.isCleared(reached)
	switch {
	case err != nil:
		return err
	case p.removals != nil && twice != nil:
		return fmt.Errorf("%w: it leads to %s twice; run `lcmd doctor --fix`", ErrDamaged, twice[0])
	case p.removals != nil && isCleared:
		return fmt.Errorf("%w: its context has been cleared, and the sources of %s would come back into it", ErrBuiltOn, p.removals[0].id)
	}
	// /new may have removed the run's summaries from the context. Their sources then stay out of it too.
	var unplaced []*vertex
	for _, v := range slices.Backward(g.nodes) {
		if p.added[v.id] && !placed[v] {
			unplaced = append(unplaced, v)
		}
	}
	p.removals = append(unplaced, p.removals...)
	p.Removes, p.ItemsAfter, p.keepsOrdinals = len(p.removals), len(after), startsWith(after, p.first)
	return nil
}

// isCleared reports whether the context has lost a message that it led to before the run, or one that came later.
func (p *undoPlanner) isCleared(reached []bool) (bool, error) {
	g, newest := p.graph, -1
	for _, r := range p.first {
		for _, at := range g.under(r.Ref) {
			if newest = max(newest, at); !reached[at] {
				return true, nil
			}
		}
	}
	isLog, err := g.logs(p.tx)
	if err != nil || newest < 0 {
		return false, err
	}
	// An importer may leave the newest messages unlisted, but only ever after a raw item.
	end := len(reached)
	if n := len(g.context); n > 0 && g.context[n-1].IsMessage() {
		end = g.position[g.context[n-1].MessageID]
	}
	for at := newest + 1; at < end; at++ {
		if !reached[at] && !isLog[at] {
			return true, nil
		}
	}
	return false, nil
}

// planUnmending puts back the context that the doctor found, followed by what has been appended.
func (p *undoPlanner) planUnmending() error {
	g := p.graph
	isPrefix := func(rows []row) bool {
		return startsWith(g.context, rows) && (len(rows) == 0 || g.context[len(rows)-1].ordinal == rows[len(rows)-1].ordinal)
	}
	if !isPrefix(p.mended) {
		if isPrefix(p.first) {
			return nil
		}
		return fmt.Errorf("%w: its context is no longer the one that the doctor made", ErrBuiltOn)
	}
	if len(g.existing(p.first)) < len(p.first) {
		return fmt.Errorf("%w: a summary or message of the earlier context has been deleted", ErrBuiltOn)
	}
	want, next := slices.Concat(p.first, g.context[len(p.mended):]), 0
	if len(p.first) > 0 {
		next = p.first[len(p.first)-1].ordinal + 1
	}
	if renumber(want[len(p.first):], next); !slices.Equal(want, g.context) {
		p.was, p.want, p.ItemsAfter = append([]row{}, g.context...), want, len(want)
	}
	return nil
}

// Undo carries out a plan, if no other program has been at the conversation since
// seen was read. Each transaction leaves a valid context, from which a new plan goes on.
func (s *Store) Undo(ctx context.Context, seen Presence, u *Undo) error {
	e := editing{s, Snapshot{Conversation: Conversation{ID: u.conversation}, Presence: seen}}
	if u.was != nil {
		if err := e.step(ctx, func(tx *sql.Tx) error { return swapContext(tx, u.conversation, u.was, u.want) }); err != nil {
			return err
		}
	}
	from := wholeContext
	for i, v := range u.removals {
		next := from
		err := e.step(ctx, func(tx *sql.Tx) (err error) {
			if i == 0 {
				err = u.restoreRecords(tx, s.schema)
			}
			if err == nil {
				next, err = u.remove(tx, v, from)
			}
			return err
		})
		if from = next; err != nil {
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

// remove deletes a summary and, if it is in the context from the given ordinal on, puts its
// sources in its place. It returns the ordinal before which the context is now final.
func (u *Undo) remove(tx *sql.Tx, v *vertex, from int) (int, error) {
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
	if err := u.search.remove(tx, v.id); err != nil {
		return from, err
	}
	// Its lineage follows by cascade, and the foreign keys refuse if anything has come to use it.
	_, err = tx.Exec(`DELETE FROM summaries WHERE summary_id = ?`, v.id)
	return from, err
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
