package openclaw

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lcmd/internal/sqlite"
)

// IsInstalled reports whether OpenClaw has a configuration or any history.
func (c Config) IsInstalled() bool {
	_, err := os.Stat(c.AgentsFolder())
	return c.root != nil || err == nil
}

// SpokenSince returns a time after since at which a person spoke to an agent, in a finished turn of a session whose key counts.
// It is zero if the agents' databases show none, or cannot be read.
func (c Config) SpokenSince(since time.Time, counts func(key string) bool) time.Time {
	agents, _ := os.ReadDir(c.AgentsFolder()) // there is none before the first session
	for _, agent := range agents {
		path := filepath.Join(c.AgentsFolder(), agent.Name(), "agent", HistoryName)
		if at := spokenIn(path, since, counts); !at.IsZero() {
			return at
		}
	}
	return time.Time{}
}

func spokenIn(path string, since time.Time, counts func(key string) bool) time.Time {
	db, err := sqlite.Open(path, sqlite.Read)
	if err != nil {
		return time.Time{}
	}
	defer db.Close()
	sessions, _ := Sessions(db) // an import reports the fault
	slices.SortFunc(sessions, func(a, b Session) int { return b.Changed.Compare(a.Changed) })
	for _, s := range sessions {
		if !s.Changed.After(since) || !s.IsDone || !counts(s.Key) {
			continue
		}
		if at := lastSpoken(db, s.ID); at.After(since) {
			return at
		}
	}
	return time.Time{}
}

// lastSpoken passes over long messages, which are packed. Only the host's own have a provenance, and commands reach no model.
func lastSpoken(db *sql.DB, session string) time.Time {
	var seconds int64
	err := db.QueryRow(`
		SELECT unixepoch(event_json ->> '$.timestamp') FROM transcript_events
		WHERE session_id = ? AND event_json ->> '$.message.role' = 'user' AND event_json ->> '$.message.provenance' IS NULL
			AND event_json ->> '$.message.excludeFromContext' IS NOT TRUE
		ORDER BY seq DESC LIMIT 1`, session).Scan(&seconds)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}
