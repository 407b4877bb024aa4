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
)

// A change to what is indexed, or how, must raise this.
const indexFormat = 4

// Index is lcmd's own index of passages and their vectors, a cache in the state folder.
// It has a rollback journal and no write-ahead log, so what is removed from its one file is gone.
type Index struct {
	Path   string
	corpus Corpus
}

// IndexOf returns the private index of a database, for a caller that may change it. It need not exist.
func IndexOf(stateDir string, of content.Reader) Index {
	return Corpus{Content: of, StateDir: stateDir, KeepIndex: true}.Index()
}

// Index returns the private index of the corpus's database, which need not exist.
func (c Corpus) Index() Index {
	name := sha256.Sum256([]byte(c.Content.DB.Path()))
	return Index{Path: filepath.Join(c.StateDir, fmt.Sprintf("search-%x.db", name[:6])), corpus: c}
}

var errOtherFormat = errors.New("the search index is of another version of lcmd")

// open returns the index if it has our format. Both readers and writers wait for a commit that is under way.
func (ix Index) open(mode sqlite.Mode) (*sql.DB, error) {
	db, err := sqlite.Open(ix.Path, mode)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	var format int
	_, err = db.Exec(`PRAGMA busy_timeout = 5000; PRAGMA cache_size = -2000`)
	if err == nil && mode == sqlite.Write {
		err = sqlite.InTx(context.Background(), db, ix.startIfEmpty)
	}
	if err == nil {
		err = db.QueryRow(`PRAGMA user_version`).Scan(&format)
	}
	if err == nil && format != indexFormat {
		err = errOtherFormat
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// about has one row. Its model is the one that made the vectors.
const indexTables = wordTables + vectorTables + `
	INSERT INTO words (words, rank) VALUES ('hashsize', 8000000), ('automerge', 8);
	CREATE TABLE about (database TEXT NOT NULL, passages INTEGER NOT NULL, model TEXT NOT NULL);`

func (ix Index) startIfEmpty(tx *sql.Tx) error {
	var tables int
	if err := tx.QueryRow(`SELECT count(*) FROM sqlite_schema`).Scan(&tables); err != nil || tables > 0 {
		return err
	}
	if _, err := tx.Exec(fmt.Sprint(indexTables, `PRAGMA user_version = `, indexFormat)); err != nil {
		return err
	}
	_, err := tx.Exec(`INSERT INTO about VALUES (?, 0, '')`, ix.corpus.Content.DB.Path())
	return err
}

// write runs fn on the index. It starts one in the place of none, or of one that is beyond use.
func (ix Index) write(fn func(*sql.DB) error) error {
	db, err := ix.openOrCreate()
	if isUseless(err) {
		ix.dropIfDamaged(err)
		db, err = ix.openOrCreate()
	}
	if err != nil {
		return err
	}
	err = errors.Join(fn(db), db.Close())
	ix.dropIfDamaged(err)
	return err
}

func (ix Index) openOrCreate() (*sql.DB, error) {
	if err := os.MkdirAll(filepath.Dir(ix.Path), 0o700); err != nil {
		return nil, err
	}
	// Closing an existing file would drop SQLite's locks on it.
	if file, err := os.OpenFile(ix.Path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = file.Close() // it is empty
	}
	return ix.open(sqlite.Write)
}

// isUseless reports whether err shows that the index, and not the store, is beyond use.
func isUseless(err error) bool {
	code := sqlite.CodeOf(err)
	return errors.Is(err, errOtherFormat) || !store.Unusable(err) && (code == sqlite.Corrupt || code == sqlite.NotADB)
}

// dropIfDamaged makes way for a new index.
func (ix Index) dropIfDamaged(err error) {
	if ix.corpus.KeepIndex && isUseless(err) {
		_ = removeIndex(ix.Path) // the search goes on without it either way
	}
}

func removeIndex(path string) error {
	return errors.Join(os.RemoveAll(path+"-journal"), os.RemoveAll(path))
}
