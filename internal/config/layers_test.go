package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

func TestTheSettingsFileRanksBetweenTheEnvironmentAndOpenClaw(t *testing.T) {
	modelOf := func(c Config) any { return c.Model.Provider + " " + c.Model.Model }
	checkLoads(t, map[string]loadCase{
		"above OpenClaw": {
			given{envFile: "LCM_FRESH_TAIL_COUNT=3", ".env": "LCM_FRESH_TAIL_COUNT=4", jsonFile: plugin(`freshTailCount: 5`)}, tailOf, 3,
		},
		"below the environment": {given{envFile: "LCM_FRESH_TAIL_COUNT=3", "LCM_FRESH_TAIL_COUNT": "2"}, tailOf, 2},
		"above a blank":         {given{envFile: "LCM_FRESH_TAIL_COUNT=3", "LCM_FRESH_TAIL_COUNT": ""}, tailOf, 3},
		"as Windows saves it":   {given{envFile: "\uFEFF# ours\r\n\r\n export LCM_FRESH_TAIL_COUNT = 3 # few\r\n"}, tailOf, 3},
		"it can move OpenClaw":  {given{envFile: "OPENCLAW_STATE_DIR=/srv/a b#1"}, pathOf, "/srv/a b#1/lcm.db"},
		"below an older name":   {given{envFile: "LCM_DATABASE_PATH=/saved.db", "LCM_DB_PATH": "/given.db"}, pathOf, "/given.db"},
		"below a profile": {
			given{envFile: "OPENCLAW_STATE_DIR=/saved", "OPENCLAW_PROFILE": "work"}, pathOf, "~/.openclaw-work/lcm.db",
		},
		"below a provider/model": {
			given{envFile: "LCM_SUMMARY_PROVIDER=anthropic", "LCM_SUMMARY_MODEL": "ollama/small"}, modelOf, "ollama small",
		},
		"below another provider": {
			given{envFile: "LCM_SUMMARY_MODEL=anthropic/large", "LCM_SUMMARY_PROVIDER": "ollama"}, modelOf, "ollama ",
		},
		"completing a model": {
			given{envFile: "LCM_SUMMARY_PROVIDER=ollama", "LCM_SUMMARY_MODEL": "team/small"}, modelOf, "ollama team/small",
		},
		"a zone": {given{envFile: "TZ=Asia/Tokyo"}, zoneOf, "Asia/Tokyo"},
	})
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

func TestEachLoadSeesTheFilesAsTheyAreNow(t *testing.T) {
	home, environ := newHome(t, given{envFile: "LCM_FRESH_TAIL_COUNT=3\nPATH=/saved", ".env": "LCM_LEAF_MIN_FANOUT=5", "PATH": "/bin"})
	load := func() string {
		c, err := Load(environ)
		return fmt.Sprint(c.Compaction.FreshTailCount, c.Compaction.LeafFanout, err, " ", os.Getenv("PATH"))
	}
	before := load()
	testkit.Must(t, os.WriteFile(filepath.Join(home, ".openclaw", envFile), []byte("LCM_FRESH_TAIL_COUNT=4"), 0o600))
	testkit.Must(t, os.Remove(filepath.Join(home, ".openclaw", ".env")))
	if after := load(); before != "3 5 <nil> /bin:/saved" || after != "4 8 <nil> /bin" {
		t.Errorf("got %s, then %s", before, after)
	}
}

func TestWhatIsSaved(t *testing.T) {
	home, environ := newHome(t, given{
		envFile:        "# mine, with hush\nLCMD_IDLE_AFTER=2h # kept\nLCM_FRESH_TAIL_COUNT=3\nLCM_SUMMARY_PROVIDER=anthropic\nMINE=hush\n",
		".env":         "LCM_LEAF_MIN_FANOUT=5\nGEMINI_API_KEY=gateways",
		jsonFile:       plugin(`dbPath: "data/lcm.db", customInstructions: "${STYLE} in ${HOME}", leafChunkTokens: 9000`),
		"../work/s.py": "",

		"PATH": "/opt/node/bin:.:/bin", "LCM_FRESH_TAIL_COUNT": "7",
		"LCM_IGNORE_SESSION_PATTERNS": "", "LCMD_MEMORY_FILES": "a/*.md, ~/b.md",
		"LCM_SUMMARY_MODEL": "command/python3 s.py -k hush", "OPENAI_API_KEY": "it's hush", "STYLE": "hush", "UNRELATED_TOKEN": "x",
	})
	t.Chdir(filepath.Join(home, "work"))
	c, err := Load(environ)
	testkit.Must(t, err)
	values, err := c.ValuesToSave()
	testkit.Must(t, err)
	want := map[string]string{
		"LCMD_IDLE_AFTER":             "2h",
		"LCM_FRESH_TAIL_COUNT":        "7",
		"MINE":                        "hush",
		"LCMD_MEMORY_FILES":           home + "/work/a/*.md, ~/b.md",
		"LCM_DATABASE_PATH":           home + "/work/data/lcm.db",
		"LCM_IGNORE_SESSION_PATTERNS": "",
		"LCM_SUMMARY_MODEL":           "command/python3 " + home + "/work/s.py -k hush",
		"OPENAI_API_KEY":              "it's hush",
		"PATH":                        "/opt/node/bin:/bin",
		"STYLE":                       "hush",
	}
	if !maps.Equal(values, want) {
		t.Errorf("saved %q", values)
	}
	for name, value := range values {
		if shown := Mask(name, value); strings.Contains(shown, "hush") {
			t.Errorf("%s is shown as %s", name, shown)
		}
	}
}

func TestWhatAChildProcessInherits(t *testing.T) {
	home, environ := newHome(t, given{
		envFile:  "HTTPS_PROXY=http://proxy.example\nCODEX_API_KEY=saved\nMINE=saved",
		".env":   "ANTHROPIC_API_KEY=gateways\nOLLAMA_HOST=box.example:1",
		jsonFile: `{env: {OPENAI_API_KEY: "gateways"}}`,
		"MINE":   "given", "LCM_SUMMARY_MODEL": "anthropic/m",
	})
	always := []string{"HOME=" + home, "LCM_SUMMARY_MODEL=anthropic/m", "MINE=given", "OLLAMA_HOST=box.example:1", "STARTED_BY_LCMD=1"}
	expect := func(saved ...string) {
		t.Helper()
		c, err := Load(environ)
		testkit.Must(t, err)
		got := slices.Sorted(slices.Values(os.Environ()))
		want := slices.Sorted(slices.Values(append(saved, always...)))
		if !slices.Equal(got, want) || c.Model.APIKey != "gateways" || c.Nested {
			t.Errorf("exported %q, with the key %q and Nested %t", got, c.Model.APIKey, c.Nested)
		}
	}
	expect("HTTPS_PROXY=http://proxy.example", "CODEX_API_KEY=saved")
	testkit.Must(t, os.Remove(filepath.Join(home, ".openclaw", envFile)))
	expect()
}

func TestTheListing(t *testing.T) {
	home, environ := newHome(t, given{
		envFile: "LCMD_IDLE_AFTER=2h\nLCMD_SHEDULE=@daily", ".env": "LCMD_MIN_BACKLOG=5\nGEMINI_API_KEY=hush",
		jsonFile: `{env: {LCMD_LOG_LEVEL: "warn"}, models: {providers: {ollama: {baseUrl: "http://me:hush@gpu:1/?k=hush", apiKey: "hush"}}},
			plugins: {entries: {"lossless-claw": {config: {freshTailCount: 9, summaryModel: "ollama/small"}}}}}`,
		"LCM_INCREMENTAL_MAX_DEPTH": "2", "LCMD_HEALTHCHECK_URL": "http://localhost/hush",
		"LCM_FALLBACK_PROVIDERS": "builtin, command/tool hush",
		"OPENAI_BASE_URL":        "http://localhost/hushhushhushhushhushhush/v1",
		"LCMD_DATABASE_PATH":     "a", "LCM_SUMMARY_MODL": "b", "LCMD_COLOUR": "c", "LCM_SUMMARY_TIMEOUT_MS": "1", "lcmd_concurrency": "1",
	})
	c, err := Load(environ)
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
}
