package search

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"lcmd/internal/sqlite"
	"lcmd/store/history"
)

// Erased names what an index is to forget.
type Erased struct {
	Messages []int64
	// Documents are the ids of summaries and files. Notes stands for all notes.
	Documents []string
	Notes     bool
}

// Forget removes every trace of what was erased. It is to follow the change to the store, and rewrites the whole index.
// What still exists is indexed anew.
func (ix Index) Forget(ctx context.Context, e Erased) error {
	if err := ix.removeOrphans(); err != nil {
		return err
	}
	if _, err := os.Stat(ix.Path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := ix.write(func(db *sql.DB) error { return ix.erase(ctx, db, e) })
	if err != nil {
		// It is only a cache.
		return removeIndex(ix.Path)
	}
	return nil
}

func (ix Index) erase(ctx context.Context, db *sql.DB, e Erased) error {
	// Taking the lock first waits for another process that is still adding the old text.
	var numbers []int64
	var last int64
	err := sqlite.InTx(ctx, db, func(tx *sql.Tx) (err error) {
		numbers, err = sqlite.Column[int64](tx,
			`SELECT id FROM sources WHERE id < 0 AND name IN (SELECT value FROM json_each(?))`, asJSON(e.Documents))
		return errors.Join(err, tx.QueryRow(`SELECT coalesce(max(id), 0) FROM sources`).Scan(&last))
	})
	if err != nil {
		return err
	}
	indexed := slices.DeleteFunc(slices.Sorted(slices.Values(e.Messages)), func(id int64) bool { return id > last })
	if err := remove(ctx, db, slices.Concat(numbers, indexed)); err != nil {
		return err
	}
	// What was deleted or rewritten earlier may hold the same text.
	summariesAndFiles, _, err := ix.corpus.documents(ctx, Request{Types: allTypes})
	if err != nil {
		return err
	}
	notes, err := unchangedNotes(db)
	if err != nil {
		return err
	}
	if e.Notes {
		notes = nil
	}
	if err := ix.removeChanged(ctx, db, last); err != nil {
		return err
	}
	held, err := ix.prune(ctx, db, append(summariesAndFiles, notes...))
	if err != nil {
		return err
	}
	if err := ix.addSpans(ctx, db, history.SpansOf(held.gaps), never); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `INSERT INTO words (words) VALUES ('optimize'); VACUUM`)
	return err
}

// unchangedNotes returns the indexed notes that are on the disk as they were.
func unchangedNotes(db *sql.DB) (notes []document, err error) {
	names, err := sqlite.Column[string](db, `SELECT name FROM sources WHERE id < 0`)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !filepath.IsAbs(name) }) {
		if info, err := os.Stat(name); err == nil {
			notes = append(notes, newNote(Hit{ID: name}, info))
		}
	}
	return notes, err
}

// removeOrphans removes the indexes that no database has any more, as one that was moved leaves behind.
func (ix Index) removeOrphans() error {
	entries, err := os.ReadDir(filepath.Dir(ix.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		other := Index{Path: filepath.Join(filepath.Dir(ix.Path), entry.Name())}
		if isIndex, _ := filepath.Match("search-*.db", entry.Name()); isIndex && other.isOrphan() {
			err = errors.Join(err, removeIndex(other.Path))
		}
	}
	return err
}

func (ix Index) isOrphan() bool {
	db, err := ix.open(sqlite.Read)
	if err != nil {
		return isUseless(err)
	}
	defer db.Close()
	var database string
	if err := db.QueryRow(`SELECT database FROM about`).Scan(&database); err != nil {
		return isUseless(err)
	}
	_, err = os.Stat(database)
	return errors.Is(err, fs.ErrNotExist)
}
