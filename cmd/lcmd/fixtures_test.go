package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

// shared returns a path in the folder beside the checkout that holds databases
// written by lossless-claw itself, and outside judges.
func shared(t testing.TB, elem ...string) string {
	path := filepath.Join(append([]string{testkit.Root(), "..", "shared"}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		t.Skip("the shared fixtures are not beside this checkout")
	}
	return path
}

func unpack(t *testing.T, fixture string) string {
	data, err := exec.Command("xz", "-dc", shared(t, "fixtures", fixture+".db.xz")).Output()
	testkit.Must(t, err)
	path := filepath.Join(t.TempDir(), "lcm.db")
	testkit.Must(t, os.WriteFile(path, data, 0o600))
	return path
}

// useMock starts the shared scripted model.
func (m *machine) useMock(mode string) {
	mock := exec.CommandContext(m.t.Context(), "python3", "-B", shared(m.t, "tools", "mock_model.py"), "--mode", mode)
	out, err := mock.StdoutPipe()
	testkit.Must(m.t, err)
	testkit.Must(m.t, mock.Start())
	m.t.Cleanup(func() { _ = mock.Wait() })
	url, err := bufio.NewReader(out).ReadString('\n')
	testkit.Must(m.t, err)
	m.useModel(strings.TrimSpace(url), "mock")
}

func TestFixturesPassTheOutsideJudge(t *testing.T) {
	const size = `SELECT sum(coalesce(m.token_count, s.token_count))
		FROM context_items LEFT JOIN messages m USING (message_id) LEFT JOIN summaries s USING (summary_id)`
	for _, fixture := range []string{"lossless-claw-0.4.0", "lossless-claw-0.15.3", "lossless-claw-1.0.0-beta.4", "public-conversations"} {
		for _, mode := range []string{"builtin", "ok", "think"} {
			t.Run(fixture+" "+mode, func(t *testing.T) {
				t.Parallel()
				m := newMachine(t, testkit.OpenDB(t, unpack(t, fixture)))
				if mode != "builtin" {
					m.useMock(mode)
				}
				before := m.Int(size)
				m.run(exitOK)
				if out, err := exec.Command("python3", "-B", shared(t, "tools", "check_store.py"), unpack(t, fixture), m.Path).CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, out)
				}
				if after := m.Int(size); after > before*35/100 {
					t.Errorf("the context fell from %d to %d tokens, by less than 65%%", before, after)
				}
				version := m.Int(`PRAGMA data_version`)
				if m.run(exitOK).Calls > 0 || m.Int(`PRAGMA data_version`) != version {
					t.Error("a second run did more work")
				}
			})
		}
	}
}

func TestAFailingMockStoresNothing(t *testing.T) {
	for _, mode := range []string{"think-only", "empty", "refusal", "echo", "cut-off", "500", "503-empty", "401", "429"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, testkit.OpenDB(t, unpack(t, "public-conversations")))
			m.useMock(mode)
			version := m.Int(`PRAGMA data_version`)
			if m.run(exitFailed); m.Int(`PRAGMA data_version`) != version {
				t.Error("the database was written to")
			}
		})
	}
}

func TestTheClaudeLCMFixtureIsRefused(t *testing.T) {
	if detail := newMachine(t, testkit.OpenDB(t, unpack(t, "claude-lcm"))).run(exitFailed).Detail; !strings.Contains(detail, "claude-lcm's schema") {
		t.Errorf("got %q", detail)
	}
}
