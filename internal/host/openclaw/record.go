package openclaw

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"lcmd/internal/sqlite"
)

// Each try waits out SQLite's busy timeout.
const busyTries = 8

var hexDigest = regexp.MustCompile(`^[0-9a-f]{64}$`)

// record is OpenClaw's note of the last write to one file by an agent.
type record struct {
	Version                                           int
	WorkspaceKey, RelativePath, FileHash, OriginClass string
	ObservedAt                                        float64

	// key is the digest of the workspace's real path, as the gateway sees it.
	key string
	// err says why the record is not understood.
	err error
}

func (r record) trust(hash string) Trust {
	switch {
	case r.OriginClass != "agent":
		return Untrusted
	case r.FileHash != hash:
		return Stale
	}
	return Trusted
}

func parseRecord(entryKey, value, name string) record {
	var r record
	r.key, _, _ = strings.Cut(entryKey, ":")
	err := json.Unmarshal([]byte(value), &r)
	switch {
	case err != nil:
		r.err = err
	case r.Version != 1:
		r.err = fmt.Errorf("unknown version %d", r.Version)
	case r.WorkspaceKey != r.key || r.RelativePath != name:
		r.err = errors.New("it names another file")
	case !hexDigest.MatchString(r.FileHash):
		r.err = errors.New("it has no valid hash")
	case r.OriginClass != "agent" && r.OriginClass != "untrusted":
		r.err = fmt.Errorf("unknown class %q", r.OriginClass)
	}
	return r
}

// Database is the path of the gateway's own database, which holds the records.
func (h Host) Database() string { return filepath.Join(h.StateDir, "state", "openclaw.sqlite") }

// records returns the records of the files with this name, in all workspaces.
func (h Host) records(name string) ([]record, error) {
	path := h.Database()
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
		records, err := queryRecords(db, name)
		if sqlite.CodeOf(err) != sqlite.Busy || try == busyTries {
			return records, err
		}
	}
}

func queryRecords(db *sql.DB, name string) (records []record, err error) {
	tables, err := sqlite.Column[string](db, `SELECT name FROM sqlite_schema WHERE name = 'plugin_state_entries'`)
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	const query = `
		SELECT entry_key, value_json FROM plugin_state_entries
		WHERE plugin_id = 'core:memory-artifact-provenance' AND namespace = 'workspace-files'
			AND entry_key GLOB ? AND (expires_at IS NULL OR expires_at > ?)`
	var key, value string
	err = sqlite.Each(db, query, []any{"*:" + digest(name), time.Now().UnixMilli()}, []any{&key, &value}, func() {
		records = append(records, parseRecord(key, value, name))
	})
	return records, err
}
