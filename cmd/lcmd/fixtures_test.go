package main

import (
	"bufio"
	"fmt"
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
	for _, fixture := range []string{"lossless-claw-0.4.0", "lossless-claw-0.15.3", "lossless-claw-1.0.0-beta.4", "public-conversations"} {
		for _, mode := range []string{"builtin", "ok", "think"} {
			t.Run(fixture+" "+mode, func(t *testing.T) {
				t.Parallel()
				m := newMachine(t, testkit.OpenDB(t, unpack(t, fixture)))
				if mode != "builtin" {
					m.useMock(mode)
				}
				before := m.Int(contextTokens)
				m.run(exitOK)
				if out, err := exec.Command("python3", "-B", shared(t, "tools", "check_store.py"),
					unpack(t, fixture), m.Path).CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, out)
				}
				if after := m.Int(contextTokens); after*100 > before*(100-promisedCut) {
					t.Errorf("the context fell from %d to %d tokens, by less than %d%%", before, after, promisedCut)
				}
				version := m.Int(`PRAGMA data_version`)
				if m.run(exitOK).Calls > 0 || m.Int(`PRAGMA data_version`) != version {
					t.Error("a second run did more work")
				}
			})
		}
	}
}

func TestWhatARealGatewayHasReadyIsAdopted(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.OpenDB(t, unpack(t, "lossless-claw-1.0.0-beta.4")))
	m.run(exitOK)
	if n := m.Int(`SELECT count(*) FROM pending_summary_nodes n JOIN summaries s ON instr(s.content, substr(n.content, 1, 8000))`); n != 2 {
		t.Errorf("%d of its 2 ready leaves were adopted", n)
	}
}

func TestAFailingMockStoresNothing(t *testing.T) {
	for _, mode := range []string{"think-only", "empty", "refusal", "echo", "cut-off", "401"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, testkit.OpenDB(t, unpack(t, "public-conversations")))
			m.useMock(mode)
			version := m.Int(`PRAGMA data_version`)
			m.run(exitFailed)
			if m.Int(`PRAGMA data_version`) != version {
				t.Error("the database was written to")
			}
		})
	}
}

func TestARunThatWaitsForAMockStoresNothingAndStopsOnASignal(t *testing.T) {
	for _, mode := range []string{"500", "503-empty", "429"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, testkit.OpenDB(t, unpack(t, "public-conversations")))
			m.useMock(mode)
			version := m.Int(`PRAGMA data_version`)
			run := exec.CommandContext(t.Context(), "lcmd", "--run-now")
			run.Env = m.env
			log, err := run.StderrPipe()
			testkit.Must(t, err)
			testkit.Must(t, run.Start())
			for lines := bufio.NewScanner(log); lines.Scan(); {
				if strings.Contains(lines.Text(), "trying again") {
					testkit.Must(t, run.Process.Signal(os.Interrupt))
				}
			}
			testkit.Must(t, run.Wait())
			if m.Int(`PRAGMA data_version`) != version {
				t.Error("the database was written to")
			}
		})
	}
}

func TestTheClaudeLCMFixtureIsRefused(t *testing.T) {
	if detail := newMachine(t, testkit.OpenDB(t, unpack(t, "claude-lcm"))).run(exitFailed).Detail; !strings.Contains(detail,
		"claude-lcm's schema") {
		t.Errorf("got %q", detail)
	}
}

func TestMemoryCasesPassTheOutsideJudge(t *testing.T) {
	binary, err := exec.LookPath("lcmd")
	testkit.Must(t, err)
	for set, want := range map[string]string{
		// One copy has a line above it and another between that could each be its subject, so it is only proposed.
		"memory-cases": "'harmed': 0, 'rule_cases': 14, 'rule_cleaned': 13,",
		"memory-rot":   "'harmed': 0, 'rule_cases': 5, 'rule_cleaned': 5,",
	} {
		for _, mode := range []string{"rules", "chaos"} {
			t.Run(set+"/"+mode, func(t *testing.T) {
				t.Parallel()
				m := newMachine(t, &testkit.DB{})
				// The judge keeps each file's mode, and a read-only file is not rewritten.
				cases := t.TempDir()
				testkit.Must(t, os.CopyFS(cases, os.DirFS(shared(t, "fixtures", set))))
				judge := []string{"python3", "-B", shared(t, "tools", "score_memory.py"), binary, cases}
				if mode == "chaos" {
					m.useMock(mode)
					judge = append(judge, "--with-model")
				}
				p := m.start(judge...)
				p.status()
				if !strings.Contains(p.stdout.String(), want) {
					t.Errorf("%s%s", &p.stdout, &p.stderr)
				}
			})
		}
	}
}

func TestWithoutTheExamRightAnswersAreProvedOrProposed(t *testing.T) {
	// Each finding is the line to remove, the line to keep, and whether code can justify it.
	type finding struct {
		remove, keep int
		isApplied    bool
	}
	for name, findings := range map[string][]finding{
		"33-rot-dog-renamed":         {{4, 13, true}},
		"34-rot-dated-supersession":  {{4, 13, false}, {5, 14, false}},
		"35-rot-paraphrases":         {{8, 4, false}, {9, 5, false}},
		"36-rot-subsumed":            {{4, 6, true}, {9, 11, true}},
		"37-rot-changelog-chain":     {{4, 8, false}, {6, 8, false}, {7, 8, false}},
		"38-rot-supersession-ja":     {{5, 15, false}},
		"39-rot-promotion-noise":     {{11, 15, true}, {13, 4, true}},
		"40-rot-large-buried-update": {{4, 638, false}},
	} {
		original, err := os.ReadFile(shared(t, "fixtures", "memory-cases", name, "MEMORY.md"))
		testkit.Must(t, err)
		path := filepath.Join(t.TempDir(), "MEMORY.md")
		testkit.Must(t, os.WriteFile(path, original, 0o600))
		var answers []string
		for _, f := range findings {
			answers = append(answers, fmt.Sprintf(`{"remove":%d,"keep":%d,"kind":"stale"}`, f.remove, f.keep))
		}
		m := newMachine(t, &testkit.DB{}, "LCMD_MEMORY_FILES="+path)
		m.useModel(testkit.NewOllama(t, 32768, func(testkit.Call) testkit.Answer {
			return testkit.Answer{Text: `{"findings":[` + strings.Join(answers, ",") + `]}`}
		}).URL, "scripted")
		m.run(exitOK)
		review := m.start("lcmd", "memory", "review")
		review.status()
		result, _ := os.ReadFile(path)
		for _, f := range findings {
			line := strings.Split(string(original), "\n")[f.remove-1]
			if isGone, isProposed := !strings.Contains(string(result), line),
				strings.Contains(review.stdout.String(), "\n-"+line); isGone != f.isApplied || isProposed == isGone {
				t.Errorf("%s: %q is gone: %t, proposed: %t", name, line, isGone, isProposed)
			}
		}
	}
}
