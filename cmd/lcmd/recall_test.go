package main

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/search"
	"lcmd/internal/testkit"
)

func TestANightKeepsTheSearchIndexUpToDate(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	m := newMachine(t, testkit.NewDB(t, "0.15"), "LCMD_STATE_DIR="+state)
	covered := func() int {
		indexes, _ := filepath.Glob(filepath.Join(state, "search-*.db"))
		if indexes == nil {
			return 0
		}
		return testkit.OpenDB(t, indexes[0]).Int(`SELECT max(id) FROM sources`)
	}
	stored := func() int { return m.Int(`SELECT max(message_id) FROM messages`) }
	m.AddIdle("agent:a:main", 700)
	m.run(exitOK)
	if covered() != 0 {
		t.Error("a night built an index that nobody uses")
	}
	m.start("lcmd", "grep", "--mode", "full_text", "walrus").status()
	searched := stored()
	m.AddIdle("agent:a:other", 20)
	m.start("lcmd", "--run-now", "--dry-run").status()
	if covered() != searched {
		t.Errorf("after a search and a dry run, the index goes up to %d, and not %d", covered(), searched)
	}
	m.run(exitOK)
	if covered() != stored() {
		t.Errorf("after a night, the index goes up to %d, and not %d", covered(), stored())
	}
}

func TestThousandsOfHitsComeOnceEach(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	m.AddIdle("agent:a:main", 700)
	args := []string{"lcmd", "grep", ".", "--limit", "2001"}
	text, asJSON := m.start(args...), m.start(append(args, "--json")...)
	var found search.Hits
	text.status()
	asJSON.status()
	testkit.Must(t, json.Unmarshal(asJSON.stdout.Bytes(), &found))
	listed := regexp.MustCompile(`(?m)^msg#\d+`).FindAllString(text.stdout.String(), -1)
	if len(listed) != 2001 || !found.More || strings.Count(text.stdout.String(), "There are more") != 1 ||
		!slices.EqualFunc(listed, found.Hits, func(id string, h search.Hit) bool { return id == h.ID }) {
		t.Errorf("got %d hits as text and %d as JSON, more: %v", len(listed), len(found.Hits), found.More)
	}
}
