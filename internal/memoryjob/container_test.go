package memoryjob

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/files"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/testkit"
)

const (
	usualPath  = "/home/node/.openclaw/workspace"
	usualOther = "/home/node/.openclaw/workspace-ops"
	otherText  = "## Ops\n- Restarts on Mondays\n"
)

// seen is a record of MEMORY.md, under the path at which some gateway saw the workspace.
// The paths "own" and "ops" stand for those of the two workspaces on the host.
type seen struct {
	path, class, content string
	at                   int
}

func (h *home) addRecord(name string, r seen) {
	path := filepath.Join(h.settings.Host.StateDir, "state", "openclaw.sqlite")
	if _, err := os.Stat(path); err != nil {
		h.put(path, "")
	}
	switch r.path {
	case "own":
		r.path = h.workspace
	case "ops":
		r.path = h.workspace + "-ops"
	}
	db := testkit.OpenDB(h.t, path)
	db.Do(`CREATE TABLE IF NOT EXISTS plugin_state_entries (plugin_id, namespace, entry_key, value_json, created_at, expires_at)`)
	db.Do(`INSERT INTO plugin_state_entries VALUES ('core:memory-artifact-provenance', 'workspace-files', ?1 || ':' || ?2,
		json_object('version', 1, 'workspaceKey', ?1, 'relativePath', ?3, 'fileHash', ?4, 'originClass', ?5, 'observedAt', ?6), 0, NULL)`,
		digest(r.path), digest(name), name, digest(r.content), r.class, r.at)
}

func warningOf(s Standing) string {
	switch {
	case s.Untrusted:
		return "untrusted"
	case s.AtRisk:
		return "at risk"
	case strings.Contains(s.Warning, "may be that of"):
		return "unsure"
	case strings.Contains(s.Warning, "only its gateway"):
		return "no command"
	}
	return s.Warning
}

func TestRecordsUnderOtherPaths(t *testing.T) {
	for name, c := range map[string]struct {
		records []seen
		ops     string // the text in a second workspace
		want    Status
		warning string
	}{
		"the usual container":      {[]seen{{usualPath, "agent", rotten, 1}}, "", Proposed, "no command"},
		"any mount":                {[]seen{{"/data/ws", "agent", rotten, 1}}, "", Proposed, "no command"},
		"edited by hand":           {[]seen{{usualPath, "agent", "older", 1}}, "", Proposed, "at risk"},
		"edited by hand, anywhere": {[]seen{{"/data/ws", "agent", "older", 1}}, "", Proposed, "unsure"},
		"untrusted":                {[]seen{{"/data/ws", "untrusted", rotten, 1}}, "", Proposed, "untrusted"},
		"a later release's class":  {[]seen{{"/data/ws", "owner", "older", 1}}, "", Proposed, "unsure"},
		"moved into a container":   {[]seen{{"own", "agent", "older", 1}, {"/data/ws", "agent", rotten, 2}}, "", Proposed, "no command"},
		"moved out of one":         {[]seen{{"own", "agent", "older", 2}, {usualPath, "agent", "oldest", 1}}, "", Cleaned, "at risk"},
		"two that disagree":        {[]seen{{"/a", "agent", rotten, 1}, {"/b", "untrusted", rotten, 2}}, "", Proposed, "unsure"},
		"beside an unseen agent":   {[]seen{{"/a", "agent", rotten, 1}, {"/b", "agent", otherText, 2}}, "", Proposed, "no command"},

		"a neighbour's by its path":      {[]seen{{"ops", "agent", "older", 1}}, otherText, Cleaned, ""},
		"a neighbour's in the container": {[]seen{{usualOther, "untrusted", "older", 1}}, otherText, Cleaned, ""},
		"a neighbour's by its hash":      {[]seen{{"/data/ops", "agent", otherText, 1}}, otherText, Cleaned, ""},
		"a twin's by its path":           {[]seen{{"ops", "agent", rotten, 1}}, rotten, Cleaned, ""},
		"a twin's in the container":      {[]seen{{usualOther, "agent", rotten, 1}}, rotten, Cleaned, ""},
		"a twin's or ours":               {[]seen{{"/a", "agent", rotten, 1}, {"/b", "agent", "older", 1}}, rotten, Proposed, "unsure"},
		"ours, mounted over a neighbour": {[]seen{{usualOther, "agent", rotten, 1}}, otherText, Proposed, "no command"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, rotten)
			if c.ops != "" {
				h.put(h.workspace+"-ops/MEMORY.md", c.ops)
			}
			for _, r := range c.records {
				h.addRecord("MEMORY.md", r)
			}
			o := h.night()
			h.expect("status", o.Status, c.want)
			h.expect("warning", warningOf(o.Standing), c.warning)
			if c.want == Proposed {
				id := h.proposals()[0].ID
				h.with(func(k *Keeper) {
					_, err := k.Accept(t.Context(), id)
					h.expect("the refusal has the cure", strings.Contains(fmt.Sprint(err), "docs/docker.md"), true)
				})
			}
			h.expect("edited", h.read(h.path) != rotten, c.want == Cleaned)
		})
	}
}

func TestARevertMendsADirectEditBesideAContainer(t *testing.T) {
	h := newHome(t, rotten)
	h.night()
	h.addRecord("MEMORY.md", seen{"/data/ws", "agent", rotten, 1})
	h.with(func(k *Keeper) {
		_, err := k.Revert(t.Context(), "")
		testkit.Must(t, err)
		h.expect("trusted again", warningOf(k.Status()[0]), "no command")
	})
}

func TestARevertDoesNotEditWhatAContainerTrusts(t *testing.T) {
	h := newHome(t, rotten)
	h.night()
	h.addRecord("MEMORY.md", seen{"/data/ws", "agent", clean, 1})
	h.with(func(k *Keeper) {
		_, err := k.Revert(t.Context(), "")
		h.expect("refused", err != nil, true)
	})
	h.expect("file", h.read(h.path), clean)
}

func TestAnArchiveWithARecordElsewhereIsPassedOver(t *testing.T) {
	h := newHome(t, "## 2026-01-05\n- "+strings.Repeat("work ", 60)+"\n")
	h.settings.Files[0].MaxChars = 200
	h.addRecord("memory/MEMORY-archive.md", seen{"/data/ws", "agent", "by the agent", 1})
	h.expect("archive", filepath.Base(h.proposals()[0].Archive), "MEMORY-archive-2.md")
}

func TestAStrayRecordDoesNotHoldUpClaudeCodesFile(t *testing.T) {
	h := newHome(t, "")
	index := filepath.Join(h.settings.Host.StateDir, "projects", "shop", "memory", "MEMORY.md")
	h.put(index, rotten)
	h.settings.Files = []File{{Path: index}}
	h.addRecord("MEMORY.md", seen{"/data/ws", "agent", "older", 1})
	h.expect("status", h.night().Status, Cleaned)
}

func TestAFileNamedByItsPathOnTheHostGoesThroughItsAgent(t *testing.T) {
	h := newHome(t, rotten)
	h.settings.Host.Workspaces = []openclaw.Workspace{{Path: "/data/ws", Agent: "main"}}
	h.settings.Files[0].Agent = ""
	h.addRecord("MEMORY.md", seen{"/data/ws", "agent", rotten, 1})
	h.expect("the route was tried", strings.Contains(h.night().Detail, "not on the PATH"), true)
}

func TestALockUnderAnotherPath(t *testing.T) {
	for _, c := range []struct {
		path string
		age  time.Duration
		want bool
	}{{usualPath, 0, true}, {"/data/ws", 0, true}, {"/data/ws", time.Hour, false}, {usualOther, 0, false}} {
		h := newHome(t, rotten)
		h.put(h.workspace+"-ops/MEMORY.md", otherText)
		lock := filepath.Join(h.settings.Host.StateDir, "locks", "memory-promotion-"+digest(c.path)+".lock")
		h.put(lock, `{"pid": 2147483000}`) // alive only in the container
		testkit.Must(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-c.age)))
		held, err := hostOf(h.settings).Promoting(h.workspace)
		testkit.Must(t, err)
		h.expect(fmt.Sprint(c.path, " ", c.age), held, c.want)
	}
}

func TestWhatTheOpenClawCommandLeavesAsRootIsHandedOver(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	h := newHome(t, rotten)
	h.setRecord("MEMORY.md", "agent", rotten)
	stateDir := h.settings.Host.StateDir
	command := filepath.Join(stateDir, "openclaw")
	testkit.Must(t, os.WriteFile(command, []byte("#!/bin/sh\n: >\"$OPENCLAW_STATE_DIR/state/device.json\"\nexit 1\n"), 0o700))
	for _, name := range []string{".", "state", "state/openclaw.sqlite"} {
		testkit.Must(t, os.Chown(filepath.Join(stateDir, name), 65534, 65534))
	}
	h.expect("status", h.night().Status, Proposed)
	left := filepath.Join(stateDir, "state", "device.json")
	_, err := os.Stat(left)
	testkit.Must(t, err)
	h.expect("root's", files.IsRoots(left), false)
}
