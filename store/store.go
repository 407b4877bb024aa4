// Package store compacts conversations in lossless-claw's SQLite database, as a guest.
//
// It never migrates the file and never changes a message. Every write is a
// short immediate transaction that first confirms that the conversation is as
// its snapshot saw it. docs/database.md states the rules.
//
// The other uses of the database have packages of their own, which share this one's types and errors:
// history only reads, repair audits and undoes, and intake appends what is imported.
package store

import (
	"context"
	"time"

	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
)

// Options say how to open a database.
type Options struct {
	// ReadOnly makes every write fail, and accepts a file that we may not write.
	ReadOnly bool
	// LockWait is how long to wait for another program's lock; 0 means 20 seconds.
	LockWait time.Duration
	// Journal, if set, is given an Edit before each change to a conversation. An error stops the change.
	Journal func(database string, c Conversation, edit Edit) error
}

// Store is a database that is open for compaction. It is safe for concurrent use.
type Store struct{ db *guarded.DB }

// Open opens an existing database of lossless-claw 0.4 or later.
func Open(ctx context.Context, path string, opts Options) (*Store, error) {
	db, err := conn.Open(ctx, path, opts.ReadOnly, opts.LockWait)
	if err != nil {
		return nil, err
	}
	return &Store{guarded.New(db, opts.Journal)}, nil
}

// Path returns the real path of the database file.
func (s *Store) Path() string { return s.db.Path() }

// Close releases the database.
func (s *Store) Close() error { return s.db.Close() }

// CheckPages reads the structure of every table and index, so that nothing is written into a corrupt file.
func (s *Store) CheckPages(ctx context.Context) error { return s.db.CheckPages(ctx) }

// RemoveLeftovers deletes the summaries that the guard kept an old gateway from placing, and returns their ids.
func (s *Store) RemoveLeftovers(ctx context.Context, now time.Time) ([]string, error) {
	return s.db.RemoveLeftovers(ctx, now)
}

// DropExpiredGuards takes conversations whose hour is over out of the guard. With none to drop it writes nothing.
func (s *Store) DropExpiredGuards(ctx context.Context, now time.Time) error {
	return s.db.DropExpiredGuards(ctx, now)
}

// DropGuards drops the guard whatever it covers. With none to drop it writes nothing.
func (s *Store) DropGuards(ctx context.Context) error {
	return s.DropExpiredGuards(ctx, time.Now().AddDate(100, 0, 0))
}
