package search

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"lcmd/internal/content"
	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/history"
)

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

// Index is lcmd's own full-text index, a cache in the state folder. It has the
// messages for which lossless-claw's index falls short: those with tool payloads or
// reasoning, those in a script without spaces, and those that it lacks.
type Index struct {
	Path string

	content  content.Reader
	mayWrite bool
}

// IndexOf returns the private index of a database, for a caller that may change it. It need not exist.
func IndexOf(stateDir string, of content.Reader) Index {
	return Corpus{Content: of, StateDir: stateDir, KeepIndex: true}.Index()
}

// Index returns the private index of the corpus's database, which need not exist.
func (c Corpus) Index() Index {
	name := sha256.Sum256([]byte(c.Content.DB.Path()))
	return Index{Path: filepath.Join(c.StateDir, fmt.Sprintf("search-%x.db", name[:6])), content: c.Content, mayWrite: c.KeepIndex}
}

// Last returns the id up to which it and lossless-claw's index together cover all messages.
// That is 0 if it is missing, damaged or of another database.
func (ix Index) Last(ctx context.Context) (last int64) {
	_ = ix.use(sqlite.Read, func(db *sql.DB) error { // without an index, everything is scanned
		last = ix.progress(ctx, db)
		return nil
	})
	return last
}

func (ix Index) progress(ctx context.Context, db sqlite.Querier) (last int64) {
	var stored string
	var seen int64
	err := sqlite.Each(db, `SELECT last, mark, messages FROM progress`, nil, []any{&last, &stored, &seen}, func() {})
	if err != nil {
		return 0
	}
	// Messages may go. If there are more, a backup has brought back some that the index never saw.
	mark, messages, err := ix.mark(ctx, last)
	if err != nil || mark == "" || mark != stored || messages > seen {
		return 0
	}
	return last
}

// mark tells the message last from one that has the same id in a restored or replaced database, and counts those up to it.
func (ix Index) mark(ctx context.Context, last int64) (mark string, messages int64, err error) {
	found, err := ix.content.DB.Messages(ctx, []int64{last})
	if len(found) == 0 || err != nil {
		return "", 0, err
	}
	m := found[0]
	c, err := ix.content.DB.Coverage(ctx, last)
	digest := sha256.Sum256(fmt.Append(nil, c.HasIndex, m.At.UnixMilli(), m.Role, len(m.Parts), m.Content.Head))
	return fmt.Sprintf("%d %x", indexFormat, digest), c.Messages, err
}

func (ix Index) use(mode sqlite.Mode, fn func(*sql.DB) error) error {
	db, err := sqlite.Open(ix.Path, mode)
	if err != nil {
		return err
	}
	return errors.Join(fn(db), db.Close())
}

// dropIfDamaged makes way for a new index, unless it is the store that is damaged.
func (ix Index) dropIfDamaged(err error) {
	code := sqlite.CodeOf(err)
	if ix.mayWrite && !store.Unusable(err) && (code == sqlite.Corrupt || code == sqlite.NotADB) {
		_ = os.Remove(ix.Path) // the search goes on without it either way
	}
}

// match returns the messages up to last that match an FTS5 query, at most limit of them unless that is -1.
// It also returns those that were too large to be indexed.
func (ix Index) match(query string, last int64, order history.Order, limit int) (ids, oversized []int64, err error) {
	by := "rowid DESC"
	if order == history.BestFirst {
		by = "bm25(words), " + by
	}
	err = ix.use(sqlite.Read, func(db *sql.DB) (err error) {
		oversized, err = sqlite.Column[int64](db, `SELECT message_id FROM oversized WHERE message_id <= ?`, last)
		if err != nil {
			return err
		}
		ids, err = sqlite.Column[int64](db, `
			SELECT rowid FROM words WHERE words MATCH ? AND rowid <= ? ORDER BY `+by+` LIMIT ?`, query, last, limit)
		return err
	})
	return ids, oversized, err
}
