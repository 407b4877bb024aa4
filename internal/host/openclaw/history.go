package openclaw

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"lcmd/internal/sqlite"
)

// HistoryName is the name of the database in which an agent has kept its sessions since 2026.7.2.
// It also holds the agent's credentials, so no table is read but those of its sessions.
const HistoryName = "openclaw-agent.sqlite"

// ErrNoHistory is the error for a database that is not an agent's.
var ErrNoHistory = errors.New("it holds no sessions of OpenClaw")

// AgentsFolder has a folder for each agent, with its database in agent, and its archives and older sessions in sessions.
func (c Config) AgentsFolder() string { return filepath.Join(c.StateDir, "agents") }

// Session is one that an agent's database lists.
type Session struct {
	ID, Key string
	// First is set after a rewind, which copies a session under a new id. It is the id under which that began.
	First string
	// IsCurrent is set for the session that its key leads to, and for those of which that is a copy.
	IsCurrent bool
	// LastSeq is that of its last event, and -1 if they have all gone to an archive.
	LastSeq int64
	Changed time.Time
	// RunningSince is set while a turn is under way.
	RunningSince time.Time
	// IsDone is unset while a turn is under way, and after one that failed or was stopped.
	IsDone bool

	mayBePacked bool
}

// A turn that has been silent for this long was cut off.
const longestSilence = 24 * time.Hour

// Sessions returns those of an agent's database, the deleted ones first and the rest in the order in which they began.
func Sessions(db *sql.DB) (sessions []Session, err error) {
	columns, err := columnsOf(db, "transcript_events", "sessions", "session_windows", "session_nodes", "session_transcript_archives")
	if err != nil || !columns["transcript_events.session_id"] {
		return nil, cmp.Or(err, ErrNoHistory)
	}
	windows := `session_windows`
	if columns["sessions.session_key"] {
		windows = `sessions` // its name before schema 14
	}
	current := `SELECT session_id FROM ` + windows + ` WHERE session_key = w.session_key ORDER BY created_at DESC, rowid DESC`
	if columns["session_nodes.current_session_id"] {
		current = `SELECT current_session_id FROM session_nodes WHERE session_key = w.session_key`
	}
	rewound := `NULL`
	if columns[windows+".previous_session_id"] {
		const timeOfEvent = `SELECT created_at FROM transcript_events WHERE session_id = w.session_id AND seq = `
		rewound = `iif((` + timeOfEvent + `1) < (` + timeOfEvent + `0), previous_session_id, NULL)`
	}
	query := `
		SELECT session_id, session_key, coalesce(` + rewound + `, ''), session_id IS (` + current + `),
			coalesce((SELECT max(seq) FROM transcript_events WHERE session_id = w.session_id), -1),
			coalesce(transcript_updated_at, updated_at), coalesce(status, 'done'), coalesce(started_at, updated_at), created_at AS began
		FROM ` + windows + ` w`
	if columns["session_transcript_archives.session_key"] {
		query += ` UNION ALL SELECT session_id, session_key, '', FALSE, -1, 0, 'done', 0, 0 FROM session_transcript_archives`
	}
	s := Session{mayBePacked: columns["transcript_events.event_zstd"]}
	var status string
	var changed, started, began int64
	fields := []any{&s.ID, &s.Key, &s.First, &s.IsCurrent, &s.LastSeq, &changed, &status, &started, &began}
	err = sqlite.Each(db, query+` ORDER BY began`, nil, fields, func() {
		s.Changed = time.UnixMilli(changed)
		s.IsDone = status == "done"
		s.RunningSince = time.Time{}
		if status == "running" && time.Since(s.Changed) < longestSilence {
			s.RunningSince = time.UnixMilli(started)
		}
		sessions = append(sessions, s)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list OpenClaw's sessions: %w", err)
	}
	joinRewinds(sessions)
	return sessions, nil
}

// joinRewinds takes sessions whose First is still the one just before them.
func joinRewinds(sessions []Session) {
	firsts := map[string]string{}
	isCurrent := map[string]bool{}
	for i, s := range sessions {
		first := cmp.Or(firsts[s.First], s.First)
		sessions[i].First, firsts[s.ID] = first, first
		if s.IsCurrent {
			isCurrent[cmp.Or(first, s.ID)] = true
		}
	}
	for i, s := range sessions {
		sessions[i].IsCurrent = isCurrent[cmp.Or(s.First, s.ID)]
	}
}

// columnsOf returns the columns that some tables have, as TABLE.COLUMN.
func columnsOf(db *sql.DB, tables ...string) (map[string]bool, error) {
	columns := map[string]bool{}
	for _, table := range tables {
		names, err := sqlite.Column[string](db, `SELECT name FROM pragma_table_info(?)`, table)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			columns[table+"."+name] = true
		}
	}
	return columns, nil
}

// SessionsBeside returns the sessions of the agent whose archives are in a folder.
func SessionsBeside(folder string) ([]Session, error) {
	if filepath.Base(folder) == "cold" {
		folder = filepath.Dir(folder)
	}
	db, err := sqlite.Open(filepath.Join(filepath.Dir(folder), "agent", HistoryName), sqlite.Read)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return Sessions(db)
}

// Event is one record of a session.
type Event struct {
	Seq      int64
	data     []byte
	isPacked bool
}

const longestEvent = 64 << 20

var eventDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(longestEvent))
})

// JSON returns the record, unpacked if need be.
func (e Event) JSON() ([]byte, error) {
	if !e.isPacked {
		return e.data, nil
	}
	decoder, err := eventDecoder()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(e.data, nil)
}

// EachEvent visits in order the events that a session had when it was listed.
// It reads a few at a time, as a long reading would keep the gateway's log from shrinking.
func EachEvent(db *sql.DB, s Session, visit func(Event) error) error {
	data := `event_json`
	if s.mayBePacked {
		data = `coalesce(event_json, event_zstd)`
	}
	query := `SELECT seq, ` + data + `, event_json IS NULL FROM transcript_events
		WHERE session_id = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT 32`
	last := Event{Seq: -1}
	for last.Seq < s.LastSeq {
		var events []Event
		err := sqlite.Each(db, query, []any{s.ID, last.Seq, s.LastSeq}, []any{&last.Seq, &last.data, &last.isPacked}, func() {
			events = append(events, last)
		})
		if err != nil || events == nil {
			return err
		}
		for _, e := range events {
			if err := visit(e); err != nil {
				return err
			}
		}
	}
	return nil
}
