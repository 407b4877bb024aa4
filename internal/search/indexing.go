package search

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"lcmd/internal/content"
	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/history"
)

const (
	// Fewer messages than this are scanned in no time, so a small store gets no index.
	smallestIndexed = 10_000
	smallestUpdate  = 1000
	// The gateway may yet add parts to the newest messages, or prune them.
	unsettled = 100
	// A larger message is scanned by every search.
	largestIndexed = 4 << 20
	spansPerWrite  = 32
)

// Tend brings the index up to date if a search has started one, or if the messages
// that f names are enough to need one. What it has done stands if ctx ends first.
func (ix Index) Tend(ctx context.Context, f history.Filter) error {
	if _, err := os.Stat(ix.Path); err != nil {
		n, err := ix.content.DB.Count(ctx, f, smallestIndexed)
		if n < smallestIndexed || err != nil {
			return err
		}
	}
	_, err := ix.update(ctx, ix.Last(ctx))
	return err
}

// update extends an index that goes up to last, and returns how far it then goes, after an error too.
func (ix Index) update(ctx context.Context, last int64) (int64, error) {
	spans, err := ix.spansAfter(ctx, last)
	if err != nil || len(spans) == 0 {
		return last, err
	}
	if err := os.MkdirAll(filepath.Dir(ix.Path), 0o700); err != nil {
		return last, err
	}
	// Closing an existing file would drop SQLite's locks on it.
	if file, err := os.OpenFile(ix.Path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = file.Close() // it is empty
	}
	err = ix.use(sqlite.Write, func(db *sql.DB) error {
		for some := range slices.Chunk(spans, spansPerWrite) {
			var reached int64
			err := sqlite.InTx(ctx, db, func(tx *sql.Tx) (err error) {
				reached, err = ix.extend(ctx, tx, last, some)
				return err
			})
			if err != nil {
				return err
			}
			last = reached
		}
		return nil
	})
	ix.dropIfDamaged(err)
	return last, err
}

// spansAfter returns none unless there is enough to index.
func (ix Index) spansAfter(ctx context.Context, last int64) ([]history.Span, error) {
	newest, err := ix.content.DB.LastMessage(ctx)
	if err != nil || newest < smallestIndexed || newest-last < smallestUpdate {
		return nil, err
	}
	spans, err := ix.content.DB.Spans(ctx, history.Filter{}, last)
	return slices.DeleteFunc(spans, func(s history.Span) bool { return s.Last > newest-unsettled }), err
}

// entry is what the index takes of a message.
type entry struct {
	id          int64
	words       string
	isOversized bool
}

// extend adds spans to an index that goes up to from, and returns the last id that it then covers.
func (ix Index) extend(ctx context.Context, tx *sql.Tx, from int64, spans []history.Span) (last int64, err error) {
	if ix.progress(ctx, tx) != from {
		return 0, errors.New("another process is building the search index")
	}
	if from == 0 {
		if _, err := tx.Exec(indexSchema); err != nil {
			return 0, err
		}
	}
	// One core reads while the other writes.
	entries := make(chan []entry, 2)
	last = from
	var reader errgroup.Group
	reader.Go(func() error {
		defer close(entries)
		for _, span := range spans {
			reached, err := ix.readEntries(ctx, span, entries)
			if err != nil {
				return err
			}
			last = max(last, reached)
		}
		return nil
	})
	if err := errors.Join(writeEntries(tx, entries), reader.Wait()); err != nil {
		return 0, err
	}
	mark, messages, err := ix.mark(ctx, last)
	if err != nil {
		return 0, err
	}
	_, err = tx.Exec(`UPDATE progress SET last = ?, mark = ?, messages = ?`, last, mark, messages)
	return last, err
}

// writeEntries empties the channel after an error too, so that the reader can end.
func writeEntries(tx *sql.Tx, entries <-chan []entry) error {
	insert, err := tx.Prepare(`INSERT INTO words (rowid, text) VALUES (?, ?)`) // it is closed with tx
	for some := range entries {
		for _, e := range some {
			switch {
			case err != nil:
			case e.isOversized:
				_, err = tx.Exec(`INSERT INTO oversized VALUES (?)`, e.id)
			default:
				_, err = insert.Exec(e.id, e.words)
			}
		}
	}
	return err
}

// readEntries sends the messages of a span that belong in the index, and returns the id of its last, or 0.
func (ix Index) readEntries(ctx context.Context, span history.Span, entries chan<- []entry) (last int64, err error) {
	messages, err := ix.content.DB.Scan(ctx, span, history.Filter{})
	if err != nil {
		return 0, err
	}
	theirs, err := ix.content.DB.Indexed(ctx, span)
	if err != nil {
		return 0, err
	}
	var some []entry
	bytes := 0
	for i := range messages {
		m := &messages[i]
		last = m.ID
		if _, isInTheirs := slices.BinarySearch(theirs, m.ID); isInTheirs && isPlain(m) {
			continue
		}
		e, err := ix.entryOf(ctx, m)
		if err != nil {
			return 0, err
		}
		some = append(some, e)
		bytes += len(e.words)
		if bytes > largestIndexed {
			entries <- some
			some = nil
			bytes = 0
		}
	}
	entries <- some
	return last, context.Cause(ctx)
}

// isPlain reports whether lossless-claw's index has all the words that we would find in a message.
func isPlain(m *store.Message) bool {
	text := m.Content.Head
	// Of the stub for a file, it has only some lines.
	if !m.IsWhole() || !readAlike(text) || strings.Contains(text, "[LCM ") {
		return false
	}
	return m.Parts == nil || text != "" && len(content.BlocksOf(*m)) == 1
}

func (ix Index) entryOf(ctx context.Context, m *store.Message) (entry, error) {
	var words strings.Builder
	read := 0
	err := ix.content.EachText(ctx, m, true, func(text string) bool {
		read += len(text)
		spaced(&words, text)
		return read <= largestIndexed
	})
	return entry{id: m.ID, words: words.String(), isOversized: read > largestIndexed}, err
}
