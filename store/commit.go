package store

import (
	"context"
	"slices"
	"time"

	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// Confirming a conversation and settling its debt take as long as writing this many rows.
const rowsPerStep = 100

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
	c := commit{db: s.db, snap: snap, change: change, items: snap.Items[:listed:listed], start: snap.start()}
	done := Committed{Tokens: snap.Tokens()}
	err := s.db.Record(ctx, snap.Conversation, func(tx conn.Tx, edit *Edit) error {
		return beforeCommit(tx, edit, snap, change.Summaries)
	})
	if err != nil {
		return done, err
	}
	for unlisted := range slices.Chunk(snap.Items[listed:], guarded.RowsPerTx) {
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
	var load guarded.Load
	for _, summary := range summaries {
		if all == nil || load.FillsTx() {
			all = append(all, nil)
			load = guarded.Load{}
		}
		all[len(all)-1] = append(all[len(all)-1], summary)
		load = load.Plus(guarded.Load{Rows: len(summary.Sources), TextBytes: len(summary.Content)})
	}
	return all
}

// commit is a Commit under way. items is the context as it must now be stored.
type commit struct {
	db     *guarded.DB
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
	step := guarded.Step{Load: guarded.Load{Rows: guarded.RowsPerTx}}
	return c.editFrom(ctx, from, step, func(tx conn.Tx, _ time.Time) ([]Item, error) {
		return slices.Concat(c.items[from:], unlisted), guarded.ListMessages(tx, c.snap.ID, unlisted)
	})
}

// store writes one batch. Only the last is likely to leave room for others in its transaction.
func (c *commit) store(ctx context.Context, batch []NewSummary, isLast bool) error {
	from := c.firstAffected(batch)
	step := guarded.Step{
		ClosesGapAmongSummaries: hasGapAmongSummaries(c.items[from:]),
		Load:                    guarded.Load{Rows: rowsPerStep + len(c.items) - from},
		OthersFollow:            isLast && c.change.OthersFollow,
	}
	for _, summary := range batch {
		step.Added = append(step.Added, summary.ID)
		step.Load.TextBytes += len(summary.Content)
	}
	return c.editFrom(ctx, from, step, func(tx conn.Tx, now time.Time) ([]Item, error) { return c.swap(tx, from, batch, now) })
}

func hasGapAmongSummaries(items []Item) bool {
	for i := 1; i < len(items); i++ {
		before, item := &items[i-1], &items[i]
		if !before.IsMessage() && !item.IsMessage() && item.Ordinal > before.Ordinal+1 {
			return true
		}
	}
	return false
}

// editFrom completes and applies a step that confirms the context and edits it. The edit
// returns what is to stand from index from on; its cost does not depend on the rest.
func (c *commit) editFrom(ctx context.Context, from int, step guarded.Step, edit func(conn.Tx, time.Time) ([]Item, error)) error {
	var edited []Item
	step.Conversation = c.snap.ID
	step.Seen = c.snap.Presence
	step.Edit = func(tx conn.Tx, now time.Time) (err error) {
		if err := confirmContext(tx, c.snap.ID, c.start, c.items, from); err != nil {
			return err
		}
		edited, err = edit(tx, now)
		return err
	}
	if err := c.db.ApplyTogether(ctx, step); err != nil {
		return err
	}
	c.items = append(c.items[:from], edited...)
	return nil
}

// swap stores summaries in place of their sources.
func (c *commit) swap(tx conn.Tx, from int, summaries []NewSummary, now time.Time) ([]Item, error) {
	id := c.snap.ID
	items := slices.Clone(c.items[from:])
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
		var item Item
		if summary.IsLeaf() {
			item, err = insertLeaf(tx, id, summary, sources, now)
		} else {
			item, err = insertCondensed(tx, id, summary, now)
		}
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
	if err := retireBatches(tx, id, now); err != nil {
		return nil, err
	}
	if c.snap.IsPartial {
		return items, nil // the debt stands until the oldest messages are reached
	}
	size := sumTokens(c.items[:from]) + sumTokens(items)
	backlog := rawTokens(c.items[:from]) + rawTokens(items[:len(items)-c.change.TailItems])
	return items, settleDebt(tx, id, size, backlog, size <= c.change.ThresholdTokens, now)
}

func rawTokens(items []Item) (total int) {
	for i := range items {
		if items[i].IsMessage() {
			total += items[i].Tokens
		}
	}
	return total
}

// beforeCommit records what storing new summaries changes.
func beforeCommit(tx conn.Tx, edit *Edit, snap *Snapshot, summaries []NewSummary) error {
	for _, n := range summaries {
		edit.Added = append(edit.Added, n.ID)
		edit.Texts[n.ID] = Digest(n.Content)
	}
	conditions := map[string]string{conn.DebtTable: "conversation_id = ?1", conn.BatchTable: openBatches, conn.NodeTable: openNodes}
	for table, condition := range conditions {
		rows, err := guarded.SaveRows(tx, table, condition, snap.ID)
		if err != nil {
			return err
		}
		edit.Rows = append(edit.Rows, rows...)
	}
	return tx.QueryRow(tables.RowsAsJSON, snap.ID, snap.start()).Scan((*[]byte)(&edit.Context))
}
