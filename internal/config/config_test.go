package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/env"
	"lcmd/internal/testkit"
)

// newHome returns a new home, and the environment of a process in it.
// A key with a dot or a slash is a file under .openclaw, and any other a variable.
func newHome(t *testing.T, settings given) (home string, environ []string) {
	t.Helper()
	before := env.Parse(os.Environ())
	t.Cleanup(func() { testkit.Must(t, before.Export()) })
	home = t.TempDir()
	environ = []string{"HOME=" + home}
	for key, value := range settings {
		if path := filepath.Join(home, ".openclaw", key); strings.ContainsAny(key, "./") {
			testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
			testkit.Must(t, os.WriteFile(path, []byte(value), 0o600))
		} else {
			environ = append(environ, key+"="+value)
		}
	}
	return home, environ
}

// loadWith loads the settings in a new home. Paths come back under "~".
func loadWith(t *testing.T, settings given) (Config, error) {
	t.Helper()
	home, environ := newHome(t, settings)
	c, err := Load(environ)
	c.DatabasePath = strings.Replace(c.DatabasePath, home, "~", 1)
	c.StateDir = strings.Replace(c.StateDir, home, "~", 1)
	return c, err
}

// Keys of given.
const (
	jsonFile = "openclaw.json"
	envFile  = "../.config/lcmd/lcmd.env"
)

// loadCase is a home, and a value that its settings must give.
type loadCase struct {
	given given
	read  func(Config) any
	want  any
}

func checkLoads(t *testing.T, cases map[string]loadCase) {
	t.Helper()
	for name, c := range cases {
		if cfg, err := loadWith(t, c.given); err != nil || c.read(cfg) != c.want {
			t.Errorf("%s: got %v, %v; want %v", name, c.read(cfg), err, c.want)
		}
	}
}

func tailOf(c Config) any { return c.Compaction.FreshTailCount }
func pathOf(c Config) any { return c.DatabasePath }
func zoneOf(c Config) any { return c.Compaction.Zone.String() }

type given = map[string]string

func plugin(settings string) string {
	return `{plugins: {entries: {"lossless-claw": {config: {` + settings + `}}}}}`
}

func TestDefaultsAreLosslessClaws(t *testing.T) {
	c, err := loadWith(t, nil)
	s := c.Compaction
	got := fmt.Sprintln(c.DatabasePath, c.StateDir, c.Model.Provider,
		s.FreshTailCount, s.LeafChunkTokens, s.LeafTargetTokens, s.CondensedTargetTokens,
		s.LeafFanout, s.CondensedFanout, s.HardFanout, s.MaxDepth, s.ContextThreshold, s.IdleAfter, c.MaxRunTime, len(s.InjectedTags), err)
	if want := "~/.openclaw/lcm.db ~/.local/state/lcmd builtin 64 20000 2400 2000 8 4 2 1 0.75 1h0m0s 3h0m0s 4 <nil>\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestWhereValuesComeFrom(t *testing.T) {
	key := func(c Config) any { return c.Model.APIKey }
	idle := func(c Config) any { return c.Compaction.IdleAfter }
	stateless := func(c Config) any { return len(c.Compaction.Stateless) }
	depth := func(c Config) any { return c.Compaction.MaxDepth }
	ignore := func(c Config) any { return fmt.Sprint(c.Compaction.Ignore) }
	checkLoads(t, map[string]loadCase{
		"the plugin's block":    {given{jsonFile: plugin(`freshTailCount: "12"`)}, tailOf, 12},
		"the environment first": {given{jsonFile: plugin(`freshTailCount: "bad"`), "LCM_FRESH_TAIL_COUNT": " 010 "}, tailOf, 10},
		"a blank variable":      {given{jsonFile: plugin(`freshTailCount: 0`), "LCM_FRESH_TAIL_COUNT": ""}, tailOf, 0},
		"the gateway's .env": {
			given{".env": "\uFEFFexport LCM_FRESH_TAIL_COUNT='7'\r\nnot a setting!\r\n", jsonFile: plugin(`freshTailCount: 12`)}, tailOf, 7,
		},
		"the config's env block": {given{jsonFile: `{env: {vars: {LCM_FRESH_TAIL_COUNT: "5"}}}`}, tailOf, 5},
		"a file as Windows saves it": {
			given{jsonFile: "\uFEFF// ours\r\n" + plugin("\r\nfreshTailCount: 9, /* é */\r\n") + "\r\n// end"}, tailOf, 9,
		},
		"an empty file": {given{jsonFile: "\n"}, tailOf, 64},
		"a .env value with dollars": {
			given{".env": "A=1\rOLLAMA_API_KEY=ab$CD12 # ours\n", "LCM_SUMMARY_MODEL": "ollama/m"}, key, "ab$CD12",
		},
		"a .env value that names home": {given{".env": "LCM_DATABASE_PATH=${HOME}/a.db"}, pathOf, "~/a.db"},
		"a negative tail":              {given{"LCM_FRESH_TAIL_COUNT": "-1"}, tailOf, 0},
		"the plugin switched off": {
			given{jsonFile: `{plugins: {entries: {"lossless-claw": {enabled: false}}}}`}, func(c Config) any { return c.Enabled }, false,
		},
		"an older name":              {given{"LCM_INCREMENTAL_MAX_DEPTH": "-1", jsonFile: plugin(`sweepMaxDepth: 2`)}, depth, -1},
		"days":                       {given{"LCMD_IDLE_AFTER": "2d"}, idle, 48 * time.Hour},
		"a blank setting of our own": {given{"LCMD_IDLE_AFTER": " "}, idle, time.Hour},
		"the plugin's zone":          {given{jsonFile: plugin(`timezone: "Asia/Tokyo"`)}, zoneOf, "Asia/Tokyo"},
		"a profile":                  {given{"OPENCLAW_PROFILE": "work"}, pathOf, "~/.openclaw-work/lcm.db"},
		"another home":               {given{"OPENCLAW_HOME": "~/svc", "OPENCLAW_STATE_DIR": "null"}, pathOf, "~/svc/.openclaw/lcm.db"},
		"a state folder":             {given{"OPENCLAW_STATE_DIR": "~/oc", "OPENCLAW_PROFILE": "work"}, pathOf, "~/oc/lcm.db"},
		"LCM_DB_PATH":                {given{"LCM_DB_PATH": "/a.db", jsonFile: plugin(`dbPath: "/b.db"`)}, pathOf, "/a.db"},
		"substitution": {
			given{"DATA": "/d", jsonFile: plugin(`databasePath: "${DATA}/$${X}/${UNSET}"`)}, pathOf, "/d/${X}/${UNSET}",
		},
		"a list": {given{jsonFile: plugin(`ignoreSessionPatterns: ["a:*", " b "]`)}, ignore, "[a:* b]"},
		"a list emptied": {
			given{jsonFile: plugin(`ignoreSessionPatterns: ["a"]`), "LCM_IGNORE_SESSION_PATTERNS": ""}, ignore, "[]",
		},
		"stateless sessions let in": {given{"LCM_STATELESS_SESSION_PATTERNS": "a", "LCM_SKIP_STATELESS_SESSIONS": "FALSE"}, stateless, 0},
		"includes, merged in order": {given{
			jsonFile: `{plugins: {$include: ["parts/a.json5", "parts/b.json5"],
				entries: {"lossless-claw": {config: {ignoreSessionPatterns: ["c"]}}}}}`,
			"parts/a.json5": `{entries: {"lossless-claw": {config: {freshTailCount: 1, ignoreSessionPatterns: ["a"]}}}}`,
			"parts/b.json5": `{entries: {"lossless-claw": {config: {$include: "./c.json5"}}}}`,
			"parts/c.json5": `{freshTailCount: 2, ignoreSessionPatterns: ["b"]}`,
		}, func(c Config) any { return fmt.Sprint(tailOf(c), " ", ignore(c)) }, "2 [a b c]"},
		"an override": {
			given{jsonFile: plugin(`contextThresholdOverrides: [{match: {model: "m", sessionPattern: "a:*"},
				contextThreshold: 0.5, freshTailCount: 99}]`)},
			func(c Config) any {
				o := c.Compaction.Overrides[0]
				return fmt.Sprint(o.Session, o.DependsOnModel, o.FreshTailCount)
			}, "a:* true 99",
		},
	})
}

func TestAWrongValueIsRefusedByName(t *testing.T) {
	for says, wrong := range map[string]given{
		`LCM_FRESH_TAIL_COUNT is "many", but must be a whole number`: {"LCM_FRESH_TAIL_COUNT": "many"},
		`LCM_LEAF_CHUNK_TOKENS is "0"`:                               {"LCM_LEAF_CHUNK_TOKENS": "0"},
		`LCM_CONTEXT_THRESHOLD is "75"`:                              {"LCM_CONTEXT_THRESHOLD": "75"},
		`LCM_INCREMENTAL_MAX_DEPTH is "deep"`:                        {"LCM_INCREMENTAL_MAX_DEPTH": "deep"},
		`LCM_ENABLED is "nope"`:                                      {"LCM_ENABLED": "nope"},
		`LCMD_IDLE_AFTER is "60"`:                                    {"LCMD_IDLE_AFTER": "60"},
		`LCMD_IDLE_AFTER is "-1h"`:                                   {"LCMD_IDLE_AFTER": "-1h"},
		`LCMD_CONCURRENCY is "0"`:                                    {"LCMD_CONCURRENCY": "0"},
		`OLLAMA_HOST is "box:99999"`:                                 {"OLLAMA_HOST": "box:99999"},
		`LCM_IGNORE_SESSION_PATTERNS is "?a"`:                        {"LCM_IGNORE_SESSION_PATTERNS": "?a"},
		`leafMinFanout in `:                                          {jsonFile: plugin(`leafMinFanout: 2.5`)},
		`timezone in `:                                               {jsonFile: plugin(`timezone: "Mars"`)},
		`openclaw.json:3: not valid JSON5`:                           {jsonFile: "{\n a: 1,\n b: oops\n}"},
		`includes itself`: {
			jsonFile: `{$include: "a.json"}`, "a.json": `{$include: "openclaw.json"}`,
		},
		`leaves the config folder`:  {jsonFile: `{$include: "../a.json"}`, "../a.json": `{}`},
		`gone.json: no such file`:   {jsonFile: `{$include: "gone.json"}`},
		`absent.json: no such file`: {"OPENCLAW_CONFIG_PATH": "~/absent.json"},
	} {
		if _, err := loadWith(t, wrong); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want it to say %s", err, says)
		}
	}
}

func TestTheChoiceOfModel(t *testing.T) {
	const mini = `{models: {providers: {mini: {api: "ollama", baseUrl: "http://mini:1"}}}}`
	const localAgent = `{agents: {defaults: {model: {primary: "ollama/qwen"}}},
		models: {providers: {ollama: {baseUrl: "http://gpu:11434", apiKey: "k"}}}}`
	for want, settings := range map[string][]given{
		"builtin": {
			{jsonFile: `{agents: {defaults: {model: "anthropic/claude"}}}`},
			{"LCM_SUMMARY_PROVIDER": "Builtin", jsonFile: plugin(`summaryModel: "anthropic/claude"`)},
			{"LCM_SUMMARY_MODEL": "builtin", jsonFile: localAgent},
		},
		"ollama small": {
			{"LCM_SUMMARY_MODEL": "ollama/small"},
			{"LCM_SUMMARY_PROVIDER": "ollama/small"},
			{"LCM_SUMMARY_PROVIDER": "ollama", "LCM_SUMMARY_MODEL": "ollama/small"},
			{"LCM_SUMMARY_MODEL": "small", jsonFile: plugin(`summaryProvider: "ollama", summaryModel: "large"`)},
			{"LCM_SUMMARY_MODEL": "ollama/small", jsonFile: plugin(`summaryProvider: "anthropic", summaryModel: "claude"`)},
			{"LCM_SUMMARY_MODEL": "quick", jsonFile: `{agents: {defaults: {models: {"ollama/small": {alias: "quick"}}}}}`},
			{"LCM_SUMMARY_MODEL": "ollama/small", "OLLAMA_HOST": "box", jsonFile: localAgent},
		},
		"ollama openai/gpt-oss":                    {{"LCM_SUMMARY_PROVIDER": "ollama", "LCM_SUMMARY_MODEL": "openai/gpt-oss"}},
		"ollama qwen http://gpu:11434 k if local":  {{jsonFile: localAgent}},
		"ollama small http://mini:1":               {{"LCM_SUMMARY_MODEL": "mini/small", "OLLAMA_API_KEY": "k", jsonFile: mini}},
		`error: cannot call the provider "vendor"`: {{jsonFile: plugin(`summaryModel: "vendor/large"`)}},
		"error: write it as ollama/small":          {{"LCM_SUMMARY_MODEL": "small"}},
		"error: set LCM_SUMMARY_MODEL to one":      {{"LCM_SUMMARY_PROVIDER": "ollama", jsonFile: plugin(`summaryModel: "vendor/large"`)}},
	} {
		for _, s := range settings {
			c, err := loadWith(t, s)
			testkit.Must(t, err)
			m := c.Model
			got := strings.Join(strings.Fields(fmt.Sprintln(m.Provider, m.Model, m.BaseURL, m.APIKey, condition(m))), " ")
			says, wantsError := strings.CutPrefix(want, "error: ")
			if wantsError != (m.Err != nil) || wantsError && !strings.Contains(m.Err.Error(), says) || !wantsError && got != want {
				t.Errorf("%v: got %s (%v), want %s", s, got, m.Err, want)
			}
		}
	}
}

func TestEachAgentsMemoryFile(t *testing.T) {
	for want, settings := range map[string]given{
		"main workspace 20000": nil,
		"solo ws 12000": {
			jsonFile: `{agents: {defaults: {workspace: "~/.openclaw/ws", bootstrapMaxChars: 12000}, entries: {solo: {}}}}`,
		},
		"a workspace-a 20000, b own 500": {
			jsonFile: `{agents: {ownership: "explicit", entries: {a: {}, b: {workspace: "~/.openclaw/own", bootstrapMaxChars: 500}}}}`,
		},
		"a workspace-a 20000, z workspace 20000": {
			jsonFile: `{agents: {list: [{id: "a"}, {id: "Z", default: true}]}}`, "workspace/MEMORY.md": "",
		},
		"other 20000, main workspace 20000": {
			"LCMD_MEMORY_FILES": "~/.openclaw/*/MEMORY.md", "workspace/MEMORY.md": "", "other/MEMORY.md": "",
		},
	} {
		c, err := loadWith(t, settings)
		var got []string
		for _, f := range c.Memory.Files {
			got = append(got, strings.TrimSpace(fmt.Sprintln(f.Agent, filepath.Base(filepath.Dir(f.Path)), f.MaxChars)))
		}
		if err != nil || strings.Join(got, ", ") != want {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
}
