package openclaw

import (
	"fmt"
	"strings"
	"testing"

	"lcmd/internal/openclaw/openclawtest"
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
	return realHost{g, Host{g.StateDir, g.ConfigPath}}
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
