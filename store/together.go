package store

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"lcmd/internal/sqlite"
)

// load is an amount of work for a transaction.
type load struct{ rows, textBytes int }

// One transaction does about this much, which takes tens of milliseconds. A
// usual night's work on a conversation fits into one.
const (
	rowsPerTx      = 2000
	textBytesPerTx = sqlite.IndexBytesPerTx
	// Confirming a conversation and settling its debt take as long as this many rows.
	rowsPerStep = 100
)

func (l load) plus(other load) load { return load{l.rows + other.rows, l.textBytes + other.textBytes} }

func (l load) fillsTx() bool { return l.rows >= rowsPerTx || l.textBytes >= textBytesPerTx }

// step is one conversation's part of a transaction.
type step struct {
	snap *Snapshot
	// edit may be rolled back and called again.
	edit func(*sql.Tx, time.Time) error
	// added are the summaries that edit stores.
	added []string
	// closesGapAmongSummaries makes the guard look harder at condensations.
	closesGapAmongSummaries bool
	// waits says that others are likely to join it soon.
	waits bool
	load
}

// writeSteps is one transaction. It confirms that no other program has been at
// the conversations since their snapshots were taken, guards them, and edits them.
func (s *Store) writeSteps(ctx context.Context, steps ...step) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		var conversations []int64
		var added []string
		for _, st := range steps {
			if err := s.schema.confirmPresence(tx, st.snap); err != nil {
				return err
			}
			conversations, added = append(conversations, st.snap.ID), append(added, st.added...)
			if st.closesGapAmongSummaries {
				conversations = append(conversations, -st.snap.ID)
			}
		}
		now := time.Now()
		if err := updateGuard(tx, now, conversations...); err != nil {
			return err
		}
		for _, st := range steps {
			if err := st.edit(tx, now); err != nil {
				return err
			}
		}
		return s.schema.index(tx, added...)
	})
}

// Each transaction adds a segment to both search indexes, and its change to the guard makes every connection, the
// gateway's too, read the schema again. That is most of what a small step costs, so one waits this long for others.
const companyWait = 200 * time.Millisecond

// party is steps that share a transaction. The first to join writes it.
type party struct {
	steps []step
	load
	closed, written chan struct{}
	err             error
}

// gathering holds the party that steps may still join.
type gathering struct {
	sync.Mutex
	open *party
}

func (g *gathering) join(st step) (p *party, isFirst bool) {
	g.Lock()
	defer g.Unlock()
	if g.open != nil && g.open.plus(st.load).fillsTx() {
		g.shut(g.open)
	}
	if isFirst = g.open == nil; isFirst {
		g.open = &party{closed: make(chan struct{}), written: make(chan struct{})}
	}
	p = g.open
	p.steps, p.load = append(p.steps, st), p.plus(st.load)
	// The next step is likely to be of the same size.
	if !st.waits || p.plus(st.load).fillsTx() {
		g.shut(p)
	}
	return p, isFirst
}

// shut needs the lock.
func (g *gathering) shut(p *party) {
	if g.open == p {
		close(p.closed)
		g.open = nil
	}
}

// writeTogether is writeSteps for one step, in a transaction that others may share. Their faults do not concern it.
func (s *Store) writeTogether(ctx context.Context, st step) error {
	p, isFirst := s.gathering.join(st)
	if isFirst {
		select {
		case <-p.closed:
		case <-ctx.Done():
		case <-time.After(companyWait):
		}
		s.gathering.Lock()
		s.gathering.shut(p)
		s.gathering.Unlock()
		p.err = s.writeSteps(ctx, p.steps...)
		close(p.written)
	}
	if <-p.written; p.err != nil && len(p.steps) > 1 && !Unusable(p.err) {
		return s.writeSteps(ctx, st)
	}
	return p.err
}
