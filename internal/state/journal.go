package state

import (
	"bytes"
	"compress/zlib"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"lcmd/internal/sqlite"
)

// The journal keeps the runs that are within all of these bounds, and always the newest.
const (
	journalDays  = 90
	journalRuns  = 1000
	journalBytes = 64 << 20
)

// The format in which the journal's tables came.
const journalFormat = 2

// Kind says what a run was for.
type Kind string

// The kinds. A night does both jobs on everything; a part is limited to a job or to some sessions.
const (
	Night Kind = "night"
	Part  Kind = "part"
	Retry Kind = "retry"
	Fix   Kind = "fix"
)

// Run is one entry of the journal.
type Run struct {
	ID        int64     `json:"id"`
	Kind      Kind      `json:"kind"`
	StartedAt time.Time `json:"started_at"`
	// Finished is unset for a run that is under way or was killed.
	Finished bool `json:"finished"`
	Result
	// Undoable counts the conversations in which its work can be taken back, and Undone those in which it was.
	Undoable int `json:"undoable"`
	Undone   int `json:"undone"`
}

// Result is a finished run in brief. Its JSON form is stored.
type Result struct {
	OK          bool    `json:"ok"`
	Interrupted bool    `json:"interrupted,omitempty"`
	Headline    string  `json:"headline"`
	Seconds     float64 `json:"seconds"`
	// TokensBefore and TokensAfter add up the contexts that the run changed.
	TokensBefore int `json:"tokens_before"`
	TokensAfter  int `json:"tokens_after"`
	Calls        int `json:"calls"`
}

// BeginRun enters a run in the journal and returns its id.
func (s *State) BeginRun(kind Kind, start time.Time) (id int64, err error) {
	err = s.db.QueryRow(`INSERT INTO runs (kind, started_at) VALUES (?, ?) RETURNING id`, kind, start.Unix()).Scan(&id)
	return id, s.explain(err)
}

// FinishRun stores how a run ended, and drops the runs that are past the journal's bounds.
func (s *State) FinishRun(id int64, result Result, report any) error {
	packed, err := pack(report)
	if err == nil {
		err = s.putJSON(`UPDATE runs SET report = ?1, result = ?3 WHERE id = ?2`, result, packed, id)
	}
	if err != nil {
		return err
	}
	return s.exec(`
		DELETE FROM runs WHERE id < ? AND id IN (
			SELECT id FROM (
				SELECT id, started_at, row_number() OVER newest AS number,
					total(coalesce(length(report), 0) + (SELECT total(length(record)) FROM edits WHERE run = id)) OVER newest AS bytes
				FROM runs WINDOW newest AS (ORDER BY id DESC))
			WHERE started_at < ? OR number > ? OR bytes > ?)`,
		id, time.Now().AddDate(0, 0, -journalDays).Unix(), journalRuns, journalBytes)
}

// Runs lists the journal, newest first.
func (s *State) Runs() ([]Run, error) {
	runs := []Run{}
	if s.format < journalFormat {
		return runs, nil
	}
	var (
		run     Run
		started int64
		result  string
		damage  error
	)
	err := sqlite.Each(s.db, `
		SELECT id, kind, started_at, result IS NOT NULL, coalesce(result, '{}'),
			(SELECT count(DISTINCT conversation) FROM edits WHERE run = id), undone
		FROM runs ORDER BY id DESC`, nil, []any{&run.ID, &run.Kind, &started, &run.Finished, &result, &run.Undoable, &run.Undone},
		func() {
			run.StartedAt, run.Result = time.Unix(started, 0).UTC(), Result{}
			damage = errors.Join(damage, json.Unmarshal([]byte(result), &run.Result))
			runs = append(runs, run)
		})
	return runs, s.explain(errors.Join(err, damage))
}

// Report reads the report of a finished run.
func (s *State) Report(run int64, report any) error {
	var packed []byte
	if err := s.db.QueryRow(`SELECT report FROM runs WHERE id = ?`, run).Scan(&packed); err != nil {
		return s.explain(err)
	}
	return s.explain(unpack(packed, report))
}

// Subject is a conversation of one database.
type Subject struct {
	Database     string `json:"database"`
	Conversation int64  `json:"id"`
	Session      string `json:"session"`
	// CreatedAt is the conversation's own time, if a mark has it. Another database may have the same number and session.
	CreatedAt string `json:"-"`
}

// SaveEdit keeps what it takes to undo a change that is about to be made, and marks the conversation for an audit.
func (s *State) SaveEdit(run int64, subject Subject, edit any) error {
	packed, err := pack(edit)
	if err != nil {
		return err
	}
	return s.inTx(func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO edits (run, database, conversation, session, record) VALUES (?, ?, ?, ?, ?)`,
			run, subject.Database, subject.Conversation, subject.Session, packed)
		if err == nil {
			_, err = tx.Exec(markQuery, Watched, subject.Database, subject.Conversation, subject.Session, subject.CreatedAt)
		}
		return err
	})
}

// Edited lists the conversations in which a run's work can be taken back.
func (s *State) Edited(run int64) ([]Subject, error) {
	return s.subjects(`SELECT DISTINCT database, conversation, session, '' FROM edits WHERE run = ? ORDER BY 2`, run)
}

// Edits returns what SaveEdit kept of a run's work on a conversation, oldest first.
func Edits[T any](s *State, run int64, subject Subject) ([]T, error) {
	records, err := sqlite.Column[[]byte](s.db,
		`SELECT record FROM edits WHERE run = ? AND conversation = ? ORDER BY rowid`, run, subject.Conversation)
	edits := make([]T, len(records))
	for i := 0; err == nil && i < len(records); i++ {
		err = unpack(records[i], &edits[i])
	}
	return edits, s.explain(err)
}

// LaterEditor returns the newest run after the given one whose work on a conversation still stands, or 0.
func (s *State) LaterEditor(run int64, subject Subject) (later int64, err error) {
	err = s.db.QueryRow(`SELECT coalesce(max(run), 0) FROM edits WHERE run > ? AND conversation = ? AND database = ?`,
		run, subject.Conversation, subject.Database).Scan(&later)
	return later, s.explain(err)
}

// DropEdits forgets a run's work on a conversation, which has been undone or else never took effect.
func (s *State) DropEdits(run int64, subject Subject, undone bool) error {
	return s.inTx(func(tx *sql.Tx) error {
		_, err := tx.Exec(`DELETE FROM edits WHERE run = ? AND conversation = ?`, run, subject.Conversation)
		if err == nil && undone {
			_, err = tx.Exec(`UPDATE runs SET undone = undone + 1 WHERE id = ?`, run)
		}
		return err
	})
}

// compressor takes a megabyte to set up, and a run may edit thousands of conversations.
var compressor struct {
	sync.Mutex
	*zlib.Writer
}

func pack(value any) ([]byte, error) {
	compressor.Lock()
	defer compressor.Unlock()
	if compressor.Writer == nil {
		compressor.Writer, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	}
	var packed bytes.Buffer
	compressor.Reset(&packed)
	err := errors.Join(json.NewEncoder(compressor.Writer).Encode(value), compressor.Close())
	return packed.Bytes(), err
}

func unpack(packed []byte, into any) error {
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(r).Decode(into)
	}
	if err != nil {
		return fmt.Errorf("a record of the journal is damaged: %w", err)
	}
	return nil
}
