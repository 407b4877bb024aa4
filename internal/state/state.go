// Package state is lcmd's own folder: the lock that admits one run at a time,
// and a SQLite file with what must outlive a run.
package state

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"lcmd/internal/sqlite"
)

// migrations[n] takes the file from format n to n+1. A released entry never changes.
var migrations = []string{
	`CREATE TABLE answers (key TEXT PRIMARY KEY, scope TEXT NOT NULL, text TEXT NOT NULL,
		saved_at INTEGER NOT NULL DEFAULT (unixepoch()));
	CREATE INDEX answers_by_scope ON answers (scope);
	CREATE TABLE strikes (key TEXT NOT NULL, run TEXT NOT NULL, scope TEXT NOT NULL,
		saved_at INTEGER NOT NULL DEFAULT (unixepoch()), PRIMARY KEY (key, run));
	CREATE TABLE chunks (scope TEXT PRIMARY KEY, bounds TEXT NOT NULL,
		saved_at INTEGER NOT NULL DEFAULT (unixepoch()));
	CREATE TABLE originals (summary_id TEXT NOT NULL, run TEXT NOT NULL, scope TEXT NOT NULL, original TEXT NOT NULL,
		saved_at INTEGER NOT NULL DEFAULT (unixepoch()), PRIMARY KEY (summary_id, run));
	CREATE TABLE memory_files (path TEXT PRIMARY KEY, record TEXT NOT NULL)`,

	`CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, started_at INTEGER NOT NULL,
		undone INTEGER NOT NULL DEFAULT 0, result TEXT, report BLOB);
	CREATE TABLE edits (run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
		database TEXT NOT NULL, conversation INTEGER NOT NULL, session TEXT NOT NULL, record BLOB NOT NULL);
	CREATE INDEX edits_by_run ON edits (run, conversation);
	CREATE TABLE marks (mark TEXT NOT NULL, database TEXT NOT NULL, conversation INTEGER NOT NULL, session TEXT NOT NULL,
		PRIMARY KEY (mark, database, conversation))`,

	`ALTER TABLE marks ADD COLUMN created_at TEXT NOT NULL DEFAULT '';
	ALTER TABLE answers ADD COLUMN sources TEXT;
	CREATE TABLE exams (model TEXT NOT NULL, version TEXT NOT NULL, passed TEXT NOT NULL, PRIMARY KEY (model, version));
	CREATE TABLE tombstones (name BLOB PRIMARY KEY, until INTEGER NOT NULL) WITHOUT ROWID;
	CREATE TABLE erasures (database TEXT NOT NULL, record TEXT NOT NULL);
	CREATE TABLE batches (name TEXT PRIMARY KEY, record TEXT NOT NULL, saved_at INTEGER NOT NULL DEFAULT (unixepoch()));
	CREATE TABLE batched (key TEXT PRIMARY KEY, scope TEXT NOT NULL, sources TEXT NOT NULL, batch TEXT NOT NULL,
		text TEXT, cut_off INTEGER NOT NULL DEFAULT 0, failure TEXT NOT NULL DEFAULT '', saved_at INTEGER NOT NULL DEFAULT (unixepoch()));
	CREATE INDEX batched_by_scope ON batched (scope)`,
}

// ErrRunning means that another process holds the lock.
var ErrRunning = errors.New("another lcmd run is in progress")

// State is the open state folder.
type State struct {
	path   string
	db     *sql.DB // nil when peeking at a folder with no file yet
	format int
	lock   *flock.Flock
	// run tells this run's records from those of others.
	run string
}

// Open takes the run lock, which the kernel releases if the process dies, and
// opens the state file. It creates the folder and the file if need be.
func Open(ctx context.Context, dir string) (*State, error) {
	return open(ctx, dir, flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o600)))
}

const lockName = "run.lock"

// IsRunning reports whether a process holds the run lock.
func IsRunning(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Share opens the state for writing without the run lock, for work that may go on beside a run.
func Share(ctx context.Context, dir string) (*State, error) { return open(ctx, dir, nil) }

func open(ctx context.Context, dir string, lock *flock.Flock) (*State, error) {
	if err := makePrivate(dir); err != nil {
		return nil, fmt.Errorf("make the state folder: %w; set LCMD_STATE_DIR to a folder that you can write", err)
	}
	s := &State{path: filepath.Join(dir, "state.db"), run: rand.Text(), lock: lock}
	if lock != nil {
		// IsRunning holds the lock for a moment.
		moment, cancel := context.WithTimeout(context.WithoutCancel(ctx), 100*time.Millisecond)
		defer cancel()
		if _, err := lock.TryLockContext(moment, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
			return nil, fmt.Errorf("%w (it holds %s)", ErrRunning, lock.Path())
		} else if err != nil {
			return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
		}
	}
	if err := s.create(); err != nil {
		return nil, errors.Join(s.explain(err), s.Close())
	}
	return s, nil
}

// For opens the state with Open for work that changes something, and otherwise with Peek.
func For(ctx context.Context, dir string, change bool) (*State, error) {
	if change {
		return Open(ctx, dir)
	}
	return Peek(dir)
}

// Peek opens the state for reading, without the lock, and creates nothing.
func Peek(dir string) (*State, error) {
	s := &State{path: filepath.Join(dir, "state.db")}
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	var err error
	s.db, err = sqlite.Open(s.path, sqlite.Read)
	if err != nil {
		return nil, err
	}
	s.format, err = format(s.db)
	if err != nil || s.format == 0 {
		err, s.db = errors.Join(s.explain(err), s.db.Close()), nil
	}
	return s, err
}

// makePrivate leaves the mode of a folder that already holds something, as it may be shared.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return err
	}
	return os.Chmod(dir, 0o700)
}

func (s *State) create() error {
	// SQLite would make the file readable by all, and it holds summaries.
	file, err := os.OpenFile(s.path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	s.db, err = sqlite.Open(s.path, sqlite.Write)
	if err != nil {
		return err
	}
	// Work that does not hold the run lock writes here too.
	if _, err := s.db.Exec(`PRAGMA busy_timeout = 20000`); err != nil {
		return err
	}
	s.format, err = format(s.db)
	if err != nil {
		return err
	}
	if _, err := s.db.Exec(`PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	for s.format < len(migrations) {
		err := sqlite.InTx(context.Background(), s.db, func(tx *sql.Tx) (err error) {
			// Another process may have been first.
			s.format, err = format(tx)
			if err == nil && s.format < len(migrations) {
				_, err = tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", migrations[s.format], s.format+1))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.dropOldWork()
}

func format(db interface{ QueryRow(string, ...any) *sql.Row }) (version int, err error) {
	if err = db.QueryRow(`PRAGMA user_version`).Scan(&version); version > len(migrations) {
		err = fmt.Errorf("a newer lcmd wrote it, in format %d; upgrade this one", version)
	}
	return version, err
}

func (s *State) explain(err error) error {
	switch code := sqlite.CodeOf(err); {
	case err == nil:
		return nil
	case code == sqlite.NotADB, code == sqlite.Corrupt:
		return fmt.Errorf("%s is damaged (%w); move it away, and lcmd starts a new one", s.path, err)
	case code == sqlite.Full, code == sqlite.IOErr:
		return fmt.Errorf("%s: the disk is full or failing (%w); free some space and run again", s.path, err)
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

// Close releases the file and the lock.
func (s *State) Close() (err error) {
	if s.db != nil {
		err = s.db.Close()
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Unlock())
	}
	return err
}

// get returns the one text that a query selects, or "".
func (s *State) get(query string, args ...any) (text string, err error) {
	if s.db != nil {
		if err = s.db.QueryRow(query, args...).Scan(&text); errors.Is(err, sql.ErrNoRows) {
			err = nil
		}
	}
	return text, s.explain(err)
}

// getJSON decodes the one text that a query selects, if there is one.
func (s *State) getJSON(into any, query string, args ...any) error {
	text, err := s.get(query, args...)
	if text == "" {
		return err
	}
	return s.explain(json.Unmarshal([]byte(text), into))
}

// putJSON runs a query that takes keys, and then a value as JSON.
func (s *State) putJSON(query string, value any, keys ...any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.exec(query, append(keys, string(text))...)
}

// MemoryRecord reads what is known of a memory file into record.
func (s *State) MemoryRecord(path string, record any) error {
	return s.getJSON(record, `SELECT record FROM memory_files WHERE path = ?`, path)
}

// MemoryPaths lists the memory files that have a record.
func (s *State) MemoryPaths() (paths []string, err error) {
	err = s.getJSON(&paths, `SELECT json_group_array(path) FROM memory_files`)
	return paths, err
}

// SaveMemoryRecord replaces what is known of a memory file.
func (s *State) SaveMemoryRecord(path string, record any) error {
	return s.putJSON(`REPLACE INTO memory_files (path, record) VALUES (?, ?)`, record, path)
}

// ExamResult reports whether a model has taken a version of the memory job's exam, and passed.
func (s *State) ExamResult(model, version string) (passed, isKnown bool, err error) {
	var result *bool
	err = s.getJSON(&result, `SELECT passed FROM exams WHERE model = ? AND version = ?`, model, version)
	return result != nil && *result, result != nil, err
}

// SaveExamResult records it.
func (s *State) SaveExamResult(model, version string, passed bool) error {
	return s.putJSON(`REPLACE INTO exams (model, version, passed) VALUES (?, ?, ?)`, passed, model, version)
}

func (s *State) inTx(fn func(*sql.Tx) error) error {
	return s.explain(sqlite.InTx(context.Background(), s.db, fn))
}

func (s *State) exec(query string, args ...any) error {
	_, err := s.db.Exec(query, args...)
	return s.explain(err)
}
