//go:build cgo && sqlite_fts5

package sqlite

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPlanDoesNotDependOnItsParameters(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	db, err := Open(path, Write)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`CREATE TABLE t (name TEXT, rest); CREATE INDEX by_name ON t (name)`); err != nil {
		t.Fatal(err)
	}
	// Only a planner that looks at the pattern can use the index.
	var id, parent, unused int
	var plan string
	if err := db.QueryRow(`EXPLAIN QUERY PLAN SELECT rest FROM t WHERE name GLOB ?`, "a*").Scan(&id, &parent, &unused, &plan); err != nil || plan != "SCAN t" {
		t.Errorf("the plan is %q (%v)", plan, err)
	}
}
