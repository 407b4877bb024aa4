package install

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/state"
	"lcmd/internal/testkit"
)

func TestAPlanChangesNothingAndShowsNoSecret(t *testing.T) {
	m := newMachine(t, "crontab")
	plan, err := m.plan(Cron)
	testkit.Must(t, err)
	shown, err := json.Marshal(plan)
	testkit.Must(t, err)
	if strings.Contains(string(shown), "hush") || exists(m.EnvFile) || exists(m.StateDir) || exists(m.path("table")) {
		t.Errorf("the plan is %s, after\n%s", shown, m.get("calls"))
	}
	expectIn(t, plan.Files[0].Content, "OPENAI_API_KEY='masked'")
}

func TestAnInstallationSavesTheSettingsForTheUserAloneAndStartsTheScheduleNow(t *testing.T) {
	m := newMachine(t, "crontab")
	start := time.Now()
	m.install(Cron)
	expectIn(t, m.get(m.EnvFile), "\nOPENAI_API_KEY='hush'\n")
	info, err := os.Stat(m.EnvFile)
	testkit.Must(t, err)
	first := Stamp(m.StateDir).Read()
	if info.Mode().Perm() != 0o600 || first.Before(start) {
		t.Errorf("the settings have mode %v, and the schedule starts at %v", info.Mode(), first)
	}
	m.install(Cron)
	if !Stamp(m.StateDir).Read().Equal(first) {
		t.Error("a second installation hides a missed run")
	}
}

func TestTheMethodInUseIsKeptUnlessAnotherIsAskedFor(t *testing.T) {
	m := newMachine(t, "crontab", "systemctl")
	m.install(Cron)
	if got := m.install("").Method; got != Cron {
		t.Errorf("took %s beside cron", got)
	}
	if replaced := m.install(Systemd).Replaced; len(replaced) != 1 || m.get("table") != "" {
		t.Errorf("replaced %q, and the table is %q", replaced, m.get("table"))
	}
}

func TestCronServesWhereNothingBetterDoes(t *testing.T) {
	if got := newMachine(t, "crontab").install("").Method; got != Cron {
		t.Errorf("took %s", got)
	}
	_, err := newMachine(t).tryInstall("")
	expectError(t, err, "crontab is not on the PATH; install cron")
}

func TestWhatNoTimerCanStartIsRefused(t *testing.T) {
	long := strings.Repeat(strings.Repeat("x", 200)+"/", 4)
	for says, c := range map[string]struct{ program, schedule string }{
		"at most once a minute": {"lcmd", "@every 30s"},
		"not one line of text":  {"a\nb/lcmd", "@daily"},
		"started by `go run`":   {"go-build1/lcmd", "@daily"},
		"to a shorter path":     {long + "lcmd", "@daily"},
	} {
		m := newMachine(t, "crontab")
		m.program = m.path(c.program)
		m.put(m.program, "")
		m.setSchedule(c.schedule)
		_, err := m.tryInstall(Cron)
		expectError(t, err, says)
		if exists(m.path("table")) || exists(m.EnvFile) {
			t.Errorf("%s: something was written", says)
		}
	}
}

func TestUninstallRemovesOnlyASettingsFileThatIsWhollyOurs(t *testing.T) {
	for name, c := range map[string]struct {
		own              string
		isNamed, isThere bool
	}{
		"ours":                {},
		"with the user's own": {own: "MINE=1\n", isThere: true},
		"named by a variable": {isNamed: true, isThere: true},
	} {
		m := newMachine(t, "crontab")
		m.EnvFileNamed = c.isNamed
		m.put(m.EnvFile, c.own)
		m.install(Cron)
		m.uninstall()
		if exists(m.EnvFile) != c.isThere || m.get(m.EnvFile) != c.own {
			t.Errorf("%s: left %q (there: %t)", name, m.get(m.EnvFile), exists(m.EnvFile))
		}
	}
}

func TestUninstallKeepsTheSettingsWhileAGuardMayBeLeft(t *testing.T) {
	m := newMachine(t, "crontab")
	m.install(Cron)
	saved := m.get(m.EnvFile)
	_, err := Uninstall(t.Context(), m.Options, false)
	testkit.Must(t, err)
	if m.get("table") != "" || m.get(m.EnvFile) != saved {
		t.Errorf("with a wrong setting, the table is %q and the settings are %q", m.get("table"), m.get(m.EnvFile))
	}

	running, err := state.Open(t.Context(), m.StateDir)
	testkit.Must(t, err)
	defer running.Close()
	_, err = Uninstall(t.Context(), m.Options, true)
	if !errors.Is(err, state.ErrRunning) || m.get(m.EnvFile) != saved {
		t.Errorf("during a run, got %v and the settings are %q", err, m.get(m.EnvFile))
	}
}

func TestARunningServeIsFoundWithItsSchedule(t *testing.T) {
	m := newMachine(t)
	m.setSchedule("@hourly")
	release, err := MarkServing(t.Context(), m.StateDir)
	testkit.Must(t, err)
	testkit.Must(t, NoteServed(m.StateDir, m.Schedule))
	m.setSchedule("@daily")
	expect := func(isFound bool, schedule string) {
		t.Helper()
		found := Find(t.Context(), m.Options)
		if inForce := ScheduleInForce(m.Options).String(); slices.Contains(found, Serve) != isFound || inForce != schedule {
			t.Errorf("found %v at %s", found, inForce)
		}
	}
	expect(true, "@hourly")
	testkit.Must(t, release())
	expect(false, "@daily")
}
