// Package openclawtest runs a real OpenClaw gateway for tests: on loopback, in a
// scratch folder, and with a scripted model as the only thing that it talks to.
package openclawtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Gateway is a running gateway with one agent, "main".
type Gateway struct {
	StateDir, ConfigPath, Workspace string
	// Env is the whole environment for a process that uses this gateway.
	Env []string
	// Stop ends the gateway before the test does.
	Stop func()

	model   model
	address string
	// inside is the path of the state folder for a gateway in a container.
	inside string
}

// Start starts a gateway, or skips the test unless scripts/with-openclaw.sh runs it.
// The sections of settings, a JSON object, replace those of the usual config.
func Start(t testing.TB, settings string) *Gateway {
	t.Helper()
	return start(t, settings, "")
}

func start(t testing.TB, settings, inside string) *Gateway {
	t.Helper()
	if os.Getenv("TEST_OPENCLAW") == "" {
		t.Skip("needs a real OpenClaw; run `make test-openclaw`")
	}
	home := t.TempDir()
	g := &Gateway{StateDir: filepath.Join(home, "state"), inside: inside}
	g.ConfigPath, g.Workspace = filepath.Join(g.StateDir, "openclaw.json"), filepath.Join(g.StateDir, "workspace")
	g.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "OPENCLAW_STATE_DIR=" + g.StateDir,
		"DO_NOT_TRACK=1", "OPENCLAW_NO_AUTO_UPDATE=1", "OPENCLAW_OFFLINE=1", "OPENCLAW_DISABLE_BONJOUR=1",
		"OPENCLAW_SKIP_CHANNELS=1", "OPENCLAW_EXEC_SHELL_SNAPSHOT=0",
	}
	server := httptest.NewServer(&g.model)
	t.Cleanup(server.Close)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())

	config := quietConfig(free.Addr().(*net.TCPAddr).Port, server.URL, home)
	var extra object
	must(t, json.Unmarshal([]byte(settings), &extra))
	maps.Copy(config, extra)
	must(t, os.MkdirAll(g.Workspace, 0o700))
	must(t, os.WriteFile(g.ConfigPath, []byte(encode(config)), 0o600))
	g.address = free.Addr().String()
	g.serve(t)
	return g
}

// StartWithPlugin starts a gateway with lossless-claw, or skips the test unless TEST_LOSSLESS_CLAW is the folder of that plugin, built.
func StartWithPlugin(t testing.TB) *Gateway {
	t.Helper()
	folder := os.Getenv("TEST_LOSSLESS_CLAW")
	if folder == "" {
		t.Skip("needs lossless-claw; set TEST_LOSSLESS_CLAW to its folder")
	}
	const name = "lossless-claw"
	return Start(t, encode(object{"plugins": object{
		"allow": []string{name}, "load": object{"paths": []string{folder}}, "slots": object{"contextEngine": name, "memory": "none"},
		"entries": object{name: object{"enabled": true, "hooks": object{"allowConversationAccess": true}}},
	}}))
}

// Restart kills the gateway, and starts it again.
func (g *Gateway) Restart(t testing.TB) {
	t.Helper()
	g.Stop()
	g.serve(t)
}

// quietConfig turns off everything that would reach out or act by itself.
func quietConfig(port int, modelURL, home string) object {
	off := object{"enabled": false}
	return object{
		"gateway": object{
			"mode": "local", "bind": "loopback", "port": port, "auth": object{"mode": "token", "token": rand.Text()},
			"controlUi": off, "tailscale": object{"mode": "off"},
		},
		"update":    object{"checkOnStart": false},
		"telemetry": off,
		"discovery": object{"mdns": object{"mode": "off"}},
		"browser":   off,
		"logging":   object{"file": filepath.Join(home, "openclaw.log")},
		"plugins":   object{"allow": []string{"memory-core"}, "entries": object{"memory-core": object{"config": object{"dreaming": off}}}},
		"memory":    object{"search": object{"provider": "none"}},
		"skills":    object{"workshop": object{"autonomous": object{"mode": "off"}}},
		"tools":     object{"allow": []string{"read", "write", "edit"}},
		"agents": object{"defaults": object{
			"skipBootstrap": true, "model": object{"primary": "scripted/model"}, "heartbeat": object{"every": "0m"},
		}},
		"models": object{"mode": "replace", "catalogRefresh": off, "providers": object{"scripted": object{
			"baseUrl": modelURL + "/v1", "apiKey": "none", "api": "openai-completions",
			"models": []object{{"id": "model", "name": "model", "contextWindow": 200000, "maxTokens": 4096}},
		}}},
	}
}

// serve starts the gateway's process and waits until it answers.
func (g *Gateway) serve(t testing.TB) {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	cmd := g.command(ctx, "gateway", "run")
	cmd.Env = append(cmd.Env, "OPENCLAW_NO_RESPAWN=1")
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	must(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	g.Stop = sync.OnceFunc(func() {
		cancel()
		<-exited
	})
	t.Cleanup(func() {
		g.Stop()
		if t.Failed() {
			t.Logf("the gateway said:\n%s", &log)
		}
	})
	for deadline := time.After(3 * time.Minute); ; {
		if conn, err := net.Dial("tcp", g.address); err == nil {
			conn.Close()
			if g.command(t.Context(), "automations", "status").Run() == nil {
				return
			}
		}
		select {
		case <-exited:
			t.Fatal("the gateway exited")
		case <-deadline:
			t.Fatal("the gateway did not start")
		case <-time.After(250 * time.Millisecond):
		}
	}
}

func (g *Gateway) command(ctx context.Context, args ...string) *exec.Cmd {
	words := slices.Concat(g.entry(), []string{"openclaw"}, args)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env, cmd.Dir = append(cmd.Env, g.Env...), g.Workspace
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Adopt gives this process the gateway's environment, and none of the developer's OpenClaw settings.
func (g *Gateway) Adopt(t testing.TB) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OPENCLAW_") {
			t.Setenv(name, "")
		}
	}
	for _, variable := range g.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Run runs the openclaw command and returns what it printed.
func (g *Gateway) Run(t testing.TB, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := g.command(ctx, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("openclaw %s: %v\n%s%s", strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

// Session has the agent make the calls in a new session, and returns that session's first prompt, as JSON.
func (g *Gateway) Session(t testing.TB, calls ...Call) string {
	t.Helper()
	return g.prompts(t, calls)[0]
}

// Results has the agent make the calls in a new session, and returns the last prompt from their results on.
func (g *Gateway) Results(t testing.TB, calls ...Call) string {
	t.Helper()
	prompts := g.prompts(t, calls)
	last := prompts[len(prompts)-1]
	return last[max(strings.Index(last, `"role":"tool"`), 0):]
}

func (g *Gateway) prompts(t testing.TB, calls []Call) []string {
	t.Helper()
	return g.turn(t, "agent:main:"+strings.ToLower(rand.Text()), "Carry on.", calls)
}

// Say sends a message in a session, and returns the prompt that the model got for it.
func (g *Gateway) Say(t testing.TB, key, message string) string {
	t.Helper()
	return g.turn(t, key, message, nil)[0]
}

func (g *Gateway) turn(t testing.TB, key, message string, calls []Call) []string {
	t.Helper()
	g.model.script(calls)
	g.Run(t, "agent", "--session-key", key, "--message", message)
	prompts := g.model.script(nil)
	if len(prompts) == 0 {
		t.Fatal("the model was not asked")
	}
	return prompts
}

// ModelCalls returns how often the model was asked since the last session.
func (g *Gateway) ModelCalls() int { return len(g.model.script(nil)) }

// Automations returns the names of the automations, disabled ones included.
func (g *Gateway) Automations(t testing.TB) (names []string) {
	t.Helper()
	var list struct{ Jobs []struct{ Name string } }
	must(t, json.Unmarshal([]byte(g.Run(t, "automations", "list", "--all", "--json")), &list))
	for _, job := range list.Jobs {
		names = append(names, job.Name)
	}
	return names
}

// Read returns a file of the workspace.
func (g *Gateway) Read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(g.Workspace, name))
	must(t, err)
	return string(text)
}

// Put writes a file of the workspace behind OpenClaw's back.
func (g *Gateway) Put(t testing.TB, name, text string) {
	t.Helper()
	path := filepath.Join(g.Workspace, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
