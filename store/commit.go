package store

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// Change is a night's work on one conversation.
type Change struct {
	// Summaries lists the leaves in context order, and then each condensed
	// summary after its sources.
	Summaries []NewSummary
	// ThresholdTokens is the context size up to which the gateway owes no work.
	ThresholdTokens int
	// TailItems is the number of context items that the fresh tail covers.
	TailItems int
	// LeavesOldestRaw says that the oldest chunk has no leaf here, and that there are only leaves. Gaps before them then stay.
	LeavesOldestRaw bool
	// OthersFollow says that other conversations are under way, so that it may pay to wait a moment and share a transaction.
	OthersFollow bool
}

// Committed is what a Commit has stored.
type Committed struct {
	Leaves, Condensed int
	// Tokens is the size of the snapshot's items afterwards.
	Tokens int
}

// Commit stores a change if the conversation is still as snap saw it, and
// returns ErrChanged otherwise. A large change takes several transactions, each
// of which leaves a valid context; the result counts them even after an error.
// It uses up the items of snap, which may be too many to copy.
func (s *Store) Commit(ctx context.Context, snap *Snapshot, change Change) (Committed, error) {
	listed := len(snap.Items) - snap.Unlisted
	c := commit{Store: s, snap: snap, change: change, items: snap.Items[:listed:listed], start: snap.start()}
	done := Committed{Tokens: snap.Tokens()}
	err := s.journal(ctx, snap.Conversation, func(tx *sql.Tx, edit *Edit) error {
		return s.schema.beforeCommit(tx, edit, snap, change.Summaries)
	})
	if err != nil {
		return done, err
	}
	for unlisted := range slices.Chunk(snap.Items[listed:], rowsPerTx) {
		if err := c.list(ctx, unlisted); err != nil {
			return done, err
		}
	}
	all := batches(change.Summaries)
	for i, batch := range all {
		// Closing gaps widens the range that a waiting gateway has picked, and the guard is sure to see
		// that only if its sources are gone. It picks the oldest messages, so gaps close with the oldest leaf.
		isLast := i == len(all)-1
		reachesOldest := isLast || !all[i+1][0].IsLeaf()
		c.closesGaps = reachesOldest && !snap.IsPartial && !change.LeavesOldestRaw
		if err := c.store(ctx, batch, isLast); err != nil {
			return done, err
		}
		done.Tokens = sumTokens(c.items)
		for _, summary := range batch {
			if summary.IsLeaf() {
				done.Leaves++
			} else {
				done.Condensed++
			}
		}
	}
	return done, nil
}

// HasGaps reports whether the ordinals are other than 0..n-1, as /new and the
// pruning of heartbeats leave them. Those of a partial snapshot are left for a whole one.
func (snap *Snapshot) HasGaps() bool { return !snap.IsPartial && hasGaps(snap.Items) }

func hasGaps(items []Item) bool {
	n := len(items)
	return n > 0 && (items[0].Ordinal != 0 || items[n-1].Ordinal != n-1)
}

// batches orders summaries for writing and groups them into transactions.
// Leaves go newest first, which keeps each renumbering small.
func batches(summaries []NewSummary) [][]NewSummary {
	summaries = slices.Clone(summaries)
	leaves := summaries
	if i := slices.IndexFunc(summaries, func(n NewSummary) bool { return !n.IsLeaf() }); i >= 0 {
		leaves = summaries[:i]
	}
	slices.Reverse(leaves)

	var all [][]NewSummary
	var size load
	for _, summary := range summaries {
		if all == nil || size.fillsTx() {
			all, size = append(all, nil), load{}
		}
		all[len(all)-1] = append(all[len(all)-1], summary)
		size = size.plus(load{len(summary.Sources), len(summary.Content)})
	}
	return all
}

// commit is a Commit under way. items is the context as it must now be stored.
type commit struct {
	*Store
	snap   *Snapshot
	change Change
	items  []Item
	// start is the ordinal before which the context is none of its business.
	start int
	// closesGaps is set once the gaps before the items that a step replaces may close.
	closesGaps bool
}

// firstAffected returns the index of the first item that summaries replace or renumber.
func (c *commit) firstAffected(summaries []NewSummary) int {
	if c.closesGaps && hasGaps(c.items) {
		return 0
	}
	starts := map[Ref]bool{}
	for _, n := range summaries {
		starts[n.Sources[0]] = true
	}
	for _, n := range summaries {
		delete(starts, Ref{SummaryID: n.ID})
	}
	first := len(c.items)
	for first > 0 && len(starts) > 0 {
		first--
		delete(starts, c.items[first].Ref)
	}
	return first
}

// list gives context rows to the messages that follow the context.
func (c *commit) list(ctx context.Context, unlisted []Item) error {
	from := max(len(c.items)-1, 0)
	return c.editFrom(ctx, from, step{load: load{rows: rowsPerTx}}, func(tx *sql.Tx, _ time.Time) ([]Item, error) {
		return slices.Concat(c.items[from:], unlisted), listMessages(tx, c.snap.ID, unlisted)
	})
}

// store writes one batch. Only the last is likely to leave room for others in its transaction.
func (c *commit) store(ctx context.Context, batch []NewSummary, isLast bool) error {
	from := c.firstAffected(batch)
	st := step{load: load{rows: rowsPerStep + len(c.items) - from}, waits: isLast && c.change.OthersFollow}
	for i := from + 1; i < len(c.items) && !st.closesGapAmongSummaries; i++ {
		before, item := &c.items[i-1], &c.items[i]
		st.closesGapAmongSummaries = !before.IsMessage() && !item.IsMessage() && item.Ordinal > before.Ordinal+1
	}
	for _, summary := range batch {
		st.added, st.textBytes = append(st.added, summary.ID), st.textBytes+len(summary.Content)
	}
	return c.editFrom(ctx, from, st, func(tx *sql.Tx, now time.Time) ([]Item, error) { return c.swap(tx, from, batch, now) })
}

// editFrom writes st as the step that confirms the context and edits it. The edit
// returns what is to stand from index from on; its cost does not depend on the rest.
func (c *commit) editFrom(ctx context.Context, from int, st step, edit func(*sql.Tx, time.Time) ([]Item, error)) error {
	var edited []Item
	st.snap = c.snap
	st.edit = func(tx *sql.Tx, now time.Time) (err error) {
		if err = confirmContext(tx, c.snap.ID, c.start, c.items, from); err == nil {
			edited, err = edit(tx, now)
		}
		return err
	}
	err := c.writeTogether(ctx, st)
	if err == nil {
		c.items = append(c.items[:from], edited...)
	}
	return err
}

// swap stores summaries in place of their sources.
func (c *commit) swap(tx *sql.Tx, from int, summaries []NewSummary, now time.Time) ([]Item, error) {
	id, items := c.snap.ID, slices.Clone(c.items[from:])
	first := items[0].Ordinal
	if c.closesGaps {
		first = from
	}
	for _, summary := range summaries {
		at, err := locate(items, summary.Sources)
		if err != nil {
			return nil, err
		}
		sources := items[at : at+len(summary.Sources)]
		item, err := c.schema.insertSummary(tx, id, summary, sources, now)
		if err != nil {
			return nil, err
		}
		if err := removeRows(tx, id, sources); err != nil {
			return nil, err
		}
		item.Ordinal = unplaced
		items = slices.Replace(items, at, at+len(sources), item)
	}
	if err := placeRows(tx, id, items, first, now); err != nil {
		return nil, err
	}
	if err := c.schema.retireBatches(tx, id, now); err != nil {
		return nil, err
	}
	if c.snap.IsPartial {
		return items, nil // the debt stands until the oldest messages are reached
	}
	size := sumTokens(c.items[:from]) + sumTokens(items)
	backlog := rawTokens(c.items[:from]) + rawTokens(items[:len(items)-c.change.TailItems])
	return items, c.schema.settleDebt(tx, id, size, backlog, size <= c.change.ThresholdTokens, now)
}

func rawTokens(items []Item) (total int) {
	for i := range items {
		if items[i].IsMessage() {
			total += items[i].Tokens
		}
	}
	return total
}
