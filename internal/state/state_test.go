package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/sqlite"
	"lcmd/internal/testkit"
)

func TestWorkOutlivesARunUntilItIsForgotten(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	for run := 1; run <= 2; run++ {
		s, err := Open(t.Context(), dir)
		testkit.Must(t, err)
		if _, err := Open(t.Context(), dir); !errors.Is(err, ErrRunning) {
			t.Errorf("a second run gave %v", err)
		}
		testkit.Must(t, errors.Join(s.SaveAnswer("a", "k1", "one"), s.SaveAnswer("b", "k2", "two"), s.SaveChunks("a", [][2]int64{{1, 9}})))
		for range 2 {
			if runs, err := s.Strike("a", "k3"); err != nil || runs != run {
				t.Errorf("run %d counts %d runs (%v)", run, runs, err)
			}
		}
		testkit.Must(t, errors.Join(s.Forget("b"), s.Close()))
	}
	s, err := Peek(dir)
	testkit.Must(t, err)
	one, _ := s.Answer("k1")
	two, _ := s.Answer("k2")
	chunks, _ := s.Chunks("a")
	if got := fmt.Sprintf("%q %q %v", one, two, chunks); got != `"one" "" [[1 9]]` {
		t.Errorf("got %s", got)
	}
	testkit.Must(t, s.Close())
	testkit.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestAnAnswerOutlivesARemovalOnlyIfAllItsSourcesAreKnownToStay(t *testing.T) {
	s, err := Open(t.Context(), t.TempDir())
	testkit.Must(t, err)
	defer s.Close()
	testkit.Must(t, errors.Join(
		s.SaveAnswer("a", "stays", "text", "2", "3"), s.SaveAnswer("a", "goes", "text", "2", "1"),
		s.SaveAnswer("repair a", "repair", "text", "1"), s.SaveAnswer("b", "other", "text", "1"), s.SaveAnswer("a", "note", "{}"),
		s.exec(`INSERT INTO answers (key, scope, text) VALUES ('older', 'a', 'text')`)))
	testkit.Must(t, s.DropAnswers("lcm.db", 1, "a", func(source string) bool { return source != "1" }))
	keys, err := sqlite.Column[string](s.db, `SELECT key FROM answers ORDER BY key`)
	if want := []string{"note", "other", "stays"}; err != nil || !slices.Equal(keys, want) {
		t.Errorf("got %v, %v; want %v", keys, err, want)
	}
}

func TestABatchIsOnRecordOnlyWhileItsProviderMayKeepIt(t *testing.T) {
	s, err := Open(t.Context(), t.TempDir())
	testkit.Must(t, err)
	defer s.Close()
	testkit.Must(t, s.exec(`INSERT INTO batches VALUES ('a', '{"name":"a"}', unixepoch('now', '-32 days')),
		('b', '{"name":"b"}', unixepoch('now', '-30 days'))`))
	testkit.Must(t, s.dropOldWork())
	if batches, err := s.Batches(); err != nil || len(batches) != 1 || batches[0].Name != "b" {
		t.Errorf("got %+v, %v", batches, err)
	}
}

func TestPeekCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	s, err := Peek(dir)
	testkit.Must(t, err)
	answer, err := s.Answer("k")
	if _, statErr := os.Stat(dir); answer != "" || errors.Join(err, s.Close()) != nil || statErr == nil {
		t.Errorf("got %q, %v, and the folder: %v", answer, err, statErr)
	}
}

func TestAFileThatCannotBeUsedIsNamed(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(t.Context(), dir)
	testkit.Must(t, err)
	testkit.Must(t, errors.Join(s.exec(`PRAGMA user_version = 99`), s.Close()))
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "newer lcmd") {
		t.Errorf("got %v", err)
	}
	testkit.Must(t, os.WriteFile(s.path, []byte(strings.Repeat("junk", 999)), 0o600))
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "state.db is damaged") {
		t.Errorf("got %v", err)
	}
}

// A table that is in neither list would keep a forgotten text.
func TestEachTableIsRedactedOrHoldsNoText(t *testing.T) {
	s, err := Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	tables, err := sqlite.Column[string](s.db, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`)
	if err != nil {
		t.Fatal(err)
	}
	withoutText := []string{"strikes", "chunks", "batches", "exams", "tombstones", "erasures"}
	for _, table := range tables {
		isRedacted := slices.ContainsFunc(textColumns, func(c textColumn) bool { return c.table == table })
		if !isRedacted && !slices.Contains(withoutText, table) {
			t.Errorf("if %s can hold a piece of a conversation, add it to textColumns", table)
		}
	}
}
