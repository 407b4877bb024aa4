// Package conn is the connection to lossless-claw's database: opening it, its schema, transactions
// that give way to the gateway, and errors that name their cause.
package conn

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"lcmd/internal/sqlite"
)

const (
	defaultLockWait = 20 * time.Second
	lockRetry       = 10 * time.Millisecond
	readers         = 2
)

// Reader is a connection that cannot write. It is safe for concurrent use.
type Reader struct {
	path     string
	lockWait time.Duration
	schema   Schema
	readers  *sql.DB
}

// Tx is a transaction, which knows the tables and columns of its file.
type Tx struct {
	*sql.Tx
	Schema
}

// OpenReader opens an existing database of lossless-claw 0.4 or later. A lockWait of 0 means 20 seconds.
func OpenReader(ctx context.Context, path string, lockWait time.Duration) (*Reader, error) {
	path, err := readablePath(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, lockWait: cmp.Or(lockWait, defaultLockWait)}
	r.readers, err = sqlite.Open(path, sqlite.Read)
	if err != nil {
		return nil, err
	}
	r.readers.SetMaxOpenConns(readers)
	r.schema, err = Get(ctx, r, readSchema)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if err := r.schema.check(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), r.Close())
	}
	return r, nil
}

// readablePath resolves path and checks its permissions. It does not open the
// file: closing a descriptor would drop the locks that SQLite holds on it.
func readablePath(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s: %w", path, ErrNotFound)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s: %w: it is a folder or a device", path, ErrNotSQLite)
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	if err := unix.Access(path, unix.R_OK); err != nil {
		return "", fmt.Errorf("cannot read %s: %w; run lcmd as the user who owns it", path, err)
	}
	return filepath.Abs(path)
}

// Path returns the real path of the database file.
func (r *Reader) Path() string { return r.path }

// Schema returns what the file had when it was opened.
func (r *Reader) Schema() Schema { return r.schema }

// Close releases the database.
func (r *Reader) Close() error { return r.readers.Close() }

// Read runs fn on one consistent view of the database.
func (r *Reader) Read(ctx context.Context, fn func(Tx) error) error {
	return r.transact(ctx, r.readers, fn)
}

// Scan reads the one row of a query into dest.
func (r *Reader) Scan(ctx context.Context, query string, args []any, dest ...any) error {
	return r.Read(ctx, func(tx Tx) error { return tx.QueryRow(query, args...).Scan(dest...) })
}

// Get is Read for a function with a result.
func Get[T any](ctx context.Context, r *Reader, read func(Tx) (T, error)) (result T, err error) {
	err = r.Read(ctx, func(tx Tx) (err error) {
		result, err = read(tx)
		return err
	})
	return result, err
}

// Column returns the values of a query that selects one column.
func Column[T any](ctx context.Context, r *Reader, query string, args ...any) ([]T, error) {
	return Get(ctx, r, func(tx Tx) ([]T, error) { return sqlite.Column[T](tx, query, args...) })
}

// All returns the rows of a query. fields says where in a T the columns go.
func All[T any](ctx context.Context, r *Reader, query string, args []any, fields func(*T) []any) ([]T, error) {
	return Get(ctx, r, func(tx Tx) (all []T, err error) {
		var one T
		err = sqlite.Each(tx, query, args, fields(&one), func() { all = append(all, one) })
		return all, err
	})
}

// transact runs fn in a transaction. One that has begun runs to its end: ctx only stops the waiting for a lock.
func (r *Reader) transact(ctx context.Context, db *sql.DB, fn func(Tx) error) error {
	return r.retry(ctx, func() error {
		return sqlite.InTx(context.WithoutCancel(ctx), db, func(tx *sql.Tx) error { return fn(Tx{tx, r.schema}) })
	})
}

// retry calls try again while the database is locked.
func (r *Reader) retry(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(r.lockWait)
	for {
		err := try()
		if sqlite.CodeOf(err) != sqlite.Busy || ctx.Err() != nil || time.Now().After(deadline) {
			return r.Explain(err)
		}
		time.Sleep(lockRetry)
	}
}

// CheckPages reads the structure of every table and index, so that nothing is
// written into a corrupt file. It takes one table at a time, which keeps each
// read short and spares FTS5 from tokenizing all of history again.
func (r *Reader) CheckPages(ctx context.Context) error {
	checker, err := sqlite.Open(r.path, sqlite.Read)
	if err != nil {
		return err
	}
	defer checker.Close()
	for _, table := range append([]string{"sqlite_schema"}, r.schema.stored...) {
		var verdict string
		err := r.transact(ctx, checker, func(tx Tx) error {
			// Constraints say nothing about pages, and would take a third of the time.
			if _, err := tx.Exec(`PRAGMA ignore_check_constraints = ON`); err != nil {
				return err
			}
			return tx.QueryRowContext(ctx, `SELECT quick_check FROM pragma_quick_check(?) LIMIT 1`, table).Scan(&verdict)
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
		if verdict != "ok" {
			return fmt.Errorf("%s: %w (table %s: %q)", r.path, ErrCorrupt, table, verdict)
		}
	}
	return nil
}
