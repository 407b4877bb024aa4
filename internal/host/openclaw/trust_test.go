package openclaw

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lcmd/internal/sqlite"
	"lcmd/internal/testkit"
)

// snapshot returns the names and bytes of everything in the database's folder.
func (f fixture) snapshot() (all string) {
	for _, path := range check(filepath.Glob(f.dir + "/state*")) {
		all += path
	}
	for _, path := range check(filepath.Glob(f.dir + "/state/*")) {
		all += path + get(path)
	}
	return all
}

func TestTrust(t *testing.T) {
	query := func(text string) func(fixture) { return func(f fixture) { execSQL(f.dir, text) } }
	swap := func(old, replacement string) func(fixture) {
		return func(f fixture) {
			setRecord(f.dir, strings.Replace(recordOf(f.dir, "agent", twoTeas), old, replacement, 1))
		}
	}
	for name, c := range map[string]struct {
		prepare func(fixture)
		want    Trust
		reason  string
	}{
		"as written":     {prepare: func(fixture) {}, want: Trusted},
		"other hash":     {prepare: swap(digest(twoTeas), digest(oneTea)), want: Stale},
		"untrusted":      {prepare: swap(`"agent"`, `"untrusted"`), want: Untrusted},
		"no database":    {prepare: func(f fixture) { os.RemoveAll(f.dir + "/state") }},
		"no table":       {prepare: query(`DROP TABLE plugin_state_entries`)},
		"other key":      {prepare: query(`UPDATE plugin_state_entries SET entry_key = 'x'`)},
		"other plugin":   {prepare: query(`UPDATE plugin_state_entries SET plugin_id = 'x'`)},
		"expired":        {prepare: query(`UPDATE plugin_state_entries SET expires_at = 1`)},
		"other columns":  {prepare: query(`ALTER TABLE plugin_state_entries RENAME value_json TO value`), reason: "value_json"},
		"null":           {prepare: query(`UPDATE plugin_state_entries SET value_json = NULL`), reason: "NULL"},
		"not a database": {prepare: func(f fixture) { put(databasePath(f.dir), strings.Repeat("junk", 500)) }, reason: "not a database"},
		"not JSON":       {prepare: swap("{", ""), reason: "invalid character"},
		"newer":          {prepare: swap(`"version":1`, `"version":2`), reason: "version 2"},
		"other class":    {prepare: swap(`"agent"`, `"owner"`), reason: `class "owner"`},
		"other file":     {prepare: swap("MEMORY.md", "USER.md"), reason: "another file"},
		"no hash":        {prepare: swap(digest(twoTeas), ""), reason: "hash"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.prepare(f)
			before := f.snapshot()
			got, err := f.Trust(f.workspace, "MEMORY.md", []byte(twoTeas))
			if c.reason != "" {
				expectError(t, err, nil, c.reason)
				c.want, err = Untrusted, nil
			}
			if got != c.want || err != nil {
				t.Errorf("got %s (%v), want %s", got, err, c.want)
			}
			if f.snapshot() != before {
				t.Error("the state folder has changed")
			}
		})
	}
}

func TestTrustFollowsLinks(t *testing.T) {
	f := newFixture(t)
	testkit.Must(t, os.Symlink(f.workspace, f.dir+"/link"))
	testkit.Must(t, os.Symlink("MEMORY.md", f.workspace+"/alias.md"))
	if got, err := f.Trust(f.dir+"/link", "alias.md", []byte(twoTeas)); got != Trusted {
		t.Errorf("got %s (%v)", got, err)
	}
	_, err := f.Trust(f.workspace, "../MEMORY.md", nil)
	expectError(t, err, nil, "inside the workspace")
}

func TestTrustSeesWhatARunningGatewayHasCommitted(t *testing.T) {
	f := newFixture(t)
	gateway := check(sqlite.Open(databasePath(f.dir), sqlite.Write))
	defer gateway.Close()
	check(gateway.Exec(`UPDATE plugin_state_entries SET value_json = ?`, recordOf(f.dir, "agent", oneTea)))
	tx := check(gateway.Begin())
	check(tx.Exec(`DELETE FROM plugin_state_entries`))
	if got, err := f.Trust(f.workspace, "MEMORY.md", []byte(oneTea)); got != Trusted {
		t.Errorf("got %s (%v)", got, err)
	}
	testkit.Must(t, tx.Rollback())
}
