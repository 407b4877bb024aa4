package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lcmd/internal/env"
	"lcmd/internal/testkit"
	"lcmd/scheduler"
)

// standIns are the system's tools, as scripts that need nothing but the shell. Each logs its call in $HOME/calls,
// and fails with the words in $HOME/refuse-<its first argument other than --user>.
var standIns = map[string]string{
	"crontab": `
case $1 in
-l) [ -f "$HOME/table" ] || { echo "no crontab for you" >&2; exit 1; }; copy <"$HOME/table" ;;
-) copy >"$HOME/table" ;;
esac`,
	"systemctl": `
link="$HOME/.config/systemd/user/timers.target.wants/lcmd.timer"
[ "$1" != enable ] || : >"$link"`,
	"launchctl": "",
}

const standInStart = `#!/bin/sh
copy() { while IFS= read -r line; do printf '%s\n' "$line"; done; }
echo "${0##*/} $*" >>"$HOME/calls"
[ "$1" != --user ] || shift
[ ! -f "$HOME/refuse-$1" ] || { copy <"$HOME/refuse-$1" >&2; exit 1; }
`

// machine is a home, with only the stand-ins that a test names on the PATH.
type machine struct {
	t *testing.T
	Options
	program string
}

func newMachine(t *testing.T, tools ...string) *machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	places, err := env.Parse([]string{"HOME=" + home}).Places()
	testkit.Must(t, err)
	m := &machine{t: t, program: filepath.Join(home, "lcmd")}
	m.Options = Options{Places: places, StateDir: filepath.Join(home, "state"), DatabasePath: filepath.Join(home, "lcm.db")}
	m.setSchedule("0 4 * * *")
	m.put(m.program, "")
	for _, tool := range tools {
		m.put(filepath.Join("bin", tool), standInStart+standIns[tool]+"\n")
	}
	testkit.Must(t, os.MkdirAll(filepath.Dir(userUnits{places}.link()), 0o700))
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, "bin"))
	return m
}

func (m *machine) setSchedule(text string) {
	schedule, err := scheduler.Parse(text)
	testkit.Must(m.t, err)
	m.Schedule = schedule
}

func (m *machine) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(m.Home, name)
}

func (m *machine) put(name, text string) {
	testkit.Must(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	testkit.Must(m.t, os.WriteFile(m.path(name), []byte(text), 0o700))
}

// get returns nothing for a missing file.
func (m *machine) get(name string) string {
	text, _ := os.ReadFile(m.path(name))
	return string(text)
}

func (m *machine) plan(method Method) (*Plan, error) {
	return NewPlan(m.t.Context(), m.Options, m.program, Settings{
		Values:   map[string]string{"OPENAI_API_KEY": "hush"},
		Mask:     func(_, _ string) string { return "masked" },
		Warnings: func() []string { return nil },
	}, method)
}

func (m *machine) tryInstall(method Method) (*Plan, error) {
	plan, err := m.plan(method)
	if err != nil {
		return nil, err
	}
	return plan, plan.Apply(m.t.Context())
}

func (m *machine) install(method Method) *Plan {
	m.t.Helper()
	plan, err := m.tryInstall(method)
	testkit.Must(m.t, err)
	return plan
}

func (m *machine) uninstall() Removal {
	m.t.Helper()
	removal, err := Uninstall(m.t.Context(), m.Options, true)
	testkit.Must(m.t, err)
	return removal
}

// expectIn checks that text has the parts, in their order.
func expectIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		_, after, isFound := strings.Cut(rest, part)
		if !isFound {
			t.Fatalf("no %q in its place in\n%s", part, text)
		}
		rest = after
	}
}

func expectError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want it to say %s", err, says)
	}
}
