// Package store reads and writes lossless-claw's SQLite database as a guest.
//
// It never migrates the file and never changes a message. Every write is a
// short immediate transaction that first confirms that the conversation is as
// its snapshot saw it. docs/database.md states the rules.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"lcmd/internal/sqlite"
)

const (
	defaultLockWait = 20 * time.Second
	readers         = 2
	// The gateway polls a busy lock at most this far apart.
	longestYield = 100 * time.Millisecond
	// In its first 100 ms it polls at most 25 ms apart, and may miss every
	// gap between short writes. So a run of them ends in a gap that it cannot miss.
	pollGap, longestBusy = 26 * time.Millisecond, 45 * time.Millisecond
)

// Options say how to open a database.
type Options struct {
	// ReadOnly makes every write fail, and accepts a file that we may not write.
	ReadOnly bool
	// LockWait is how long to wait for another program's lock; 0 means 20 seconds.
	LockWait time.Duration
	// Journal, if set, is given an Edit before each change to a conversation. An error stops the change.
	Journal func(Conversation, Edit) error
}

// Store is an open database. It is safe for concurrent use.
type Store struct {
	path     string
	lockWait time.Duration
	schema   schema
	keep     func(Conversation, Edit) error
	reader   *sql.DB
	writer   *sql.DB // nil when read-only

	loadingHuge                     sync.Mutex
	gathering                       gathering
	writing                         sync.Mutex
	lastWrite, nextWrite, busySince time.Time
}

// Open opens an existing database of lossless-claw 0.4 or later.
func Open(ctx context.Context, path string, opts Options) (*Store, error) {
	path, err := usablePath(path, opts.ReadOnly)
	if err != nil {
		return nil, err
	}
	s := &Store{path: path, lockWait: cmp.Or(opts.LockWait, defaultLockWait), keep: opts.Journal}
	if s.reader, err = sqlite.Open(path, sqlite.Read); err != nil {
		return nil, err
	}
	s.reader.SetMaxOpenConns(readers)
	err = s.read(ctx, func(tx *sql.Tx) (err error) {
		s.schema, err = readSchema(tx)
		return err
	})
	if err == nil {
		if err = s.schema.check(); err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}
	if err == nil && !opts.ReadOnly {
		if s.writer, err = sqlite.Open(path, sqlite.Write); err == nil {
			// A transaction's pages and statement journals then stay in memory until it commits.
			_, err = s.writer.Exec(`PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4000`)
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// usablePath resolves path and checks its permissions. It does not open the
// file: closing a descriptor would drop the locks that SQLite holds on it.
func usablePath(path string, readOnly bool) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s: %w", path, ErrNotFound)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s: %w: it is a folder or a device", path, ErrNotSQLite)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	if err := unix.Access(path, unix.R_OK); err != nil {
		return "", fmt.Errorf("cannot read %s: %w; run lcmd as the user who owns it", path, err)
	}
	// The mode is tested too, so that root respects a file marked read-only.
	writable := info.Mode()&0o222 != 0 && unix.Access(path, unix.W_OK) == nil
	if !readOnly && !writable {
		return "", fmt.Errorf("%s: %w", path, ErrReadOnly)
	}
	return filepath.Abs(path)
}

// Path returns the real path of the database file.
func (s *Store) Path() string { return s.path }

// Close releases the database.
func (s *Store) Close() error {
	err := s.reader.Close()
	if s.writer != nil {
		err = errors.Join(err, s.writer.Close())
	}
	return err
}

// read runs fn on one consistent view of the database.
func (s *Store) read(ctx context.Context, fn func(*sql.Tx) error) error {
	return s.transact(ctx, s.reader, fn)
}

// write runs fn under the write lock. The gateway is frozen while it waits for
// that lock, so it is then left free for as long as it was held.
func (s *Store) write(ctx context.Context, fn func(*sql.Tx) error) error {
	if s.writer == nil {
		return fmt.Errorf("%s: %w", s.path, ErrReadOnly)
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	time.Sleep(time.Until(s.nextWrite))
	start := time.Now()
	if start.Sub(s.lastWrite) >= pollGap {
		s.busySince = start
	}
	defer func() {
		s.lastWrite = time.Now()
		yield := min(time.Since(start), longestYield)
		if time.Since(s.busySince) > longestBusy {
			yield = max(yield, pollGap)
		}
		s.nextWrite = s.lastWrite.Add(yield)
	}()
	return s.transact(ctx, s.writer, fn)
}

// transact retries while the database is locked. A transaction that has begun
// runs to its end: ctx only stops the waiting.
func (s *Store) transact(ctx context.Context, db *sql.DB, fn func(*sql.Tx) error) error {
	deadline := time.Now().Add(s.lockWait)
	for {
		err := sqlite.InTx(context.WithoutCancel(ctx), db, fn)
		if sqlite.CodeOf(err) != sqlite.Busy || ctx.Err() != nil || time.Now().After(deadline) {
			return s.explain(err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// CheckPages reads the structure of every table and index, so that nothing is
// written into a corrupt file. It takes one table at a time, which keeps each
// read short and spares FTS5 from tokenizing all of history again.
func (s *Store) CheckPages(ctx context.Context) error {
	checker, err := sqlite.Open(s.path, sqlite.Read)
	if err != nil {
		return err
	}
	defer checker.Close()
	for _, table := range append([]string{"sqlite_schema"}, s.schema.stored...) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var verdict string
		err := s.transact(ctx, checker, func(tx *sql.Tx) error {
			// Constraints say nothing about pages, and would take a third of the time.
			if _, err := tx.Exec(`PRAGMA ignore_check_constraints = ON`); err != nil {
				return err
			}
			return tx.QueryRowContext(ctx, `SELECT quick_check FROM pragma_quick_check(?) LIMIT 1`, table).Scan(&verdict)
		})
		if err != nil {
			return err
		}
		if verdict != "ok" {
			return fmt.Errorf("%s: %w (table %s: %q)", s.path, ErrCorrupt, table, verdict)
		}
	}
	return nil
}
