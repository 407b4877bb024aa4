package state

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"lcmd/internal/testkit"
)

func TestFormatOneOpensWhole(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "state.db")
	testkit.Must(t, os.WriteFile(path, nil, 0o600))
	old := testkit.OpenDB(t, path)
	old.Do(migrations[0] + `; PRAGMA user_version = 1;
		INSERT INTO answers (key, scope, text) VALUES ('k', 's', 'paid for');
		INSERT INTO originals (summary_id, run, scope, original) VALUES ('sum_1', 'r', 's', '{}');
		INSERT INTO memory_files VALUES ('/m', '"known"')`)
	for _, change := range []bool{false, true} {
		s, err := For(t.Context(), dir, change)
		testkit.Must(t, err)
		var record string
		answer, _ := s.Answer("k")
		runs, runsErr := s.Runs()
		held, heldErr := s.Marked(Held, "")
		testkit.Must(t, errors.Join(runsErr, heldErr, s.MemoryRecord("/m", &record), s.Close()))
		if got := fmt.Sprint(answer, ", ", record, runs, held, old.Int(`SELECT count(*) FROM originals`)); got != "paid for, known[] [] 1" {
			t.Errorf("got %s", got)
		}
	}
}

func TestTheJournalIsBounded(t *testing.T) {
	s, err := Open(t.Context(), t.TempDir())
	testkit.Must(t, err)
	defer s.Close()
	subject := Subject{Database: "/db", Conversation: 1, Session: "agent:main:main"}
	run := func(start time.Time, bytes int) (kept int) {
		id, err := s.BeginRun(Night, start)
		testkit.Must(t, errors.Join(err, s.SaveEdit(id, subject, rand.Text())))
		testkit.Must(t, errors.Join(s.exec(`UPDATE edits SET record = zeroblob(?) WHERE run = ?`, bytes, id),
			s.FinishRun(id, Result{OK: true}, nil)))
		runs, err := s.Runs()
		if err != nil || runs[0].ID != id || runs[0].Undoable != 1 {
			t.Fatalf("run %d is not whole: %+v, %v", id, runs, err)
		}
		return len(runs)
	}
	testkit.Must(t, s.Mark(Held, subject))
	now := time.Now()
	got := fmt.Sprint(run(now.AddDate(0, 0, -journalDays-1), 1), run(now, 1), run(now, 1), run(now, journalBytes+1), run(now, 1))
	testkit.Must(t, s.exec(`WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO runs (kind, started_at) SELECT 'night', ? FROM n`, journalRuns, now.Unix()))
	got += fmt.Sprint(" ", run(now, 1))
	edits, _ := s.get(`SELECT count(*) FROM edits`)
	if held, _ := s.Marked(Held, "/db"); got != "1 1 2 1 1 1000" || edits != "1" || len(held) != 1 {
		t.Errorf("it kept %s runs, %s edits and the holds %v", got, edits, held)
	}
}
