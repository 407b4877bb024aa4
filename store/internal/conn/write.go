package conn

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"lcmd/internal/sqlite"
)

const (
	// The gateway polls a busy lock at most this far apart.
	longestYield = 100 * time.Millisecond
	// PollGap is a pause that the gateway cannot miss: in its first 100 ms it polls at most 25 ms apart.
	PollGap = 26 * time.Millisecond
	// The gateway may miss every gap between short writes, so a run of them that is this long ends in a PollGap.
	longestBusy = 45 * time.Millisecond
)

// DB is a connection that can also write, unless it was opened read-only.
type DB struct {
	*Reader
	writer *sql.DB // nil when read-only

	writing                         sync.Mutex
	lastWrite, nextWrite, busySince time.Time
}

// Open is OpenReader for a caller that writes. With readOnly every write fails, and the file need not be writable.
func Open(ctx context.Context, path string, readOnly bool, lockWait time.Duration) (*DB, error) {
	if !readOnly {
		if _, err := writablePath(path); err != nil {
			return nil, err
		}
	}
	reader, err := OpenReader(ctx, path, lockWait)
	if err != nil {
		return nil, err
	}
	db := &DB{Reader: reader}
	if readOnly {
		return db, nil
	}
	db.writer, err = sqlite.Open(db.path, sqlite.Write)
	if err == nil {
		// A transaction's pages and statement journals then stay in memory until it commits.
		err = db.Pragma(`PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4000`)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func writablePath(path string) (string, error) {
	path, err := readablePath(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	// The mode is tested too, so that root respects a file marked read-only.
	if info.Mode()&0o222 == 0 || unix.Access(path, unix.W_OK) != nil {
		return "", fmt.Errorf("%s: %w", path, ErrReadOnly)
	}
	return path, nil
}

// Close releases the database. The writer goes last, so that it can fold the log back into the file.
func (db *DB) Close() error {
	err := db.Reader.Close()
	if db.writer != nil {
		err = errors.Join(err, db.writer.Close())
	}
	return err
}

// Readers returns the reading connections, for what must not or need not run in a transaction.
func (db *DB) Readers() *sql.DB { return db.readers }

// Pragma runs statements on the writing connection, outside any transaction.
func (db *DB) Pragma(statements string) error {
	if db.writer == nil {
		return fmt.Errorf("%s: %w", db.path, ErrReadOnly)
	}
	_, err := db.writer.Exec(statements)
	return db.Explain(err)
}

// Write runs fn under the write lock. The gateway is frozen while it waits for
// that lock, so it is then left free for as long as it was held.
func (db *DB) Write(ctx context.Context, fn func(Tx) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	time.Sleep(time.Until(db.nextWrite))
	start := time.Now()
	if start.Sub(db.lastWrite) >= PollGap {
		db.busySince = start
	}
	err := db.WriteAtOnce(ctx, fn)
	db.lastWrite = time.Now()
	yield := min(time.Since(start), longestYield)
	if time.Since(db.busySince) > longestBusy {
		yield = max(yield, PollGap)
	}
	db.nextWrite = db.lastWrite.Add(yield)
	return err
}

// WriteAtOnce is Write for a caller that makes its own pauses.
func (db *DB) WriteAtOnce(ctx context.Context, fn func(Tx) error) error {
	if db.writer == nil {
		return fmt.Errorf("%s: %w", db.path, ErrReadOnly)
	}
	return db.transact(ctx, db.writer, fn)
}

// Initialize runs script in the file at path, if that has no tables yet. Several processes may call it at once.
func Initialize(ctx context.Context, path, script string, lockWait time.Duration) (wasBlank bool, err error) {
	path, err = writablePath(path)
	if err != nil {
		return false, err
	}
	writer, err := sqlite.Open(path, sqlite.Write)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, writer.Close()) }()
	r := Reader{path: path, lockWait: cmp.Or(lockWait, defaultLockWait)}
	const isBlank = `SELECT count(*) = 0 FROM sqlite_schema`
	// The journal mode cannot change inside a transaction, and SQLite does not wait for this lock.
	err = r.retry(ctx, func() error {
		if err := writer.QueryRow(isBlank).Scan(&wasBlank); err != nil || !wasBlank {
			return err
		}
		_, err := writer.Exec(`PRAGMA journal_mode = WAL`)
		return err
	})
	if err != nil || !wasBlank {
		return false, err
	}
	err = r.transact(ctx, writer, func(tx Tx) error {
		if err := tx.QueryRow(isBlank).Scan(&wasBlank); err != nil || !wasBlank {
			return err
		}
		_, err := tx.Exec(script)
		return err
	})
	return wasBlank && err == nil, err
}
