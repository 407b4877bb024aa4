package testkit

import (
	"os"
	"path/filepath"
	"time"
)

// Agent is the database in which OpenClaw keeps an agent's sessions, with the columns that lcmd reads.
type Agent struct{ *DB }

// NewAgent makes that of the agent main in a state folder, and keeps it open as a gateway does.
func NewAgent(t T, stateDir string) *Agent {
	t.Helper()
	path := filepath.Join(stateDir, "agents", "main", "agent", "openclaw-agent.sqlite")
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(t, os.WriteFile(path, nil, 0o600))
	db := OpenDB(t, path)
	db.Do(`PRAGMA journal_mode = WAL;
		CREATE TABLE session_windows (
			session_id PRIMARY KEY, session_key, created_at, updated_at, transcript_updated_at, started_at, status,
			previous_session_id);
		CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at, PRIMARY KEY (session_id, seq))`)
	return &Agent{db}
}

// Record appends events, each the JSON of a record, to a session that may be new.
func (a *Agent) Record(session, key string, events ...string) {
	a.t.Helper()
	a.Do(`INSERT INTO session_windows (session_id, session_key, created_at, updated_at) VALUES (?1, ?2, ?3, ?3)
		ON CONFLICT DO UPDATE SET updated_at = ?3`, session, key, time.Now().UnixMilli())
	for _, event := range events {
		a.Do(`INSERT INTO transcript_events (session_id, seq, event_json, created_at)
			SELECT ?1, count(*), ?2, unixepoch(?2 ->> '$.timestamp') * 1000 FROM transcript_events WHERE session_id = ?1`, session, event)
	}
}
