package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lcmd/internal/job/compactjob"
	"lcmd/internal/nightly"
	"lcmd/internal/testkit"
)

// TestMain puts this binary on the PATH as lcmd, and as a stand-in for the gateway.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"lcmd": main, "gateway": testkit.GatewayMain})
}

// scriptT lets testkit report to a script.
type scriptT struct{ *testscript.TestScript }

func (scriptT) Helper()            {}
func (s scriptT) Cleanup(f func()) { s.Defer(f) }

// TestScripts runs testdata/scripts, which have two commands of their own:
//
//	database PATH KEY TURNS...   makes a database with idle conversations
//	model sound|STATUS           starts a scripted Ollama and selects it
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(testkit.Root(), "testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "root" {
				return false, errors.New("unknown condition " + name)
			}
			return os.Geteuid() == 0, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"database": func(ts *testscript.TestScript, _ bool, args []string) {
				db := testkit.NewDB(scriptT{ts}, "0.15")
				for i := 1; i+1 < len(args); i += 2 {
					turns, err := strconv.Atoi(args[i+1])
					ts.Check(err)
					db.AddIdle(args[i], turns)
				}
				ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o700))
				db.Do(`VACUUM INTO ?`, ts.MkAbs(args[0]))
			},
			"model": func(ts *testscript.TestScript, _ bool, args []string) {
				script := testkit.Sound
				if status, err := strconv.Atoi(args[0]); err == nil {
					script = func(testkit.Call) testkit.Answer { return testkit.Answer{Status: status, Text: `{"error":"scripted"}`} }
				}
				ts.Setenv("OLLAMA_HOST", testkit.NewOllama(scriptT{ts}, 32768, script).URL)
				ts.Setenv("LCM_SUMMARY_MODEL", "ollama/scripted")
			},
		},
	})
}

// machine is a home folder with a database, on which lcmd runs as a process of its own.
type machine struct {
	*testkit.DB
	t   testing.TB
	env []string
}

func newMachine(t testing.TB, db *testkit.DB, env ...string) *machine {
	base := []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "LCM_DATABASE_PATH=" + db.Path, "GORACE=atexit_sleep_ms=0"}
	return &machine{DB: db, t: t, env: append(base, env...)}
}

func (m *machine) useModel(url, name string) {
	m.env = append(m.env, "OLLAMA_HOST="+url, "LCM_SUMMARY_MODEL=ollama/"+name)
}

// process is a run that has been started.
type process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr bytes.Buffer
}

// start runs a command, by default a nightly run with a JSON report.
func (m *machine) start(command ...string) *process {
	m.t.Helper()
	if command == nil {
		command = []string{"lcmd", "--run-now", "--json"}
	}
	p := &process{Cmd: exec.CommandContext(m.t.Context(), command[0], command[1:]...), t: m.t}
	p.Env, p.Stdout, p.Stderr = m.env, &p.stdout, &p.stderr
	testkit.Must(m.t, p.Start())
	return p
}

// status waits for the process to end.
func (p *process) status() int {
	p.t.Helper()
	if err := p.Wait(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			p.t.Fatal(err)
		}
	}
	return p.ProcessState.ExitCode()
}

// finish waits for the process, checks its exit status, and returns its report.
func (p *process) finish(want int) *compactjob.Report {
	p.t.Helper()
	var report nightly.Report
	status := p.status()
	if err := json.Unmarshal(p.stdout.Bytes(), &report); err != nil || status != want || report.OK != (want == exitOK) {
		p.t.Fatalf("exit status %d, want %d (%v)\n%s\n%s", status, want, err, &p.stdout, &p.stderr)
	}
	return report.Compaction
}

func (m *machine) run(want int) *compactjob.Report {
	m.t.Helper()
	return m.start().finish(want)
}
