package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/testkit"
	"lcmd/store"
	"lcmd/store/history"
)

func open(t *testing.T, db *testkit.DB) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), db.Path, store.Options{LockWait: 300 * time.Millisecond})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, s.Close()) })
	return s
}

func TestOtherFilesAreRefusedByCauseAndLeftAlone(t *testing.T) {
	edit := func(query string) func(*testkit.DB) {
		return func(db *testkit.DB) { db.Do(query); testkit.Must(t, db.Close()) }
	}
	rewrite := func(change func([]byte) []byte) func(*testkit.DB) {
		return func(db *testkit.DB) {
			testkit.Must(t, db.Close())
			data, err := os.ReadFile(db.Path)
			testkit.Must(t, err)
			testkit.Must(t, os.WriteFile(db.Path, change(data), 0o600))
		}
	}
	for name, c := range map[string]struct {
		spoil func(*testkit.DB)
		cause error
		says  string
	}{
		"claude-lcm":     {edit(`ALTER TABLE context_items ADD COLUMN item_id TEXT`), store.ErrSchema, "claude-lcm"},
		"missing column": {edit(`ALTER TABLE summaries DROP COLUMN file_ids`), store.ErrSchema, "summaries.file_ids"},
		"missing table":  {edit(`DROP TABLE summary_parents`), store.ErrSchema, "no table summary_parents"},
		"empty":          {rewrite(func([]byte) []byte { return nil }), store.ErrSchema, "empty"},
		"text":           {rewrite(func([]byte) []byte { return bytes.Repeat([]byte("notes\n"), 99) }), store.ErrNotSQLite, "not a SQLite"},
		"cut short":      {rewrite(func(b []byte) []byte { return b[:len(b)/2] }), store.ErrCorrupt, "corrupt"},
		"overwritten":    {rewrite(func(b []byte) []byte { clear(b[len(b)/2:][:8192]); return b }), store.ErrCorrupt, "corrupt"},
		"read-only": {func(db *testkit.DB) {
			testkit.Must(t, errors.Join(db.Close(), os.Chmod(db.Path, 0o444)))
		}, store.ErrReadOnly, "read-only"},
	} {
		t.Run(name, func(t *testing.T) {
			db := testkit.NewDB(t, "0.15")
			db.AddIdle("agent:main:main", 300)
			c.spoil(db)
			before, _ := os.ReadFile(db.Path)

			s, err := store.Open(t.Context(), db.Path, store.Options{})
			if err == nil {
				err = errors.Join(s.CheckPages(t.Context()), s.Close())
			}
			if !errors.Is(err, c.cause) || !strings.Contains(err.Error(), c.says) || !strings.Contains(err.Error(), "lcm.db") {
				t.Errorf("got %v", err)
			}
			after, _ := os.ReadFile(db.Path)
			if files, _ := os.ReadDir(filepath.Dir(db.Path)); !bytes.Equal(before, after) || len(files) != 1 {
				t.Errorf("the file changed, or its folder now holds %v", files)
			}
		})
	}
}

func TestAMissingFileIsNotCreated(t *testing.T) {
	dir := t.TempDir()
	_, err := store.Open(t.Context(), filepath.Join(dir, "lcm.db"), store.Options{})
	if files, _ := os.ReadDir(dir); !errors.Is(err, store.ErrNotFound) || len(files) > 0 {
		t.Errorf("got %v and files %v", err, files)
	}
}

func TestAPathStaysAPath(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	db.AddIdle("agent:main:main", 1)
	testkit.Must(t, db.Close())
	odd := filepath.Join(t.TempDir(), "my 100%25 notes?mode=memory#é.db")
	testkit.Must(t, os.Symlink(odd, db.Path+".link"))
	data, err := os.ReadFile(db.Path)
	testkit.Must(t, errors.Join(err, os.WriteFile(odd, data, 0o600)))
	db.Path += ".link"
	if all, err := open(t, db).Outlines(t.Context(), 0); err != nil || len(all) != 1 {
		t.Errorf("got %v, %v", all, err)
	}
}

func openReader(t *testing.T, db *testkit.DB) *history.Reader {
	t.Helper()
	h, err := history.Open(t.Context(), db.Path, history.Options{})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, h.Close()) })
	return h
}
