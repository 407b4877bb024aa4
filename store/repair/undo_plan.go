package repair

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// PlanUndo reads how to take back edits, which are all that one run made to a conversation.
func (d *DB) PlanUndo(ctx context.Context, conversation int64, edits []store.Edit) (u *Undo, err error) {
	err = d.db.Read(ctx, func(tx conn.Tx) error {
		g, err := readGraph(tx, conversation)
		if err != nil {
			return err
		}
		u = &Undo{conversation: conversation, ItemsNow: len(g.context), ItemsAfter: len(g.context),
			added: map[string]bool{}, earlier: map[store.Ref]tables.Row{}}
		p := undoPlanner{Undo: u, tx: tx, db: d.db, graph: g, saved: map[string]guarded.SavedSummary{}, texts: map[string][]string{}}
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
	tx    conn.Tx
	db    *guarded.DB
	graph *graph

	saved map[string]guarded.SavedSummary
	// texts are the digests of what each summary has said during the run.
	texts         map[string][]string
	first, mended []tables.Row
}

// include adds an edit. Where several saved the same thing, the first has it as it was before the run.
func (p *undoPlanner) include(edit store.Edit) error {
	for _, id := range edit.Added {
		p.added[id] = p.graph.byID[id] != nil
	}
	for id, text := range edit.Texts {
		p.texts[id] = append(p.texts[id], text)
	}
	for _, summary := range edit.Summaries {
		v := p.graph.byID[summary.Key]
		if _, seen := p.saved[summary.Key]; !seen && v != nil && !p.added[v.ID] {
			p.saved[v.ID] = summary
			p.texts[v.ID] = append(p.texts[v.ID], store.Digest(string(summary.Values["content"])))
		}
	}
	p.rows = append(p.rows, edit.Rows...)
	if edit.Context == nil {
		return nil
	}
	var rows []tables.Row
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
	p.search, err = p.db.FindSearchRows(p.tx, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		v := p.graph.byID[id]
		if v == nil {
			continue
		}
		current, err := guarded.SaveSummaries(p.tx, []string{id}, p.search)
		if err != nil {
			return err
		}
		if !slices.Contains(p.texts[id], store.Digest(string(current[0].Values["content"]))) {
			return fmt.Errorf("%w: %s has been rewritten", ErrBuiltOn, id)
		}
		saved, isSaved := p.saved[id]
		if isSaved && isSame(saved, current[0]) {
			continue
		}
		for _, consumer := range v.consumers {
			// Mending a summary's counters or search rows changes nothing that another was written from.
			if p.texts[consumer.ID] == nil && (!isSaved || len(p.texts[id]) > 1) {
				return fmt.Errorf("%w: %s has been condensed into %s", ErrBuiltOn, id, consumer.ID)
			}
		}
		if isSaved {
			p.summaries = append(p.summaries, saved)
		} else if err := p.checkUnused(id); err != nil {
			return err
		}
	}
	// Sources get their old text first, so that an undo cut short leaves their damage to be found.
	slices.SortStableFunc(p.summaries, func(a, b guarded.SavedSummary) int {
		return cmp.Compare(p.graph.byID[a.Key].Depth, p.graph.byID[b.Key].Depth)
	})
	p.Restores = len(p.summaries)
	return nil
}

func isSame(a, b guarded.SavedSummary) bool {
	sameTexts := func(x, y [][]byte) bool { return slices.EqualFunc(x, y, slices.Equal) }
	return maps.EqualFunc(a.Values, b.Values, slices.Equal) && maps.EqualFunc(a.Search, b.Search, sameTexts)
}

// checkUnused refuses a summary that the gateway's other tables refer to.
func (p *undoPlanner) checkUnused(id string) error {
	for _, use := range []struct{ table, rows, what string }{
		{"pending_summary_node_children", "WHERE child_summary_id = ?", "a summary that the gateway has prepared"},
		{"focus_brief_sources", "WHERE summary_id = ?", "a focus brief"},
	} {
		if !p.tx.HasTable(use.table) {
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
	var after []tables.Row
	placed := map[*vertex]bool{}
	for _, r := range g.context {
		g.walk(r.Ref, placed, func(ref store.Ref) bool {
			if p.added[ref.SummaryID] {
				p.removals = append(p.removals, g.byID[ref.SummaryID])
			} else {
				after = append(after, tables.Row{Ref: ref})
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
		return fmt.Errorf("%w: it leads to %s twice; run `lcmd doctor --fix`", store.ErrDamaged, twice[0])
	case p.removals != nil && isCleared:
		return fmt.Errorf("%w: its context has been cleared, and the sources of %s would come back into it", ErrBuiltOn, p.removals[0].ID)
	}
	// /new may have removed the run's summaries from the context. Their sources then stay out of it too.
	var unplaced []*vertex
	for _, v := range slices.Backward(g.nodes) {
		if p.added[v.ID] && !placed[v] {
			unplaced = append(unplaced, v)
		}
	}
	p.removals = append(unplaced, p.removals...)
	p.Removes = len(p.removals)
	p.ItemsAfter = len(after)
	p.keepsOrdinals = startsWith(after, p.first)
	return nil
}

// isCleared reports whether the context has lost a message that it led to before the run, or one that came later.
func (p *undoPlanner) isCleared(reached []bool) (bool, error) {
	g := p.graph
	newest := -1
	for _, r := range p.first {
		for _, at := range g.under(r.Ref) {
			newest = max(newest, at)
			if !reached[at] {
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
		end = g.position(g.context[n-1].MessageID)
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
	isPrefix := func(rows []tables.Row) bool {
		return startsWith(g.context, rows) && (len(rows) == 0 || g.context[len(rows)-1].Ordinal == rows[len(rows)-1].Ordinal)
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
	want := slices.Concat(p.first, g.context[len(p.mended):])
	next := 0
	if len(p.first) > 0 {
		next = p.first[len(p.first)-1].Ordinal + 1
	}
	renumber(want[len(p.first):], next)
	if !slices.Equal(want, g.context) {
		p.was = append([]tables.Row{}, g.context...)
		p.want = want
		p.ItemsAfter = len(want)
	}
	return nil
}
