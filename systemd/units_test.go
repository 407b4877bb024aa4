package systemd

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

// verify returns what systemd-analyze finds wrong with units, which are given by name.
func verify(t *testing.T, scope string, units map[string]string) string {
	t.Helper()
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	cmd := exec.Command("systemd-analyze", scope, "verify")
	for name, text := range units {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		cmd.Args = append(cmd.Args, filepath.Join(dir, name))
	}
	cmd.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return err.Error() + "\n" + string(out)
	}
	// It only warns of a setting that it ignores, and also of the machine's other units.
	if strings.Contains(string(out), "lcmd") {
		return string(out)
	}
	return ""
}

func shipped(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	testkit.Must(t, err)
	return string(text)
}

func TestSystemdAcceptsTheSystemUnits(t *testing.T) {
	units := map[string]string{}
	for _, name := range []string{Service, ServeService, Timer} {
		units[name] = strings.Replace(shipped(t, name), "/usr/bin/lcmd", "/bin/sh", 1)
	}
	if faults := verify(t, "--system", units); faults != "" {
		t.Error(faults)
	}
	units[Service] += "ProtectEverything=yes\n"
	if verify(t, "--system", units) == "" {
		t.Error("an unknown setting passed")
	}
}

func TestSystemdFindsAProgramAtAnyPath(t *testing.T) {
	for _, name := range []string{"plain", "a b", "100%h", `it's "x"`, `$HOME\n;`} {
		program := filepath.Join(t.TempDir(), name)
		testkit.Must(t, os.WriteFile(program, []byte("#!/bin/sh\n"), 0o700))
		units := map[string]string{
			Service: UserService([]string{program, "--run-now"}, []string{"HOME=" + program}),
			Timer:   UserTimer([]string{"*-*-* 04:00:00 UTC", "*:0,15,30,45"}),
		}
		if faults := verify(t, "--user", units); faults != "" {
			t.Errorf("%s: %s", name, faults)
		}
	}
}

func TestBothServicesAreConfinedAlike(t *testing.T) {
	confinement := func(name string) string {
		_, text, _ := strings.Cut(shipped(t, name), "\nNice=")
		return strings.TrimSuffix(text, "\n[Install]\nWantedBy=multi-user.target\n")
	}
	if confinement(Service) == "" || confinement(Service) != confinement(ServeService) {
		t.Errorf("%s and %s differ", Service, ServeService)
	}
}
