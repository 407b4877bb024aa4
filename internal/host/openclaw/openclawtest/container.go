package openclawtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// StartInContainer starts a gateway that sees its state folder under another path, in a mount namespace.
// The Gateway's paths and Env are those of the host, to which its port is open.
func StartInContainer(t testing.TB, settings string) *Gateway {
	t.Helper()
	if err := exec.Command("unshare", "--map-root-user", "--mount", "true").Run(); err != nil {
		t.Skipf("needs a mount namespace: %v", err)
	}
	return start(t, settings, t.TempDir())
}

// entry returns the words that take a command into the container, if there is one.
func (g *Gateway) entry() []string {
	if g.inside == "" {
		return nil
	}
	const script = `mount --bind "$0" "$1" && cd "$1" && export OPENCLAW_STATE_DIR="$1" && unset OPENCLAW_CONFIG_PATH && shift && exec "$@"`
	return []string{"unshare", "--map-root-user", "--mount", "sh", "-c", script, g.StateDir, g.inside}
}

// Docker returns a folder with a stand-in for the docker command, whose exec runs openclaw in the container.
func (g *Gateway) Docker(t testing.TB) string {
	t.Helper()
	const script = `#!/bin/sh
[ "$1" = inspect ] && echo true && exit
while [ "$1" != openclaw ]; do shift; done
exec '%s' "$@"
`
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "docker"), fmt.Appendf(nil, script, strings.Join(g.entry(), "' '")), 0o700))
	return dir
}
