package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

func TestEachCommandSaysWhyTheDefaultModelIsNotInherited(t *testing.T) {
	m := backlog(t, 1)
	server := testkit.NewOllama(t, 32_768, testkit.Sound)
	server.Show("remote_host", "https://hosted.example")
	settings := filepath.Join(t.TempDir(), "openclaw.json")
	testkit.Must(t, os.WriteFile(settings, []byte(`{agents: {defaults: {model: "ollama/big"}}}`), 0o600))
	m.env = append(m.env, "OLLAMA_HOST="+server.URL, "OPENCLAW_CONFIG_PATH="+settings)
	for _, command := range []string{"lcmd config", "lcmd status", "lcmd --run-now --dry-run", "lcmd --run-now"} {
		p := m.start(strings.Fields(command)...)
		p.status()
		if said := p.stdout.String(); !strings.Contains(said, "hosted.example") || !strings.Contains(said, "LCM_SUMMARY_MODEL=ollama/big") {
			t.Errorf("%s said:\n%s%s", command, said, &p.stderr)
		}
	}
	if len(server.Calls()) > 0 || m.Int(`SELECT count(*) FROM summaries WHERE model = 'builtin'`) == 0 {
		t.Errorf("the server had %d calls, or builtin wrote nothing", len(server.Calls()))
	}
}
