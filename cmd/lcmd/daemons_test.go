package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/testkit"
)

// awkward is a folder name that a shell, cron, systemd and XML each read as more than text.
const awkward = `a b 100% 'c' "d" $HOME \\e <&>;é`

// hostHome is a home in an awkward folder, with a copy of lcmd, a backlog, and a memory file in a git repository.
type hostHome struct {
	*machine
	home, program string
}

func newHostHome(t *testing.T) hostHome {
	t.Helper()
	// Unlike t.TempDir, another user can reach it.
	top, err := os.MkdirTemp("", "lcmd-host-")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(top) })
	testkit.Must(t, os.Chmod(top, 0o755))
	h := hostHome{machine: backlog(t, 1), home: filepath.Join(top, awkward)}
	h.program = filepath.Join(h.home, "lcmd")
	h.env = append(h.env, "HOME="+h.home, "LCMD="+h.program, "LCM_DATABASE_PATH=data/lcm.db",
		"ROOT="+testkit.Root(), "MEMORY="+agentMemory+agentRepeated)
	testkit.Must(t, os.MkdirAll(filepath.Join(h.home, "data"), 0o700))
	h.Do(`VACUUM INTO ?`, filepath.Join(h.home, "data", "lcm.db"))
	h.sh(`cp "$(command -v lcmd)" "$ROOT/testdata/daemons/model.js" .
		mkdir -p .openclaw/workspace && cd .openclaw/workspace && printf %s "$MEMORY" >MEMORY.md
		git init -q && git add . && git -c user.name=Owner -c user.email=owner@localhost commit -qm Start`)
	return h
}

// exec runs a command in the home folder, and returns its output.
func (h hostHome) exec(command ...string) string {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(h.t.Context(), 4*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Dir = h.env, h.home
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func (h hostHome) sh(script string) string {
	h.t.Helper()
	return h.exec("sh", "-euc", script)
}

// withDaemon runs a script of testdata/daemons, where it sees no real spool or manager and can leave no process.
func (h hostHome) withDaemon(script string, args ...string) string {
	h.t.Helper()
	return h.exec(slices.Concat(strings.Fields("unshare --mount --pid --fork --kill-child --mount-proc sh"),
		[]string{filepath.Join(testkit.Root(), "testdata", "daemons", script)}, args)...)
}

func (h hostHome) expectBothJobsDone(model string) {
	h.t.Helper()
	db := testkit.OpenDB(h.t, filepath.Join(h.home, "data", "lcm.db"))
	if db.Int(`SELECT count(*) FROM summaries WHERE model = ?`, model) == 0 {
		h.t.Errorf("%s wrote no summary", model)
	}
	db.Check(h.History())
	got := h.sh(`git config --global safe.directory '*'; cd .openclaw/workspace; git status --short; git show HEAD:MEMORY.md`)
	if got != agentMemory {
		h.t.Errorf("git has %q", got)
	}
}

func expectText(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func needDaemons(t *testing.T) {
	t.Helper()
	if os.Getenv("TEST_DAEMONS") == "" {
		t.Skip("needs root, cron, busybox, systemd and node; set TEST_DAEMONS=1")
	}
}

func TestRealCronRunsTheInstalledLine(t *testing.T) {
	needDaemons(t)
	t.Parallel()
	for _, daemon := range []string{"vixie", "busybox"} {
		t.Run(daemon, func(t *testing.T) {
			t.Parallel()
			h := newHostHome(t)
			expectText(t, h.withDaemon("cron.sh", daemon), "status 0 at the due minute, mail: ''\n",
				"left in the crontab: SHELL=/run/bin/shell.")
			h.expectBothJobsDone("builtin")
		})
	}
}

const nodeModel = "LCM_SUMMARY_MODEL=command/node model.js"

func TestRealSystemdFiresTheUserTimer(t *testing.T) {
	needDaemons(t)
	t.Parallel()
	h := newHostHome(t)
	h.env = append(h.env, nodeModel)
	const nobody = "65534"
	out := h.withDaemon("systemd.sh", nobody, `
		"$LCMD" install
		TZ=UTC systemctl --user show lcmd.timer -p NextElapseUSecRealtime
		LCMD_SCHEDULE='* * * * *' "$LCMD" install
		until systemctl --user show lcmd.service -p ExecMainCode | grep -qv =0; do sleep 1; done
		systemctl --user show lcmd.service -p Result -p ExecMainStatus
		"$LCMD" uninstall
		echo "left: $(systemctl --user list-units --all --no-legend 'lcmd*'; find .config .local/share -name '*lcmd*')."`)
	expectText(t, out, "Installed a systemd user timer", " 04:00:00 UTC\n", "Result=success\nExecMainStatus=0", "left: .")
	h.expectBothJobsDone("node")
}

// systemUnits gives the packaged units to root's manager, which has the privileges that all their hardening needs.
// The additions stand in for /usr/bin/lcmd, and let the test's folders through PrivateTmp.
const systemUnits = `
	cp "$LCMD" /run/lcmd
	"$LCMD" install --systemd >/dev/null
	systemctl --user disable --now lcmd.timer
	for unit in lcmd.service lcmd-serve.service; do
		{
			sed 's|/usr/bin/lcmd|/run/lcmd|' "$ROOT/systemd/$unit"
			printf '[Service]\nBindPaths=%s %s\n' "$(dirname "$HOME")" "${VISIBLE-}"
		} >".config/systemd/user/$unit"
	done
	systemctl --user daemon-reload
`

func TestRealSystemdRunsTheSystemUnits(t *testing.T) {
	needDaemons(t)
	t.Parallel()
	h := newHostHome(t)
	h.env = append(h.env, nodeModel)
	out := h.withDaemon("systemd.sh", "0", systemUnits+`
		systemctl --user start lcmd.service
		systemctl --user start lcmd-serve.service
		pid=$(systemctl --user show --value lcmd-serve.service -p MainPID)
		grep CapBnd "/proc/$pid/status"
		nsenter --target "$pid" --mount test -w /etc || echo '/etc is read-only'
		systemctl --user show lcmd-serve.service -p StatusText
		systemctl --user stop lcmd-serve.service
		systemctl --user show lcmd-serve.service -p Result`)
	expectText(t, out, "CapBnd:\t0000000000000000", "/etc is read-only", "StatusText=Next run at ", "Result=success", "msg=stopped")
	h.expectBothJobsDone("node")
}

func TestRealOpenClawTakesAnEditFromTheHardenedUnit(t *testing.T) {
	needDaemons(t)
	a, h := newAgentHome(t, `{}`), newHostHome(t)
	h.env = append(h.env, "OPENCLAW_STATE_DIR="+a.StateDir, "VISIBLE="+filepath.Dir(a.StateDir), "LCM_SUMMARY_PROVIDER=builtin")
	quiet := slices.DeleteFunc(slices.Clone(a.Env), func(v string) bool { return !strings.HasSuffix(v, "=1") })
	h.env = append(h.env, "QUIET="+strings.Join(quiet, "\n"))
	h.withDaemon("systemd.sh", "0", systemUnits+`
		echo "$QUIET" >>.config/lcmd/lcmd.env
		systemctl --user start lcmd.service`)
	a.expect(agentMemory, openclaw.Trusted)
}
