package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/host/openclaw/openclawtest"
	"lcmd/internal/testkit"
)

const (
	agentMemory   = "# Memory\n\n- The boat is called Marigold.\n- Backups run on Sundays.\n"
	agentRepeated = "- The boat is called Marigold.\n"
)

// agentHome is a machine whose OpenClaw agent has written a MEMORY.md with a repeated bullet.
type agentHome struct {
	*openclawtest.Gateway
	t *testing.T
}

func newAgentHome(t *testing.T, settings string) agentHome {
	return withRepeatedBullet(t, openclawtest.Start(t, settings))
}

func withRepeatedBullet(t *testing.T, gateway *openclawtest.Gateway) agentHome {
	a := agentHome{gateway, t}
	a.Session(t, openclawtest.Write("MEMORY.md", agentMemory+agentRepeated))
	a.expect(agentMemory+agentRepeated, openclaw.Trusted)
	return a
}

// lcmd runs the command beside the gateway, and returns what it printed.
func (a agentHome) lcmd(args ...string) string {
	a.t.Helper()
	// The agent's scripted model is local, so lcmd would otherwise ask it too.
	p := (&machine{t: a.t, env: append([]string{"LCM_SUMMARY_PROVIDER=builtin"}, a.Env...)}).start(append([]string{"lcmd"}, args...)...)
	status := p.status()
	output := p.stdout.String() + p.stderr.String()
	a.t.Logf("lcmd %s\n%s", strings.Join(args, " "), output)
	if status != exitOK {
		a.t.Fatalf("exit status %d", status)
	}
	return output
}

// note has the agent add a bullet at the top, and returns the prompt of the session after that.
func (a agentHome) note(bullet string) string {
	a.Session(a.t, openclawtest.Replace("MEMORY.md", "# Memory\n\n", "# Memory\n\n"+bullet))
	return a.Session(a.t)
}

func withNote(memory, bullet string) string { return strings.Replace(memory, "\n\n", "\n\n"+bullet, 1) }

func (a agentHome) expect(memory string, want openclaw.Trust) {
	a.t.Helper()
	got := a.Read(a.t, "MEMORY.md")
	trust, err := openclaw.Host{StateDir: a.StateDir}.Trust(a.Workspace, "MEMORY.md", []byte(got))
	testkit.Must(a.t, err)
	if got != memory || trust != want {
		a.t.Fatalf("MEMORY.md is %q, %s; want %q, %s", got, trust, memory, want)
	}
}

func (a agentHome) expectBoats(prompt string, want int) {
	a.t.Helper()
	if got := strings.Count(prompt, "Marigold"); got != want {
		a.t.Fatalf("a new session's prompt names the boat %d times, want %d", got, want)
	}
}

func TestRealOpenClawStillLoadsACleanedFile(t *testing.T) {
	const first, second = "- The gate code changes monthly.\n", "- Lunch is at noon.\n"
	a := newAgentHome(t, `{}`)

	a.lcmd("--run-now", "--only", "memory")
	a.expect(agentMemory, openclaw.Trusted)
	a.expectBoats(a.note(first), 1)
	a.expect(withNote(agentMemory, first), openclaw.Trusted)

	a.lcmd("memory", "revert")
	reverted := withNote(agentMemory+agentRepeated, first)
	a.expect(reverted, openclaw.Trusted)
	a.expectBoats(a.note(second), 2)
	a.expect(withNote(reverted, second), openclaw.Trusted)

	if names := strings.Join(a.Automations(t), ", "); strings.Contains(names, "lcmd") {
		t.Errorf("automations left: %s", names)
	}
}

func TestRealOpenClawLoadsAFileAfterAMoveAndFindsWhatWasMoved(t *testing.T) {
	const finished, bullet = "\n## Tasks (2025-01-05)\n- [x] Return the borrowed theodolite\n", "- Lunch is at noon.\n"
	a := agentHome{openclawtest.Start(t, `{"tools": {"toolSearch": false, "allow": ["read", "write", "edit", "memory_search"]}}`), t}
	a.Session(t, openclawtest.Write("MEMORY.md", agentMemory+finished))

	a.lcmd("--run-now", "--only", "memory")
	prompt := a.note(bullet)
	a.expectBoats(prompt, 1)
	if strings.Contains(prompt, "theodolite") || !strings.Contains(prompt, "memory/MEMORY-archive.md") {
		t.Error("a new session's prompt has the moved line, or no pointer")
	}
	found := a.Results(t, openclawtest.Search("theodolite"))
	if !strings.Contains(found, "Return the borrowed") || !strings.Contains(found, "MEMORY-archive.md") {
		t.Errorf("the search gave %s", found)
	}

	a.lcmd("memory", "revert")
	if got := a.Session(t); !strings.Contains(got, "theodolite") || strings.Contains(got, "MEMORY-archive.md") {
		t.Error("after a revert, the prompt lacks the line or still has the pointer")
	}
	a.expect(withNote(agentMemory+finished, bullet), openclaw.Trusted)
}

// The control: without it, the test above would also pass on an OpenClaw that drops nothing.
func TestRealOpenClawDropsADirectlyEditedFile(t *testing.T) {
	const bullet = "- Lunch is at noon.\n"
	a := newAgentHome(t, `{}`)
	a.Put(t, "MEMORY.md", agentMemory)
	a.expect(agentMemory, openclaw.Stale)
	a.expectBoats(a.Session(t), 1)

	a.expectBoats(a.note(bullet), 0)
	a.expect(withNote(agentMemory, bullet), openclaw.Untrusted)
}

func TestRealOpenClawThatRefusesKeepsItsFile(t *testing.T) {
	a := newAgentHome(t, `{"cron": {"triggers": {"enabled": false}}}`)
	if output := a.lcmd("--run-now", "--only", "memory"); !strings.Contains(output, "cron.triggers.enabled") {
		t.Error("the report does not give OpenClaw's reason")
	}
	a.expect(agentMemory+agentRepeated, openclaw.Trusted)
}

func TestRealOpenClawInAContainerStillLoadsItsFile(t *testing.T) {
	const first, second = "- The gate code changes monthly.\n", "- Lunch is at noon.\n"
	a := withRepeatedBullet(t, openclawtest.StartInContainer(t, `{}`))
	// lcmd runs on the host, with further variables.
	onHost := func(variables ...string) agentHome {
		return agentHome{&openclawtest.Gateway{Env: slices.Concat(a.Env, variables)}, t}
	}

	if output := onHost("PATH="+t.TempDir()).lcmd("--run-now", "--only", "memory"); !strings.Contains(output, "container") {
		t.Error("with no openclaw command, the report does not give the cure")
	}
	a.expect(agentMemory+agentRepeated, openclaw.Trusted)

	// The host's own openclaw command reaches the published port.
	onHost().lcmd("--run-now", "--only", "memory")
	a.expect(agentMemory, openclaw.Trusted)
	a.expectBoats(a.note(first), 1)

	onHost("OPENCLAW_CONTAINER=gateway", "PATH="+a.Docker(t)+":"+os.Getenv("PATH")).lcmd("memory", "revert")
	a.expect(withNote(agentMemory+agentRepeated, first), openclaw.Trusted)
	a.expectBoats(a.note(second), 2)
}
