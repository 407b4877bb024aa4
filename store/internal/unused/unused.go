// Package unused overwrites the bytes of a live database that SQLite no longer uses.
//
// Old text stays in free pages, between the cells of pages in use, and at the ends of overflow pages, and the gateway does
// not set secure_delete. Only VACUUM would clear all that, and it holds the write lock for minutes. So this package writes
// zeros to the file itself. That is safe while two things hold: all of the log has been copied into the file, and nobody can
// copy more, because we hold a read transaction or the write lock. The file is then one whole snapshot, and a page that
// another program changes goes to the log.
package unused

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
)

const retryAfter = 30 * time.Millisecond

// errBehind means that the file lacks some of the log, as another program is reading an older snapshot or has just written.
var errBehind = errors.New("the log cannot be copied into the file")

type wiper struct {
	file *os.File
	// The checkpointer must be free while one of the others is in a transaction.
	reader, writer, checkpointer *sql.DB
	lockWait                     time.Duration
}

// Wipe clears the unused bytes of the database at path, and empties its log. It writes nothing if the file is malformed.
// The process must have no other connection to it, as closing the file would drop that connection's locks.
func Wipe(ctx context.Context, path string, lockWait time.Duration) (err error) {
	w := wiper{lockWait: lockWait}
	w.file, err = os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.file.Close()) }()
	for _, db := range []**sql.DB{&w.reader, &w.writer, &w.checkpointer} {
		*db, err = sqlite.Open(path, sqlite.Write)
		if err != nil {
			return err
		}
		defer (*db).Close()
	}
	err = w.run(ctx)
	switch {
	case errors.Is(err, errMalformed):
		return fmt.Errorf("%s: %w (%w)", path, conn.ErrCorrupt, err)
	case isPassing(err):
		return fmt.Errorf("%s: %w (%w)", path, conn.ErrLocked, err)
	}
	return err
}

func (w wiper) run(ctx context.Context) error {
	// A checkpoint that waited for readers would hold the write lock meanwhile.
	if _, err := w.checkpointer.Exec(`PRAGMA busy_timeout = 0`); err != nil {
		return err
	}
	var before, after int64
	if err := w.writer.QueryRow(`PRAGMA data_version`).Scan(&before); err != nil {
		return err
	}
	if err := w.pass(ctx); err != nil {
		return err
	}
	if err := w.writer.QueryRow(`PRAGMA data_version`).Scan(&after); err != nil {
		return err
	}
	// Another writer may have put a page with its litter to a new use.
	if after != before {
		if err := w.pass(ctx); err != nil {
			return err
		}
	}
	return w.patiently(ctx, func() error { return errors.Join(w.checkpoint("PASSIVE"), w.checkpoint("TRUNCATE")) })
}

func (w wiper) pass(ctx context.Context) error {
	var found []litter
	for _, step := range []func() error{
		func() (err error) {
			found, err = w.wipeSnapshot(ctx)
			return err
		},
		w.file.Sync,
		func() error { return sqlite.InTx(ctx, w.writer, touch) },
		func() error { return w.wipeReturned(ctx, found) },
		w.file.Sync,
	} {
		if err := w.patiently(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

func isPassing(err error) bool { return errors.Is(err, errBehind) || sqlite.CodeOf(err) == sqlite.Busy }

func (w wiper) patiently(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(w.lockWait)
	for {
		err := try()
		if !isPassing(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(retryAfter):
		}
	}
}

// checkpoint returns errBehind unless the file then has all of the log.
func (w wiper) checkpoint(mode string) error {
	var isBusy bool
	var frames, copied int64
	err := w.checkpointer.QueryRow(`PRAGMA wal_checkpoint(`+mode+`)`).Scan(&isBusy, &frames, &copied)
	if err == nil && (isBusy || copied != frames) {
		return errBehind
	}
	return err
}

// wipeSnapshot walks the whole file and wipes it. It takes no write lock.
func (w wiper) wipeSnapshot(ctx context.Context) ([]litter, error) {
	// The handle's own transactions are immediate.
	if _, err := w.reader.Exec(`BEGIN DEFERRED`); err != nil {
		return nil, err
	}
	defer w.reader.Exec(`ROLLBACK`) //nolint:errcheck // it only read
	roots, err := sqlite.Column[uint32](w.reader, `SELECT 1 UNION SELECT rootpage FROM sqlite_schema WHERE rootpage > 0`)
	if err != nil {
		return nil, err
	}
	if err := w.checkpoint("PASSIVE"); err != nil {
		return nil, err
	}
	s, err := newSurvey(w.file)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if err := s.addTree(root, func() error { return context.Cause(ctx) }); err != nil {
			return nil, err
		}
	}
	if err := s.addFreePages(); err != nil {
		return nil, err
	}
	return s.found, s.wipe()
}

// touch commits a write that changes nothing. Other connections then drop the pages that they have cached, with their litter.
func touch(tx *sql.Tx) error {
	var version int32
	if err := tx.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	_, err := tx.Exec(fmt.Sprint(`PRAGMA user_version = `, version))
	return err
}

// wipeReturned wipes the pages that another program read before we had wiped them, and wrote back. They are few, so it takes the lock.
func (w wiper) wipeReturned(ctx context.Context, earlier []litter) error {
	if err := w.checkpoint("PASSIVE"); err != nil {
		return err
	}
	glance, err := newSurvey(w.file)
	if err != nil {
		return err
	}
	glance.addAgain(earlier)
	if err := w.checkpoint("PASSIVE"); err != nil {
		return err
	}
	// A cancelled context would release the lock while we write.
	return sqlite.InTx(context.WithoutCancel(ctx), w.writer, func(tx *sql.Tx) error {
		if err := w.checkpoint("PASSIVE"); err != nil {
			return err
		}
		s, err := newSurvey(w.file)
		if err != nil {
			return err
		}
		if _, err := s.addTrunks(); err != nil {
			return err
		}
		s.addAgain(glance.found)
		return errors.Join(s.wipe(), touch(tx))
	})
}
