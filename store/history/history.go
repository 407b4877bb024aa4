// Package history reads lossless-claw's database for recall, status and reports.
// Nothing in it writes, and SQLite would refuse a write on its connection.
package history

import (
	"context"
	"time"

	"lcmd/store/internal/conn"
)

// Options say how to open a database.
type Options struct {
	// LockWait is how long to wait for another program's lock; 0 means 20 seconds.
	LockWait time.Duration
}

// Reader is a database that is open for reading. It is safe for concurrent use.
type Reader struct{ db *conn.Reader }

// Open opens an existing database of lossless-claw 0.4 or later. The file need not be writable.
func Open(ctx context.Context, path string, opts Options) (*Reader, error) {
	db, err := conn.OpenReader(ctx, path, opts.LockWait)
	if err != nil {
		return nil, err
	}
	return On(db), nil
}

// On lets repair and intake read on their own connections.
func On(db *conn.Reader) *Reader { return &Reader{db} }

// Path returns the real path of the database file.
func (h *Reader) Path() string { return h.db.Path() }

// Close releases the database.
func (h *Reader) Close() error { return h.db.Close() }
