// Package openclaw edits a memory file without costing it OpenClaw's trust.
//
// OpenClaw records the hash of each memory file that an agent writes. If the file
// has another hash at the agent's next write, it is left out of later sessions.
// This package reads that record, and has OpenClaw make the edit, so that the
// record follows. Its rules are those of OpenClaw 2026.9.6.
package openclaw

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"lcmd/internal/sqlite"
)

// Host is one installation of OpenClaw. Its openclaw command comes from PATH.
type Host struct{ StateDir, ConfigPath string }

// Trust is what OpenClaw's provenance record says about a file.
type Trust int

// The states of a record.
const (
	NoRecord  Trust = iota // no agent has written the file
	Trusted                // an agent wrote exactly this content
	Stale                  // changed from outside; the agent's next write makes it Untrusted
	Untrusted              // left out of new sessions
)

func (t Trust) String() string {
	switch t {
	case NoRecord:
		return "no record"
	case Trusted:
		return "trusted"
	case Stale:
		return "stale"
	case Untrusted:
		return "untrusted"
	}
	return fmt.Sprintf("Trust(%d)", int(t))
}

// Each try waits out SQLite's busy timeout.
const busyTries = 8

var hexDigest = regexp.MustCompile(`^[0-9a-f]{64}$`)

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Trust says what OpenClaw makes of content as the file name, a slash path in
// the folder workspace. It changes nothing. A record that cannot be read or
// understood is an error.
func (h Host) Trust(workspace, name string, content []byte) (Trust, error) {
	trust, err := h.trust(workspace, name, content)
	if err != nil {
		return Untrusted, fmt.Errorf("read OpenClaw's record of %s: %w", name, err)
	}
	return trust, nil
}

func (h Host) trust(workspace, name string, content []byte) (Trust, error) {
	at, err := locate(workspace, name)
	if err != nil {
		return 0, err
	}
	workspaceKey := digest(at.workspace)
	values, err := h.lookUp(workspaceKey + ":" + digest(at.name))
	if err != nil || len(values) == 0 {
		return NoRecord, err
	}
	var record struct {
		Version                                           int
		WorkspaceKey, RelativePath, FileHash, OriginClass string
	}
	if err := json.Unmarshal([]byte(values[0]), &record); err != nil {
		return 0, err
	}
	switch {
	case record.Version != 1:
		return 0, fmt.Errorf("unknown version %d", record.Version)
	case record.WorkspaceKey != workspaceKey || record.RelativePath != at.name:
		return 0, errors.New("it names another file")
	case !hexDigest.MatchString(record.FileHash):
		return 0, errors.New("it has no valid hash")
	case record.OriginClass == "untrusted":
		return Untrusted, nil
	case record.OriginClass != "agent":
		return 0, fmt.Errorf("unknown class %q", record.OriginClass)
	case record.FileHash != digest(string(content)):
		return Stale, nil
	}
	return Trusted, nil
}

// lookUp returns the record under key, if there is one.
func (h Host) lookUp(key string) ([]string, error) {
	path := filepath.Join(h.StateDir, "state", "openclaw.sqlite")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	db, err := sqlite.Open(path, sqlite.Read)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for try := 1; ; try++ {
		values, err := queryRecord(db, key)
		if sqlite.CodeOf(err) != sqlite.Busy || try == busyTries {
			return values, err
		}
	}
}

func queryRecord(db *sql.DB, key string) ([]string, error) {
	tables, err := sqlite.Column[string](db, `SELECT name FROM sqlite_schema WHERE name = 'plugin_state_entries'`)
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	return sqlite.Column[string](db, `
		SELECT value_json FROM plugin_state_entries
		WHERE plugin_id = 'core:memory-artifact-provenance' AND namespace = 'workspace-files'
			AND entry_key = ? AND (expires_at IS NULL OR expires_at > ?)`, key, time.Now().UnixMilli())
}
