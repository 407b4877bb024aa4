package guarded

import (
	"context"
	"sync"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
)

// Load is an amount of work for a transaction.
type Load struct{ Rows, TextBytes int }

// One transaction does about this much, which takes tens of milliseconds. A
// usual night's work on a conversation fits into one.
const (
	RowsPerTx      = 2000
	textBytesPerTx = sqlite.IndexBytesPerTx
)

// Plus adds two loads.
func (l Load) Plus(other Load) Load { return Load{l.Rows + other.Rows, l.TextBytes + other.TextBytes} }

// FillsTx reports whether a transaction should take no more.
func (l Load) FillsTx() bool { return l.Rows >= RowsPerTx || l.TextBytes >= textBytesPerTx }

// Each transaction adds a segment to both search indexes, and its change to the guard makes every connection, the
// gateway's too, read the schema again. That is most of what a small step costs, so one waits this long for others.
const groupWait = 200 * time.Millisecond

// txGroup is steps that share a transaction. The first to join writes it.
type txGroup struct {
	steps           []Step
	load            Load
	closed, written chan struct{}
	err             error
}

// txGroups holds the group that steps may still join.
type txGroups struct {
	mu   sync.Mutex
	open *txGroup
}

func (gs *txGroups) join(step Step) (g *txGroup, isFirst bool) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if gs.open != nil && gs.open.load.Plus(step.Load).FillsTx() {
		gs.closeLocked(gs.open)
	}
	isFirst = gs.open == nil
	if isFirst {
		gs.open = &txGroup{closed: make(chan struct{}), written: make(chan struct{})}
	}
	g = gs.open
	g.steps = append(g.steps, step)
	g.load = g.load.Plus(step.Load)
	// The next step is likely to be of the same size.
	if !step.OthersFollow || g.load.Plus(step.Load).FillsTx() {
		gs.closeLocked(g)
	}
	return g, isFirst
}

func (gs *txGroups) close(g *txGroup) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	gs.closeLocked(g)
}

func (gs *txGroups) closeLocked(g *txGroup) {
	if gs.open == g {
		close(g.closed)
		gs.open = nil
	}
}

// ApplyTogether is Apply for one step, in a transaction that others may share. Their faults do not concern it.
func (db *DB) ApplyTogether(ctx context.Context, step Step) error {
	g, isFirst := db.groups.join(step)
	if isFirst {
		select {
		case <-g.closed:
		case <-ctx.Done():
		case <-time.After(groupWait):
		}
		db.groups.close(g)
		g.err = db.Apply(ctx, g.steps...)
		close(g.written)
	}
	<-g.written
	if g.err != nil && len(g.steps) > 1 && !conn.Unusable(g.err) {
		return db.Apply(ctx, step)
	}
	return g.err
}
