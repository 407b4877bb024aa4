package store

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"lcmd/internal/sqlite"
)

//go:embed schema.sql
var newSchema string

var errEmpty = fmt.Errorf("%w: it is empty", ErrSchema)

// Create makes a database that lossless-claw can open, unless path holds a
// database already. Several processes may call it at once.
func Create(ctx context.Context, path string, opts Options) (created bool, err error) {
	if err := touch(path); err != nil {
		return false, fmt.Errorf("cannot create the database: %w", err)
	}
	s := &Store{lockWait: cmp.Or(opts.LockWait, defaultLockWait)}
	if s.path, err = usablePath(path, false); err != nil {
		return false, err
	}
	db, err := sqlite.Open(s.path, sqlite.Write)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	const isBlank = `SELECT count(*) = 0 FROM sqlite_schema`
	// The journal mode cannot change inside a transaction, and SQLite does not wait for this lock.
	for deadline := time.Now().Add(s.lockWait); ; time.Sleep(10 * time.Millisecond) {
		if err = db.QueryRow(isBlank).Scan(&created); err == nil && created {
			_, err = db.Exec(`PRAGMA journal_mode = WAL`)
		}
		if sqlite.CodeOf(err) != sqlite.Busy || ctx.Err() != nil || time.Now().After(deadline) {
			break
		}
	}
	if err != nil || !created {
		return false, s.explain(err)
	}
	err = s.transact(ctx, db, func(tx *sql.Tx) error {
		if err := tx.QueryRow(isBlank).Scan(&created); err != nil || !created {
			return err
		}
		_, err := tx.Exec(newSchema)
		return err
	})
	return created && err == nil, err
}

// touch makes a private empty file, and opens none that exists.
func touch(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// IsAbsent reports whether Open failed for want of a database, which Create would make.
func IsAbsent(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, errEmpty) }
