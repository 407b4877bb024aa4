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
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
)

const retryAfter = 10 * time.Millisecond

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
	w.reader, err = sqlite.Open(path, sqlite.Read)
	if err != nil {
		return err
	}
	defer w.reader.Close()
	w.writer, err = sqlite.Open(path, sqlite.Write)
	if err != nil {
		return err
	}
	defer w.writer.Close()
	w.checkpointer, err = sqlite.Open(path, sqlite.Write)
	if err != nil {
		return err
	}
	defer w.checkpointer.Close()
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
	// Giving up on the write lock means walking the file again.
	if _, err := w.writer.Exec(`PRAGMA busy_timeout = 5000`); err != nil {
		return err
	}
	emptyLog := func() error { return errors.Join(w.checkpoint("PASSIVE"), w.checkpoint("TRUNCATE")) }
	for _, step := range []func() error{emptyLog, func() error { return w.wipeFile(ctx) }, w.file.Sync, emptyLog} {
		if err := patiently(ctx, w.lockWait, step); err != nil {
			return err
		}
	}
	return nil
}

func isPassing(err error) bool { return errors.Is(err, errBehind) || sqlite.CodeOf(err) == sqlite.Busy }

func patiently(ctx context.Context, limit time.Duration, try func() error) error {
	deadline := time.Now().Add(limit)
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

// wipeFile wipes a snapshot with no write lock, and then takes that for the pages which others have written meanwhile.
func (w wiper) wipeFile(ctx context.Context) error {
	snapshot, err := w.reader.Begin()
	if err != nil {
		return err
	}
	defer snapshot.Rollback() //nolint:errcheck // it only read
	if err := w.wipeSnapshot(ctx, snapshot); err != nil {
		return err
	}
	// While either snapshot is held, the log cannot start afresh, and so keeps all that is newer than the first.
	newer, err := w.reader.Begin()
	if err != nil {
		return err
	}
	defer newer.Rollback() //nolint:errcheck // it only read
	if err := w.catchUp(snapshot, newer); err != nil {
		return err
	}
	// A cancelled context would release the lock while we write.
	return sqlite.InTx(context.WithoutCancel(ctx), w.writer, func(tx *sql.Tx) error {
		changed, err := loggedPages(w.file.Name() + "-wal")
		if err := errors.Join(err, newer.Rollback()); err != nil {
			return err
		}
		if err := w.wipeChanged(ctx, changed); err != nil {
			return err
		}
		return touch(tx)
	})
}

// catchUp copies into the file what others wrote during the walk, so that little is left to copy under the write lock.
func (w wiper) catchUp(snapshot, newer *sql.Tx) error {
	// A transaction takes its snapshot when it first reads.
	if err := newer.QueryRow(`SELECT count(*) FROM sqlite_schema`).Scan(new(int)); err != nil {
		return err
	}
	if err := snapshot.Rollback(); err != nil {
		return err
	}
	if err := w.checkpoint("PASSIVE"); err != nil && !isPassing(err) {
		return err
	}
	return w.file.Sync()
}

func (w wiper) wipeSnapshot(ctx context.Context, snapshot *sql.Tx) error {
	roots, err := sqlite.Column[uint32](snapshot, `SELECT 1 UNION SELECT rootpage FROM sqlite_schema WHERE rootpage > 0`)
	if err != nil {
		return err
	}
	if err := w.checkpoint("PASSIVE"); err != nil {
		return err
	}
	s, err := newSurvey(w.file)
	if err != nil {
		return err
	}
	for _, root := range roots {
		if err := s.addTree(root, func() error { return context.Cause(ctx) }); err != nil {
			return err
		}
	}
	if err := s.addFreePages(); err != nil {
		return err
	}
	return errors.Join(s.wipe(), w.file.Sync())
}

// wipeChanged is for the holder of the write lock. Another program may have read the pages before we had wiped them.
func (w wiper) wipeChanged(ctx context.Context, pages []uint32) error {
	if pages == nil {
		return nil
	}
	if err := patiently(ctx, 2*retryAfter, func() error { return w.checkpoint("PASSIVE") }); err != nil {
		return err
	}
	s, err := newSurvey(w.file)
	if err != nil {
		return err
	}
	if err := s.addPages(pages); err != nil {
		return err
	}
	return s.wipe()
}

// loggedPages returns the numbers of the pages in a log, in order. SQLite holds no lock on that file.
func loggedPages(path string) (pages []uint32, err error) {
	const logHeaderSize, frameHeaderSize = 32, 24
	log, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer log.Close()
	header := make([]byte, logHeaderSize)
	_, err = log.ReadAt(header, 0)
	frameSize := frameHeaderSize + int64(pointerAt(header, 8))
	for at := int64(logHeaderSize); err == nil; at += frameSize {
		_, err = log.ReadAt(header[:pointerSize], at)
		if err == nil {
			pages = append(pages, pointerAt(header, 0))
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.Sort(pages)
	return slices.Compact(pages), nil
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
