package install

import (
	"encoding/xml"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

const usersTable = "MAILTO=me\n5 1 * * * backup\n"

func TestCronKeepsTheUsersLinesAndHasOneOfOurs(t *testing.T) {
	m := newMachine(t, "crontab")
	otherHome := "0 * * * * HOME=/other lcmd" + cronMark + "\n"
	m.put("table", usersTable+otherHome)
	m.install(Cron)
	m.setSchedule("20 3 * * *")
	m.install(Cron)
	ours := fmt.Sprintf("5,20,35,50 * * * * HOME=%s LCMD_ENV_FILE=%s %s --run-now --if-due --quiet%s, to run every day at 03:20 UTC\n",
		m.Home, m.EnvFile, m.program, cronMark)
	if got := m.get("table"); got != usersTable+otherHome+ours {
		t.Errorf("the table is\n%s", got)
	}
	m.uninstall()
	if got := m.get("table"); got != usersTable+otherHome {
		t.Errorf("after uninstall the table is\n%s", got)
	}
}

func TestACrontabThatCannotBeReadIsNotReplaced(t *testing.T) {
	m := newMachine(t, "crontab")
	m.put("table", usersTable)
	m.put("refuse--l", "permission denied\n")
	_, err := m.tryInstall(Cron)
	expectError(t, err, "permission denied")
	expectIn(t, strings.Join(m.uninstall().Notes, "\n"), "The crontab was not looked at")
	if m.get("table") != usersTable || exists(m.EnvFile) {
		t.Errorf("the table is %q, and the settings are %q", m.get("table"), m.get(m.EnvFile))
	}
}

func TestACronLineThatIsCommentedOutIsNoTimer(t *testing.T) {
	m := newMachine(t, "crontab")
	m.install(Cron)
	if !slices.Contains(Find(t.Context(), m.Options), Cron) {
		t.Error("the line is not found")
	}
	m.put("table", "# "+m.get("table"))
	if slices.Contains(Find(t.Context(), m.Options), Cron) {
		t.Error("the comment counts as a timer")
	}
}

func TestCronsShellGetsEachWordAsItIs(t *testing.T) {
	for _, word := range []string{"/plain/path", "a b", "it's", `100%`, `a\b\\c\%`, `$HOME;"*"`} {
		out, err := exec.Command("/bin/sh", "-c", "printf %s "+cronQuote(word)).Output()
		if err != nil || string(out) != word {
			t.Errorf("%s came back as %s, %v", word, out, err)
		}
	}
}

func TestSystemdUnitsAreEnabledAndTakenBack(t *testing.T) {
	m := newMachine(t, "systemctl")
	units := userUnits{m.Places}
	m.install(Systemd)
	expectIn(t, m.get(units.path("lcmd.service")), "Environment=LCMD_ENV_FILE="+m.EnvFile,
		"ExecStart="+m.program+" --run-now --keep-trying\n")
	expectIn(t, m.get(units.path("lcmd.timer")), "OnCalendar=*-*-* 04:00:00 UTC\n")
	stamp := filepath.Join(m.DataHome, "systemd", "timers", "stamp-lcmd.timer")
	m.put(stamp, "")
	m.uninstall()
	expectIn(t, m.get("calls"), "daemon-reload", "enable --now lcmd.timer",
		"disable --now lcmd.timer", "stop lcmd.service", "daemon-reload")
	for _, path := range append(Paths(m.Places), stamp) {
		if exists(path) {
			t.Errorf("%s is left", path)
		}
	}
}

func TestSystemdChecksAScheduleThatItCannotFollow(t *testing.T) {
	m := newMachine(t, "systemctl")
	m.setSchedule("@every 6h")
	files := m.install(Systemd).Files
	expectIn(t, m.get(files[1].Path), "--run-now --if-due")
	expectIn(t, m.get(files[2].Path), "OnCalendar=*:0,15,30,45\n")
}

func TestAUnitThatTheUserWroteIsLeftAlone(t *testing.T) {
	m := newMachine(t, "systemctl")
	units := userUnits{m.Places}
	m.put(units.path("lcmd.timer"), "[Timer]\n")
	m.put(units.link(), "")
	_, err := m.tryInstall(Systemd)
	expectError(t, err, "was not written by `lcmd install`")
	expectIn(t, strings.Join(m.uninstall().Notes, "\n"), "A user timer that you wrote")
	if m.get(units.path("lcmd.timer")) != "[Timer]\n" || strings.Contains(m.get("calls"), "disable") {
		t.Errorf("the unit is %q, after\n%s", m.get(units.path("lcmd.timer")), m.get("calls"))
	}
}

func TestUnitsAreRemovedWithNoManagerRunning(t *testing.T) {
	m := newMachine(t, "systemctl")
	m.install(Systemd)
	m.put("refuse-show-environment", "Failed to connect to bus\n")
	m.put("refuse-disable", "Failed to connect to bus\n")
	expectIn(t, strings.Join(m.uninstall().Removed, "\n"), "wants/lcmd.timer", "user/lcmd.timer", "user/lcmd.service")
}

func TestALaunchdAgentIsLoadedAndUnloaded(t *testing.T) {
	m := newMachine(t, "launchctl")
	m.program = m.path("a <&> b/lcmd")
	m.put(m.program, "")
	m.put("refuse-bootout", "No such process\n")
	m.install(Launchd)
	agent := string(agentOf(m.Places))
	var list struct {
		Command []string `xml:"dict>array>string"`
		Minutes []int    `xml:"dict>array>dict>integer"`
	}
	testkit.Must(t, xml.Unmarshal([]byte(m.get(agent)), &list))
	if !slices.Equal(list.Command, []string{m.program, "--run-now", "--if-due", "--quiet"}) || fmt.Sprint(list.Minutes) != "[0 15 30 45]" {
		t.Errorf("the agent is %+v", list)
	}
	m.uninstall()
	expectIn(t, m.get("calls"), "bootout", "bootstrap "+launchdDomain()+" "+agent, "bootout "+launchdDomain()+"/"+launchdLabel)
	if exists(agent) {
		t.Error("the agent is left")
	}
}
