package openclaw

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestOwners(t *testing.T) {
	for settings, want := range map[string]Owners{
		`{}`: nil,
		`{"commands":{"ownerAllowFrom":["telegram:123", 4567890123]},"channels":{"signal":{"allowFrom":["+1"]}}}`:    {"123", "4567890123"},
		`{"channels":{"signal":{"allowFrom":["+1"]},"slack":{"allowFrom":["*"]},"discord":{"allowFrom":["2","3"]}}}`: {"1"},
	} {
		var c Config
		if err := json.Unmarshal([]byte(settings), &c.root); err != nil {
			t.Fatal(err)
		}
		if got := c.Owners(); !slices.Equal(got, want) {
			t.Errorf("%s gives %q", settings, got)
		}
	}
}
