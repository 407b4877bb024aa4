package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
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

// BenchmarkRecall times whole commands, and calls to a running MCP server, on compacted stores.
func BenchmarkRecall(b *testing.B) {
	for _, messages := range []int{10_000, 100_000, 350_000} {
		b.Run(strconv.Itoa(messages), func(b *testing.B) {
			m := newMachine(b, testkit.NewDB(b, "0.15"))
			const conversations = 20
			for i := range conversations {
				m.AddIdle(fmt.Sprint("agent:a:", i), messages*3/10/conversations)
			}
			m.Do(`UPDATE message_parts SET tool_input = '{"command":"feed walrus"}'
				WHERE part_id = (SELECT min(part_id) FROM message_parts WHERE part_type = 'tool')`)
			// The night finishes the index that a search has started.
			m.start("lcmd", "grep", "--mode", "full_text", "walrus").succeed()
			m.run(exitOK)
			summary := m.Text(`SELECT summary_id FROM summaries ORDER BY depth DESC LIMIT 1`)
			for _, c := range []struct{ name, command string }{
				{"regex", "grep walr[u]s"}, {"regex with no literal", "grep (?i)[a-f0-9]{40}|walrus"},
				{"describe", "describe " + summary}, {"expand", "expand " + summary},
				{"context", "context"},
			} {
				b.Run(c.name, func(b *testing.B) { m.timeCommand(b, strings.Fields(c.command)) })
			}
			_, call := m.connect("--all")
			for _, c := range []toolCase{
				{Name: "lcm_grep", Arguments: toolArguments{"pattern": "walrus", "mode": "full_text"}},
				{Name: "lcm_describe", Arguments: toolArguments{"id": summary}},
				{Name: "lcm_expand", Arguments: toolArguments{"id": summary}},
				{Name: "lcm_expand_query", Arguments: toolArguments{"prompt": "the mailer's port"}},
				{Name: "lcm_stats", Arguments: toolArguments{}},
			} {
				b.Run(c.Name, func(b *testing.B) {
					for b.Loop() {
						if result := call(c.Name, c.Arguments); result.IsError {
							b.Fatal(textOf(result))
						}
					}
				})
			}
		})
	}
}

// timeCommand leaves out a first run, which fills the caches.
func (m *machine) timeCommand(b *testing.B, args []string) {
	run := func(command ...string) *process {
		p := m.start(append(command, args...)...)
		if p.status() != exitOK || strings.HasPrefix(p.stdout.String(), "No matches") {
			b.Fatal(&p.stdout, &p.stderr)
		}
		return p
	}
	run("lcmd")
	var cpu float64
	for b.Loop() {
		p := run("lcmd")
		cpu += (p.ProcessState.UserTime() + p.ProcessState.SystemTime()).Seconds()
	}
	b.ReportMetric(1000*cpu/float64(b.N), "cpu-ms/op")
	// Our own child would inherit this process's peak.
	if _, err := exec.LookPath("time"); err == nil && runtime.GOOS == "linux" {
		_, peak, _ := strings.Cut(run("time", "-f", "peak %M", "lcmd").stderr.String(), "peak ")
		if kilobytes, err := strconv.ParseFloat(strings.TrimSpace(peak), 64); err == nil {
			b.ReportMetric(kilobytes/1024, "peak-MB")
		}
	}
}
