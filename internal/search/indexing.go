package search

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/sqlite"
	"lcmd/store/history"
)

const (
	// A search scans rather than index fewer messages than this, or start an index for fewer than smallestIndexed.
	smallestUpdate  = 300
	smallestIndexed = 2000
	// The night starts an index unasked only for this many.
	smallestTended = 10_000
	// A search spends about this long on the index at most, and the next goes on.
	indexingTime = 10 * time.Second
	// Each transaction adds this much.
	spansPerWrite     = 16
	documentsPerWrite = 512
)

// never is no deadline.
var never time.Time

// about has one row. Its model is the one that made the vectors.
const indexTables = wordTables + vectorTables + `
	INSERT INTO words (words, rank) VALUES ('hashsize', 8000000), ('automerge', 8);
	CREATE TABLE about (database TEXT NOT NULL, passages INTEGER NOT NULL, model TEXT NOT NULL);`

// holdingsFor brings the index up to date first, if the caller may and the request would scan much.
// So a search of one small session does not wait for the whole store to be indexed.
func (c Corpus) holdingsFor(ctx context.Context, r Request, documents []document) holdings {
	if c.Content.DB == nil {
		return holdings{}
	}
	held := c.Index().holdings(ctx)
	if !c.KeepIndex {
		return held
	}
	backlog := len(held.lacking(documents)) + len(held.gaps)
	if slices.Contains(r.Types, content.TypeMessage) {
		newer, _ := c.Content.DB.Count(ctx, r.Filter, held.last(), smallestIndexed) // the search meets any fault again
		backlog += newer
	}
	if backlog < smallestUpdate || held.shard == nil && backlog < smallestIndexed {
		return held
	}
	_ = held.close()                                        // it was only read
	_ = c.Index().update(ctx, time.Now().Add(indexingTime)) // what could not be indexed is scanned
	return c.Index().holdings(ctx)
}

// Tend brings the index up to date if a search has started one, or if the messages
// that f names are enough to need one. What it has done stands if ctx ends first.
func (ix Index) Tend(ctx context.Context, f history.Filter) error {
	if _, err := os.Stat(ix.Path); err != nil {
		n, err := ix.corpus.Content.DB.Count(ctx, f, 0, smallestTended)
		if n < smallestTended || err != nil {
			return err
		}
	}
	return ix.update(ctx, never)
}

// write runs fn on the index, which it creates if need be.
func (ix Index) write(fn func(*sql.DB) error) error {
	db, err := ix.open(sqlite.Write)
	if _, statErr := os.Stat(ix.Path); isUseless(err) || errors.Is(statErr, fs.ErrNotExist) {
		if err := ix.create(); err != nil {
			return err
		}
		db, err = ix.open(sqlite.Write)
	}
	if err != nil {
		return err
	}
	err = errors.Join(fn(db), db.Close())
	ix.dropIfDamaged(err)
	return err
}

// create puts an empty index in place at once, so that no other process sees half of one.
func (ix Index) create() error {
	if err := os.MkdirAll(filepath.Dir(ix.Path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(ix.Path), ".search-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := draft.Close(); err != nil {
		return err
	}
	db, err := sqlite.Open(draft.Name(), sqlite.Write)
	if err != nil {
		return err
	}
	_, err = db.Exec(fmt.Sprintf(`BEGIN; %s PRAGMA user_version = %d; INSERT INTO about VALUES (?, 0, ''); COMMIT`,
		indexTables, indexFormat), ix.corpus.Content.DB.Path())
	if err := errors.Join(err, db.Close(), os.RemoveAll(ix.Path+"-journal")); err != nil {
		return err
	}
	return os.Rename(draft.Name(), ix.Path)
}

// update removes what the store no longer has, and adds what is new.
func (ix Index) update(ctx context.Context, deadline time.Time) error {
	return ix.write(func(db *sql.DB) error { return ix.updateIn(ctx, db, deadline) })
}

func (ix Index) updateIn(ctx context.Context, db *sql.DB, deadline time.Time) error {
	documents, _, err := ix.corpus.documents(ctx, Request{Types: allTypes})
	if err != nil {
		return err
	}
	held, err := ix.prune(ctx, db, documents)
	if err != nil {
		return err
	}
	spans, err := ix.corpus.spansBeyond(ctx, held, Request{Types: allTypes})
	if err != nil {
		return err
	}
	if err := ix.addSpans(ctx, db, spans, deadline); err != nil {
		return err
	}
	for some := range slices.Chunk(held.lacking(documents), documentsPerWrite) {
		if err := ix.add(ctx, db, deadline, func(a *adder) error { return a.addDocuments(ctx, some) }); err != nil {
			return err
		}
	}
	return nil
}

func (ix Index) addSpans(ctx context.Context, db *sql.DB, spans []history.Span, deadline time.Time) error {
	for some := range slices.Chunk(spans, spansPerWrite) {
		if err := ix.add(ctx, db, deadline, func(a *adder) error { return a.addSpans(ctx, some, history.Filter{}) }); err != nil {
			return err
		}
	}
	return nil
}

// add does nothing after the deadline. The store is read only under the index's lock,
// so that nothing that was read before a Forget is written after it.
func (ix Index) add(ctx context.Context, db *sql.DB, deadline time.Time, fill func(*adder) error) error {
	if !deadline.IsZero() && time.Now().After(deadline) {
		return nil
	}
	return sqlite.InTx(ctx, db, func(tx *sql.Tx) error {
		a, err := ix.corpus.newAdder(tx)
		if err != nil {
			return err
		}
		if err := fill(a); err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE about SET passages = passages + ?`, a.passages)
		return err
	})
}

// prune removes the messages that are gone, changed or moved, and all documents but the given ones. It returns what is left.
func (ix Index) prune(ctx context.Context, db *sql.DB, documents []document) (holdings, error) {
	held, err := ix.compare(ctx, db)
	if err != nil {
		return held, err
	}
	var numbers []int64
	for _, d := range documents {
		numbers = append(numbers, d.number)
	}
	stale, err := sqlite.Column[int64](db, `
		SELECT id FROM sources WHERE id > ? UNION ALL SELECT id FROM sources WHERE id < 0 AND NOT `+among("id", numbers), held.last())
	if err != nil {
		return held, err
	}
	var indexed int64
	err = db.QueryRow(`SELECT coalesce(sum(conversation), 0) FROM sources WHERE id BETWEEN 1 AND ?`, held.last()).Scan(&indexed)
	if err != nil {
		return held, err
	}
	stored, err := ix.corpus.Content.DB.SumOfConversations(ctx, held.last())
	if err == nil && (stored != indexed || held.gaps != nil) {
		var changed []int64
		changed, held.gaps, err = ix.differences(ctx, db, held.last())
		stale = append(stale, changed...)
	}
	if err != nil {
		return held, err
	}
	return held, remove(ctx, db, stale)
}

// remove takes sources out of every table. Their words stay in the file until FTS5 merges them away.
func remove(ctx context.Context, db *sql.DB, sources []int64) error {
	if len(sources) == 0 {
		return nil
	}
	return sqlite.InTx(ctx, db, func(tx *sql.Tx) error {
		for _, source := range sources {
			first := newPassageID(source, 0, 0)
			for _, statement := range []string{
				`UPDATE about SET passages = passages - (SELECT count(*) FROM words WHERE rowid BETWEEN ?1 AND ?2)`,
				`DELETE FROM words WHERE rowid BETWEEN ?1 AND ?2`,
				`DELETE FROM vectors WHERE id BETWEEN ?1 AND ?2`,
				`DELETE FROM sketches WHERE id BETWEEN ?1 AND ?2`,
				`DELETE FROM embedded WHERE source = ` + sourceOf("?2"),
				`DELETE FROM speech WHERE id BETWEEN ?1 AND ?2
					AND conversation = (SELECT conversation FROM sources WHERE id = ` + sourceOf("?1") + `)`,
				`DELETE FROM sources WHERE id = ` + sourceOf("?2"),
			} {
				if _, err := tx.Exec(statement, first, first+1<<sourceShift-1); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
