// Package repair audits lossless-claw's database, mends what lineage proves, undoes runs and makes backups.
package repair

import (
	"context"
	"time"

	"lcmd/store"
	"lcmd/store/history"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// DB is a database that is open for audits and, unless it is read-only, for mending and undoing.
type DB struct {
	*history.Reader
	db *guarded.DB
}

// Open opens an existing database of lossless-claw 0.4 or later.
func Open(ctx context.Context, path string, opts store.Options) (*DB, error) {
	db, err := conn.Open(ctx, path, opts.ReadOnly, opts.LockWait)
	if err != nil {
		return nil, err
	}
	return &DB{history.On(db.Reader), guarded.New(db, opts.Journal)}, nil
}

// Close releases the database.
func (d *DB) Close() error { return d.db.Close() }

// CheckPages reads the structure of every table and index, so that nothing is written into a corrupt file.
func (d *DB) CheckPages(ctx context.Context) error { return d.db.CheckPages(ctx) }

// RemoveLeftovers deletes the summaries that the guard kept an old gateway from placing, and returns their ids.
func (d *DB) RemoveLeftovers(ctx context.Context, now time.Time) ([]string, error) {
	return d.db.RemoveLeftovers(ctx, now)
}

// Presence reads who has lately been at a conversation, even a damaged one. Its LastWrite
// also counts messages and context items. It returns ErrChanged if the conversation has been deleted.
func (d *DB) Presence(ctx context.Context, conversation int64) (store.Presence, error) {
	return conn.Get(ctx, d.db.Reader, func(tx conn.Tx) (store.Presence, error) {
		p, err := tables.ReadPresence(tx, conversation)
		if err != nil {
			return p, err
		}
		touched, err := tables.LastTouch(tx, conversation, p.LastSeq)
		if touched.After(p.LastWrite) {
			p.LastWrite = touched
		}
		return p, err
	})
}

// editor changes a conversation for undo or the doctor, in several transactions.
type editor struct {
	db           *guarded.DB
	conversation int64
	// seen is the conversation as the last transaction left it.
	seen store.Presence
	// mayCloseGaps is set if it renumbers the whole context.
	mayCloseGaps bool
}

// step is one guarded transaction. These edits may move the gateway's clocks, so it reads those anew.
func (e *editor) step(ctx context.Context, edit func(conn.Tx) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var after store.Presence
	step := guarded.Step{Conversation: e.conversation, Seen: e.seen, ClosesGapAmongSummaries: e.mayCloseGaps}
	step.Edit = func(tx conn.Tx, _ time.Time) (err error) {
		if err := edit(tx); err != nil {
			return err
		}
		after, err = tables.ReadPresence(tx, e.conversation)
		return err
	}
	if err := e.db.Apply(ctx, step); err != nil {
		return err
	}
	e.seen = after
	return nil
}
