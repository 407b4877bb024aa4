package openclaw

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/host/openclaw/openclawtest"
	"lcmd/internal/testkit"
)

type realHost struct {
	*openclawtest.Gateway
	Host Host
}

func startReal(t *testing.T, settings string) realHost {
	g := openclawtest.Start(t, settings)
	g.Adopt(t)
	// Edit has to point the command at its host by itself.
	t.Setenv("OPENCLAW_STATE_DIR", "")
	return realHost{g, Host{StateDir: g.StateDir, ConfigPath: g.ConfigPath}}
}

// seed prepares a file, and returns the agent's call that leaves it with this text and a record.
func (r realHost) seed(t *testing.T, name, text string) openclawtest.Call {
	body := strings.TrimPrefix(text, bom)
	r.Put(t, name, strings.TrimSuffix(text, body)+"SEED"+body)
	return openclawtest.Replace(name, "SEED", "")
}

func (r realHost) edit(t *testing.T, name, before, after string) error {
	return r.Host.Edit(t.Context(), "main", r.Workspace, name, []byte(before), []byte(after))
}

func (r realHost) expect(t *testing.T, name, text string, want Trust) {
	t.Helper()
	got := r.Read(t, name)
	trust, err := r.Host.Trust(r.Workspace, name, []byte(got))
	if got != text || trust != want || err != nil {
		t.Fatalf("%s is %.200q, %s (%v); want %.200q, %s", name, got, trust, err, text, want)
	}
}

func TestRealOpenClawEditsAwkwardFilesExactly(t *testing.T) {
	r := startReal(t, `{}`)
	edits := awkwardEdits()
	name := func(i int) string { return fmt.Sprintf("memory/%d.md", i) }
	var calls []openclawtest.Call
	for i, e := range edits {
		calls = append(calls, r.seed(t, name(i), e.before))
	}
	r.Session(t, calls...)
	for i, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			r.expect(t, name(i), e.before, Trusted)
			testkit.Must(t, r.edit(t, name(i), e.before, e.after))
			r.expect(t, name(i), e.after, Trusted)
			testkit.Must(t, r.edit(t, name(i), e.after, e.before))
			r.expect(t, name(i), e.before, Trusted)
		})
	}
	if calls := r.ModelCalls(); calls > 0 {
		t.Errorf("the edits took %d model calls", calls)
	}
}

// The stand-in only imitates apply.js and the tools, so random edits meet the real ones here.
func TestRealOpenClawFollowsRandomPlans(t *testing.T) {
	r := startReal(t, `{}`)
	const batch = 60 // within one script's tool calls
	name := func(seed int) string { return fmt.Sprintf("random/%d.md", seed) }
	for first := 0; first < 5*batch; first += batch {
		script := applyScript
		for seed := first; seed < first+batch; seed++ {
			texts := anyEdit.Example(seed)
			r.Put(t, name(seed), texts[0])
			p := check(newPlan(name(seed), texts[0], texts[1], time.Now().Add(time.Hour)))
			script += fmt.Sprintf("await apply(%s);\n", check(json.Marshal(p)))
		}
		testkit.Must(t, r.runScript(t, "edit,write", script+"return {};"))
		for seed := first; seed < first+batch; seed++ {
			if texts, got := anyEdit.Example(seed), r.Read(t, name(seed)); got != texts[1] {
				t.Errorf("%q gave %q", texts, got)
			}
		}
	}
}

// runScript runs a script as Edit would, without Edit's checks around it.
func (r realHost) runScript(t *testing.T, tool, script string) error {
	id, err := r.Host.create(t.Context(), "main", tool, []byte(script))
	testkit.Must(t, err)
	defer r.Host.removeOurs(t.Context(), id)
	_, err = r.Host.run(t.Context(), id)
	return err
}

func scriptFor(t *testing.T, before, after string, life time.Duration) string {
	p, err := newPlan("MEMORY.md", before, after, time.Now().Add(life))
	testkit.Must(t, err)
	script, err := p.script()
	testkit.Must(t, err)
	return string(script)
}

func TestRealOpenClawGuards(t *testing.T) {
	r := startReal(t, `{}`)
	const name = "MEMORY.md"
	reset := func(t *testing.T) {
		testkit.Must(t, r.runScript(t, "write", fmt.Sprintf(`await write({path: %q, content: %q}); return {};`, name, twoTeas)))
	}
	r.Session(t, openclawtest.Write(name, twoTeas))

	t.Run("the script checks the file and the time", func(t *testing.T) {
		expectError(t, r.runScript(t, "edit", scriptFor(t, oneTea, "# Memory\n", time.Hour)), nil, "other text")
		expectError(t, r.runScript(t, "edit", scriptFor(t, twoTeas, oneTea, 0)), nil, "too late")
		r.expect(t, name, twoTeas, Trusted)
	})
	t.Run("an append after the script's check is kept", func(t *testing.T) {
		defer reset(t)
		appending := `await edit({ path, edits: [{ oldText: seen, newText: seen + "- New\n" }] }); if (Date.now()`
		testkit.Must(t, r.runScript(t, "edit", strings.Replace(scriptFor(t, twoTeas, oneTea, time.Hour), "if (Date.now()", appending, 1)))
		r.expect(t, name, oneTea+"- New\n", Trusted)
	})
	t.Run("files that end at the edge of a page are read whole", func(t *testing.T) {
		var texts []string
		for n := 1999; n <= 2001; n++ {
			texts = append(texts, strings.Repeat("x\n", n), strings.Repeat("x\n", n)+"y", "x"+strings.Repeat("\n", 2*n))
		}
		for size := 32768 - 130; size <= 32768+2; size += 6 {
			texts = append(texts, strings.Repeat("x", size)+"\n", strings.Repeat("x", size)+"\n\n", "\n"+strings.Repeat("x", size))
		}
		script := applyScript + "const wrong = [];\n"
		for i, text := range texts {
			path := fmt.Sprintf("pages/%d.md", i)
			r.Put(t, path, text)
			script += fmt.Sprintf("if (sha256(await readAll(%q)) !== %q) wrong.push(%d);\n", path, digest(text), i)
		}
		testkit.Must(t, r.runScript(t, "edit", script+`if (wrong.length) throw new Error("misread " + wrong); return {};`))
	})
	t.Run("removal stops a running script", func(t *testing.T) {
		script := `await write({path: "started", content: "yes"}); await new Promise((go) => setTimeout(go, 10000));
			await write({path: "MEMORY.md", content: "too late"}); return {};`
		r.Put(t, "started", "")
		id, err := r.Host.create(t.Context(), "main", "write", []byte(script))
		testkit.Must(t, err)
		r.Run(t, "automations", "run", id)
		waitFor(t, func() bool { return r.Read(t, "started") != "" })
		wake := time.After(12 * time.Second)
		r.Host.removeOurs(t.Context(), id)
		<-wake
		r.expect(t, name, twoTeas, Trusted)
	})
	t.Run("an unknown agent is refused", func(t *testing.T) {
		expectError(t, r.Host.Edit(t.Context(), "nobody", r.Workspace, name, []byte(twoTeas), []byte(oneTea)), ErrRefused, "nobody")
	})
	t.Run("only our automations go, even when cancelled", func(t *testing.T) {
		r.Run(t, "automations", "create", "--name", "the user's", "--every", "365d", "--disabled", "--system-event", "hello")
		_, err := r.Host.create(t.Context(), "main", "edit", []byte("return {};"))
		testkit.Must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if err := r.Host.Edit(ctx, "main", r.Workspace, name, []byte(twoTeas), []byte(oneTea)); !errors.Is(err, ctx.Err()) {
			t.Errorf("got %v", err)
		}
		if names := r.Automations(t); slices.Contains(names, jobName) || !slices.Contains(names, "the user's") {
			t.Errorf("the automations are %q", names)
		}
	})
	t.Run("a stale record is not downgraded", func(t *testing.T) {
		r.Put(t, name, twoTeas+"- By hand\n")
		expectError(t, r.edit(t, name, twoTeas+"- By hand\n", oneTea), ErrConflict, "since the agent")
		r.expect(t, name, twoTeas+"- By hand\n", Stale)
		r.Put(t, name, twoTeas)
	})
	t.Run("a gateway that is down is refused", func(t *testing.T) {
		r.Stop()
		expectError(t, r.edit(t, name, twoTeas, oneTea), ErrRefused, "not reachable")
		r.expect(t, name, twoTeas, Trusted)
	})
}

func TestRealOpenClawKeepsToTheUsersPolicy(t *testing.T) {
	for reason, settings := range map[string]string{
		"cron.triggers.enabled":     `{"cron": {"triggers": {"enabled": false}}}`,
		"may not use the edit tool": `{"tools": {"allow": ["read", "write"]}}`,
	} {
		t.Run(reason, func(t *testing.T) {
			r := startReal(t, settings)
			r.Session(t, openclawtest.Write("MEMORY.md", twoTeas))
			expectError(t, r.edit(t, "MEMORY.md", twoTeas, oneTea), ErrRefused, reason)
			r.expect(t, "MEMORY.md", twoTeas, Trusted)
			if names := r.Automations(t); slices.Contains(names, jobName) {
				t.Errorf("the automations are %q", names)
			}
		})
	}
}
