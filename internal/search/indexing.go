package search

import (
	"context"
	"database/sql"
	"os"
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
	// A night cannot know whether anyone will search, so it starts one only where a scan would be felt.
	smallestTended = 10_000
	// A search spends about this long on the index at most, and the next goes on.
	indexingTime = 10 * time.Second
	// Each transaction adds this much.
	spansPerWrite     = 16
	documentsPerWrite = 512
	// A night compares so many of the newest messages one by one, and the others only if something is amiss.
	messagesCompared = 20_000
)

// never is no deadline.
var never time.Time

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
	_ = held.close() // it was only read
	// What could not be indexed is scanned.
	_ = c.Index().write(func(db *sql.DB) error { return c.Index().update(ctx, db, time.Now().Add(indexingTime)) })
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
	return ix.write(func(db *sql.DB) error {
		if err := ix.removeChanged(ctx, db, messagesCompared); err != nil {
			return err
		}
		return ix.update(ctx, db, never)
	})
}

// update adds what is new, in the place of what it has replaced.
func (ix Index) update(ctx context.Context, db *sql.DB, deadline time.Time) error {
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

// prune removes the messages after the last that agrees with the store, and all documents but the given ones. It returns what is left.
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
	return held, remove(ctx, db, stale)
}

// removeChanged removes the older messages that are gone or have moved, which is too slow to find out in a search.
// Only a look at each of the newest shows that they have changed places, as after an import into a restored backup.
func (ix Index) removeChanged(ctx context.Context, db *sql.DB, newest int64) error {
	last, err := ix.lastAgreed(ctx, db)
	if err != nil {
		return err
	}
	var indexed int64
	err = db.QueryRow(`SELECT coalesce(sum(conversation), 0) FROM sources WHERE id BETWEEN 1 AND ?`, last).Scan(&indexed)
	if err != nil {
		return err
	}
	stored, err := ix.corpus.Content.DB.SumOfConversations(ctx, last)
	if err != nil {
		return err
	}
	var after int64
	if stored == indexed {
		after = max(last-newest, 0)
	}
	stale, _, err := ix.differences(ctx, db, after, last)
	if err == nil && after > 0 && len(stale) > 0 {
		stale, _, err = ix.differences(ctx, db, 0, last)
	}
	if err != nil {
		return err
	}
	return remove(ctx, db, stale)
}

// remove takes sources out of every table. Their words stay in the file until FTS5 merges them away.
func remove(ctx context.Context, db *sql.DB, sources []int64) error {
	if len(sources) == 0 {
		return nil
	}
	its := ` BETWEEN ` + passagesOf("?1")
	statements := []string{
		`UPDATE about SET passages = passages - (SELECT count(*) FROM words WHERE rowid` + its + `)`,
		`DELETE FROM words WHERE rowid` + its,
		`DELETE FROM vectors WHERE id` + its,
		`DELETE FROM sketches WHERE id` + its,
		`DELETE FROM speech WHERE conversation = (SELECT conversation FROM sources WHERE id = ?1) AND id` + its,
		`DELETE FROM unembedded WHERE source = ?1`,
		`DELETE FROM sources WHERE id = ?1`,
	}
	return sqlite.InTx(ctx, db, func(tx *sql.Tx) error {
		for _, source := range sources {
			for _, statement := range statements {
				if _, err := tx.Exec(statement, source); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
