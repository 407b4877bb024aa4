package plugincheck

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/config"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

func TestWhatIsSaidOfThePlugin(t *testing.T) {
	const selected = `{"plugins": {"slots": {"contextEngine": "lossless-claw"}}}`
	now := time.Now()
	spoke := func(key string, ago time.Duration, more string) func(*testkit.Agent) {
		return func(a *testkit.Agent) {
			a.Record("o", key, fmt.Sprintf(`{"timestamp":%q,"message":{"role":"user"%s}}`, now.Add(-ago).Format(time.RFC3339), more))
		}
	}
	recently := spoke("agent:main:main", time.Minute, "")
	command := spoke("agent:main:main", time.Minute, `,"excludeFromContext":true`)
	withStatus := func(status string) func(*testkit.Agent) {
		return func(a *testkit.Agent) {
			recently(a)
			a.Do(`UPDATE session_windows SET status = ?`, status)
		}
	}
	for name, c := range map[string]struct {
		settings  string
		hasStored bool
		history   func(*testkit.Agent)
		want      State
		says      string
	}{
		"no OpenClaw":         {},
		"never installed":     {history: recently, want: Missing, says: "without the lossless-claw plugin"},
		"never loaded":        {settings: selected, want: NotLoading, says: "no database"},
		"at work":             {settings: selected, hasStored: true, history: spoke("agent:main:main", time.Hour, "")},
		"no longer loading":   {settings: selected, hasStored: true, history: recently, want: NotLoading, says: "1 minute ago"},
		"no longer selected":  {settings: "{}", hasStored: true, history: recently, want: Stopped, says: "no longer selects"},
		"a turn is under way": {settings: selected, hasStored: true, history: withStatus("running")},
		"a turn has failed":   {settings: selected, hasStored: true, history: withStatus("failed")},
		"only a command":      {settings: selected, hasStored: true, history: command},
		"only heartbeats":     {settings: selected, hasStored: true, history: spoke("agent:main:main", time.Minute, `,"provenance":{}`)},
		"an ignored session":  {settings: selected, hasStored: true, history: spoke("agent:main:private", time.Minute, "")},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			environ := []string{"HOME=" + home, "OPENCLAW_STATE_DIR=" + home, "LCM_IGNORE_SESSION_PATTERNS=agent:*:private"}
			if c.settings != "" {
				testkit.Must(t, os.WriteFile(filepath.Join(home, "openclaw.json"), []byte(c.settings), 0o600))
			}
			if c.history != nil {
				c.history(testkit.NewAgent(t, home))
			}
			if c.hasStored {
				db := testkit.NewDB(t, "1.0")
				db.Add("agent:main:main", []sample.Message{{Role: "user", Text: "Hi.", At: now.Add(-time.Hour)}})
				environ = append(environ, "LCM_DATABASE_PATH="+db.Path)
			}
			cfg, err := config.Load(environ)
			testkit.Must(t, err)
			var got Absence
			if absence := Check(t.Context(), cfg, now); absence != nil {
				got = *absence
			}
			if got.State != c.want || !strings.Contains(got.Detail, c.says) {
				t.Errorf("got %+v, want %q and %q", got, c.want, c.says)
			}
		})
	}
}
