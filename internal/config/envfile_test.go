package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lcmd/internal/testkit"
)

func TestTheSettingsFileRanksBetweenTheEnvironmentAndOpenClaw(t *testing.T) {
	tail := func(c Config) any { return c.Compaction.FreshTailCount }
	path := func(c Config) any { return c.DatabasePath }
	model := func(c Config) any { return c.Model.Provider + " " + c.Model.Model }
	for name, c := range map[string]struct {
		given given
		read  func(Config) any
		want  any
	}{
		"above OpenClaw":         {given{envFile: "LCM_FRESH_TAIL_COUNT=3", ".env": "LCM_FRESH_TAIL_COUNT=4", "openclaw.json": plugin(`freshTailCount: 5`)}, tail, 3},
		"below the environment":  {given{envFile: "LCM_FRESH_TAIL_COUNT=3", "LCM_FRESH_TAIL_COUNT": "2"}, tail, 2},
		"above a blank":          {given{envFile: "LCM_FRESH_TAIL_COUNT=3", "LCM_FRESH_TAIL_COUNT": ""}, tail, 3},
		"as Windows saves it":    {given{envFile: "\uFEFF# ours\r\n\r\n export LCM_FRESH_TAIL_COUNT = 3 # few\r\n"}, tail, 3},
		"it can move OpenClaw":   {given{envFile: "OPENCLAW_STATE_DIR=/srv/a b#1"}, path, "/srv/a b#1/lcm.db"},
		"below an older name":    {given{envFile: "LCM_DATABASE_PATH=/saved.db", "LCM_DB_PATH": "/given.db"}, path, "/given.db"},
		"below a profile":        {given{envFile: "OPENCLAW_STATE_DIR=/saved", "OPENCLAW_PROFILE": "work"}, path, "~/.openclaw-work/lcm.db"},
		"below a provider/model": {given{envFile: "LCM_SUMMARY_PROVIDER=anthropic", "LCM_SUMMARY_MODEL": "ollama/small"}, model, "ollama small"},
		"below another provider": {given{envFile: "LCM_SUMMARY_MODEL=anthropic/large", "LCM_SUMMARY_PROVIDER": "ollama"}, model, "ollama "},
		"completing a model":     {given{envFile: "LCM_SUMMARY_PROVIDER=ollama", "LCM_SUMMARY_MODEL": "team/small"}, model, "ollama team/small"},
		"a zone":                 {given{envFile: "TZ=Asia/Tokyo"}, func(c Config) any { return c.Compaction.Zone.String() }, "Asia/Tokyo"},
	} {
		if cfg, err := loadWith(t, c.given); err != nil || c.read(cfg) != c.want {
			t.Errorf("%s: got %v, %v; want %v", name, c.read(cfg), err, c.want)
		}
	}
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	for says, wrong := range map[string]given{
		`lcmd.env:2: this line must be NAME=value`:                {envFile: "# keys\nOPENAI_API_KEY 'hush'"},
		`lcmd.env:1: this line`:                                   {envFile: "OPENAI_API_KEY='hush"},
		`lcmd.env is "soon"`:                                      {envFile: "LCMD_IDLE_AFTER=soon"},
		`LCMD_ENV_FILE is "/absent.env", but there is no such`:    {"LCMD_ENV_FILE": "/absent.env"},
		`LCMD_WEBHOOK_URL is "********", but must be an http`:     {"LCMD_WEBHOOK_URL": "localhost/hush"},
		`lcmd.env is "********", but must be an http`:             {envFile: "LCMD_HEALTHCHECK_URL=ftp://localhost/hush"},
		`OLLAMA_HOST is "http://********@box:99999"`:              {"OLLAMA_HOST": "http://me:hush@box:99999"},
		`LCMD_SCHEDULE is "0 4 30 2 *", but that time never come`: {"LCMD_SCHEDULE": "0 4 30 2 *"},
	} {
		c, err := loadWith(t, wrong)
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want it to say %s", err, says)
		}
		if c.StateDir != "~/.local/state/lcmd" || c.Schedule.String() != "0 4 * * *" {
			t.Errorf("after %v the state is in %q, and the schedule is %q", err, c.StateDir, c.Schedule)
		}
	}
}

func TestAnyValueSurvivesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lcmd.env")
	rapid.Check(t, func(r *rapid.T) {
		value := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"'", `"`, `\`, " #", "$A", "\n", "\r", "\xff", "%"}))).Draw(r, "value"), "")
		testkit.Must(t, os.WriteFile(path, []byte(assign("A", value)+"\n"), 0o600))
		if lines, err := readEnvFile(path); err != nil || len(lines) != 1 || lines[0].value != value {
			r.Fatalf("got %q, %v", lines, err)
		}
	})
}

func TestEachLoadSeesTheFilesAsTheyAreNow(t *testing.T) {
	inHome(t, given{envFile: "LCM_FRESH_TAIL_COUNT=3\nPATH=/saved", ".env": "LCM_LEAF_MIN_FANOUT=5", "PATH": "/bin"}, func(home string) {
		load := func() string {
			c, err := Load()
			return fmt.Sprint(c.Compaction.FreshTailCount, c.Compaction.LeafFanout, err, " ", os.Getenv("PATH"))
		}
		before := load()
		testkit.Must(t, os.WriteFile(filepath.Join(home, ".openclaw", envFile), []byte("LCM_FRESH_TAIL_COUNT=4"), 0o600))
		testkit.Must(t, os.Remove(filepath.Join(home, ".openclaw", ".env")))
		if after := load(); before != "3 5 <nil> /bin:/saved" || after != "4 8 <nil> /bin" {
			t.Errorf("got %s, then %s", before, after)
		}
	})
}

func TestWhatIsSaved(t *testing.T) {
	inHome(t, given{
		envFile:         "# mine, with hush\nLCMD_IDLE_AFTER=2h # kept\nLCM_FRESH_TAIL_COUNT=3\nLCM_SUMMARY_PROVIDER=anthropic\nMINE=hush\n",
		".env":          "LCM_LEAF_MIN_FANOUT=5\nGEMINI_API_KEY=gateways",
		"openclaw.json": plugin(`dbPath: "data/lcm.db", customInstructions: "${STYLE} in ${HOME}", leafChunkTokens: 9000`),
		"../work/s.py":  "",

		"PATH": "/opt/node/bin:.:/bin", "LCM_FRESH_TAIL_COUNT": "7", "LCM_IGNORE_SESSION_PATTERNS": "", "LCMD_MEMORY_FILES": "a/*.md, ~/b.md",
		"LCM_SUMMARY_MODEL": "command/python3 s.py -k hush", "OPENAI_API_KEY": "it's hush", "STYLE": "hush", "UNRELATED_TOKEN": "x",
	}, func(home string) {
		t.Chdir(filepath.Join(home, "work"))
		c, err := Load()
		testkit.Must(t, err)
		content, shown, err := c.Saved()
		testkit.Must(t, err)
		want := savedHeader + `
# mine, with hush
LCMD_IDLE_AFTER=2h # kept
LCM_FRESH_TAIL_COUNT='7'
MINE=hush
LCMD_MEMORY_FILES='HOME/work/a/*.md, ~/b.md'
LCM_DATABASE_PATH='HOME/work/data/lcm.db'
LCM_IGNORE_SESSION_PATTERNS=''
LCM_SUMMARY_MODEL='command/python3 HOME/work/s.py -k hush'
OPENAI_API_KEY="it's hush"
PATH='/opt/node/bin:/bin'
STYLE='hush'
`
		if got := strings.ReplaceAll(content, home, "HOME"); got != want || strings.Contains(shown, "hush") {
			t.Errorf("saved\n%s\nand showed\n%s", got, shown)
		}
	})
}

func TestTheListing(t *testing.T) {
	inHome(t, given{
		envFile: "LCMD_IDLE_AFTER=2h\nLCMD_SHEDULE=@daily", ".env": "LCMD_MIN_BACKLOG=5\nGEMINI_API_KEY=hush",
		"openclaw.json": `{env: {LCMD_LOG_LEVEL: "warn"}, models: {providers: {ollama: {baseUrl: "http://me:hush@gpu:1/?k=hush", apiKey: "hush"}}},
			plugins: {entries: {"lossless-claw": {config: {freshTailCount: 9, summaryModel: "ollama/small"}}}}}`,
		"LCM_INCREMENTAL_MAX_DEPTH": "2", "LCMD_HEALTHCHECK_URL": "http://localhost/hush", "LCM_FALLBACK_PROVIDERS": "builtin, command/tool hush",
		"OPENAI_BASE_URL":    "http://localhost/hushhushhushhushhushhush/v1",
		"LCMD_DATABASE_PATH": "a", "LCM_SUMMARY_MODL": "b", "LCMD_COLOUR": "c", "LCM_SUMMARY_TIMEOUT_MS": "1", "lcmd_concurrency": "1",
	}, func(home string) {
		c, err := Load()
		testkit.Must(t, err)
		listing := c.Listing()
		lines := listing.Warnings
		for _, s := range listing.Settings {
			lines = append(lines, fmt.Sprintf("%s=%s from %s", s.Name, s.Value, s.Origin))
		}
		text := strings.ReplaceAll(strings.Join(lines, "\n"), home, "~")
		for _, want := range []string{
			"LCMD_IDLE_AFTER=2h from ~/.config/lcmd/lcmd.env",
			"LCMD_MIN_BACKLOG=5 from ~/.openclaw/.env",
			"LCMD_LOG_LEVEL=warn from the env block of ~/.openclaw/openclaw.json",
			"LCM_FRESH_TAIL_COUNT=9 from freshTailCount in ~/.openclaw/openclaw.json",
			"LCM_SWEEP_MAX_DEPTH=2 from LCM_INCREMENTAL_MAX_DEPTH in the environment",
			"LCM_SUMMARY_MODEL=small from lossless-claw's block in ~/.openclaw/openclaw.json",
			"LCM_DATABASE_PATH=~/.openclaw/lcm.db from default",
			"LCM_FALLBACK_PROVIDERS=builtin, command/tool ******** from the environment",
			"OLLAMA_HOST=http://********@gpu:1/?******** from models.providers.ollama.baseUrl in ~/.openclaw/openclaw.json",
			"GEMINI_API_KEY=******** from ~/.openclaw/.env",
			"LCMD_SHEDULE in ~/.config/lcmd/lcmd.env is not a setting, and has no effect. Did you mean LCMD_SCHEDULE?",
			"LCMD_DATABASE_PATH is not a setting, and has no effect. Did you mean LCM_DATABASE_PATH?",
			"LCM_SUMMARY_MODL is not a setting, and has no effect. Did you mean LCM_SUMMARY_MODEL?",
			"lcmd_concurrency is not a setting, and has no effect. Did you mean LCMD_CONCURRENCY?",
			"LCMD_COLOUR is not a setting, and has no effect.",
		} {
			if !slices.Contains(strings.Split(text, "\n"), want) {
				t.Errorf("no line %s", want)
			}
		}
		if strings.Contains(text, "hush") || strings.Contains(text, "TIMEOUT_MS") || t.Failed() {
			t.Error(text)
		}
	})
}
