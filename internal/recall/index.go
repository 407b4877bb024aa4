package recall

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/history"
)

// index is lcmd's own full-text index, a cache in the state folder. It has the
// messages for which the owner's index falls short: those with tool payloads or
// reasoning, those in a script without spaces, and those that it lacks. It only
// names candidates, which are then matched as in any scan.
type index struct {
	path string
	// last is the id up to which it and the owner's index together cover all messages.
	last int64
}

// A change to what is indexed, or how, must raise this.
const indexFormat = 2

const indexSchema = `
	DROP TABLE IF EXISTS words;
	DROP TABLE IF EXISTS oversized;
	DROP TABLE IF EXISTS progress;
	CREATE VIRTUAL TABLE words USING fts5(text, content = '', tokenize = 'porter unicode61');
	CREATE TABLE oversized (message_id INTEGER PRIMARY KEY);
	CREATE TABLE progress (last INTEGER NOT NULL, mark TEXT NOT NULL, messages INTEGER NOT NULL);
	INSERT INTO progress VALUES (0, '', 0)`

const (
	// Fewer messages than this are scanned in no time, so a small store gets no index.
	smallestIndexed = 10_000
	smallestUpdate  = 1000
	// The gateway may yet add parts to the newest messages, or prune them.
	unsettled = 100
	// A larger message is scanned by every search.
	largestIndexed = 4 << 20
	// A search spends this long on the index at most, and the next goes on.
	indexingTime  = 10 * time.Second
	spansPerWrite = 32
)

func (l *Library) indexPath() string {
	name := sha256.Sum256([]byte(l.db.Path()))
	return filepath.Join(l.StateDir, fmt.Sprintf("search-%x.db", name[:6]))
}

// mark tells the message last from one that has the same id in a restored or replaced database, and counts those up to it.
func (l *Library) mark(ctx context.Context, last int64) (mark string, messages int64, err error) {
	r, err := first(l.db.Messages(ctx, []int64{last}))
	if r == nil || err != nil {
		return "", 0, err
	}
	c, err := l.db.Coverage(ctx, last)
	digest := sha256.Sum256(fmt.Append(nil, c.HasIndex, r.At.UnixMilli(), r.Role, len(r.Parts), r.Content.Head))
	return fmt.Sprintf("%d %x", indexFormat, digest), c.Messages, err
}

// progress returns how far the index goes: 0 if it is missing, damaged or of another database.
func (l *Library) progress(ctx context.Context, db sqlite.Querier) (last int64) {
	var stored string
	var seen int64
	if sqlite.Each(db, `SELECT last, mark, messages FROM progress`, nil, []any{&last, &stored, &seen}, func() {}) != nil {
		return 0
	}
	// Messages may go. If there are more, a backup has brought back some that the index never saw.
	if mark, messages, err := l.mark(ctx, last); err != nil || mark == "" || mark != stored || messages > seen {
		return 0
	}
	return last
}

func (ix index) use(mode sqlite.Mode, fn func(*sql.DB) error) error {
	db, err := sqlite.Open(ix.path, mode)
	if err != nil {
		return err
	}
	return errors.Join(fn(db), db.Close())
}

func (l *Library) readIndex(ctx context.Context) index {
	ix := index{path: l.indexPath()}
	_ = ix.use(sqlite.Read, func(db *sql.DB) error { // without an index, everything is scanned
		ix.last = l.progress(ctx, db)
		return nil
	})
	return ix
}

// TendIndex brings the search index up to date if it is in use: if a search has started one, or if
// Claude Code's conversations alone need one, as their MCP server writes nothing. For that reason it also
// searches those for secrets. What it has done stands if ctx ends first.
func (l *Library) TendIndex(ctx context.Context) error {
	f, err := l.filter(ctx, Selection{Prefix: store.ImportedPrefix})
	if err != nil {
		return err
	}
	if err := l.tendFindings(ctx, f.Conversations); err != nil {
		return err
	}
	if _, err := os.Stat(l.indexPath()); err != nil {
		if n, err := l.db.Count(ctx, f, smallestIndexed); n < smallestIndexed || err != nil {
			return err
		}
	}
	_, err = l.updateIndex(ctx, l.readIndex(ctx))
	return err
}

func (l *Library) updateIndex(ctx context.Context, ix index) (index, error) {
	newest, err := l.db.LastMessage(ctx)
	if err != nil || newest < smallestIndexed || newest-ix.last < smallestUpdate {
		return ix, err
	}
	spans, err := l.db.Spans(ctx, history.Filter{}, ix.last)
	if err != nil {
		return ix, err
	}
	if spans = slices.DeleteFunc(spans, func(s history.Span) bool { return s.Last > newest-unsettled }); len(spans) == 0 {
		return ix, nil
	}
	if err := os.MkdirAll(filepath.Dir(ix.path), 0o700); err != nil {
		return ix, err
	}
	// Closing an existing file would drop SQLite's locks on it.
	if file, err := os.OpenFile(ix.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = file.Close() // it is empty
	}
	err = ix.use(sqlite.Write, func(db *sql.DB) error {
		for some := range slices.Chunk(spans, spansPerWrite) {
			var last int64
			err := sqlite.InTx(ctx, db, func(tx *sql.Tx) (err error) {
				last, err = l.extendIndex(ctx, tx, ix.last, some)
				return err
			})
			if err != nil {
				return err
			}
			ix.last = last
		}
		return nil
	})
	ix.dropIfDamaged(l, err)
	return ix, err
}

// dropIfDamaged makes way for a new index, unless it is the store that is damaged.
func (ix index) dropIfDamaged(l *Library, err error) {
	if code := sqlite.CodeOf(err); l.KeepIndex && !store.Unusable(err) && (code == sqlite.Corrupt || code == sqlite.NotADB) {
		_ = os.Remove(ix.path) // the search goes on without it either way
	}
}

// entry is what the index takes of a message.
type entry struct {
	id          int64
	words       string
	isOversized bool
}

// extendIndex adds spans to an index that goes up to from, and returns the last id that it then covers.
func (l *Library) extendIndex(ctx context.Context, tx *sql.Tx, from int64, spans []history.Span) (last int64, err error) {
	if l.progress(ctx, tx) != from {
		return 0, errors.New("another process is building the search index")
	}
	if from == 0 {
		if _, err := tx.Exec(indexSchema); err != nil {
			return 0, err
		}
	}
	insert, err := tx.Prepare(`INSERT INTO words (rowid, text) VALUES (?, ?)`)
	if err != nil {
		return 0, err
	}
	defer insert.Close()
	// One core reads while the other writes.
	entries, read := make(chan []entry, 2), make(chan error, 1)
	last = from
	go func() {
		defer close(entries)
		var err error
		for i := 0; i < len(spans) && err == nil; i++ {
			last, err = l.readEntries(ctx, spans[i], last, entries)
		}
		read <- err
	}()
	for some := range entries {
		for i := 0; i < len(some) && err == nil; i++ {
			if some[i].isOversized {
				_, err = tx.Exec(`INSERT INTO oversized VALUES (?)`, some[i].id)
			} else {
				_, err = insert.Exec(some[i].id, some[i].words)
			}
		}
	}
	if err = errors.Join(err, <-read); err != nil {
		return 0, err
	}
	mark, messages, err := l.mark(ctx, last)
	if err == nil {
		_, err = tx.Exec(`UPDATE progress SET last = ?, mark = ?, messages = ?`, last, mark, messages)
	}
	return last, err
}

// readEntries sends the messages of a span that belong in the index, and returns the id of its last, or else last.
func (l *Library) readEntries(ctx context.Context, span history.Span, last int64, entries chan<- []entry) (int64, error) {
	rows, err := l.db.Scan(ctx, span, history.Filter{})
	if err != nil {
		return 0, err
	}
	indexed, err := l.db.Indexed(ctx, span)
	if err != nil {
		return 0, err
	}
	var some []entry
	s, bytes := search{Library: l}, 0
	for i, row := range rows {
		last = row.ID
		// Of the stub for a file, the owner indexes only some lines.
		content := row.Content.Head
		if _, found := slices.BinarySearch(indexed, row.ID); found && row.IsWhole() && (row.Parts == nil || len(blocksOf(row)) == 1 && content != "") &&
			readAlike(content) && !strings.Contains(content, "[LCM ") {
			continue
		}
		var words collector
		if err := s.feed(ctx, &words, &rows[i]); err != nil {
			return 0, err
		}
		some, bytes = append(some, entry{row.ID, words.String(), words.read > largestIndexed}), bytes+words.Len()
		if bytes > largestIndexed {
			entries <- some
			some, bytes = nil, 0
		}
	}
	entries <- some
	return last, context.Cause(ctx)
}

// collector gathers the words that a search would be fed.
type collector struct {
	strings.Builder
	read int
}

func (c *collector) reset() {}

func (c *collector) feed(text string) bool {
	c.read += len(text)
	spaced(&c.Builder, text)
	return c.read > largestIndexed
}

// match returns the messages that match an FTS5 query, at most limit of them unless that is -1.
func (ix index) match(query string, order history.Order, limit int) (ids, oversized []int64, err error) {
	by := "rowid DESC"
	if order == history.BestFirst {
		by = "bm25(words), " + by
	}
	err = ix.use(sqlite.Read, func(db *sql.DB) error {
		if oversized, err = sqlite.Column[int64](db, `SELECT message_id FROM oversized WHERE message_id <= ?`, ix.last); err != nil {
			return err
		}
		ids, err = sqlite.Column[int64](db, `SELECT rowid FROM words WHERE words MATCH ? AND rowid <= ? ORDER BY `+by+` LIMIT ?`, query, ix.last, limit)
		return err
	})
	return ids, oversized, err
}
