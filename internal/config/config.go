// Package config reads the settings: the environment first, then lcmd's own
// file, then the gateway's environment and openclaw.json, then the defaults.
package config

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // the owner's zone must resolve on a host with no zone files

	"lcmd/compaction"
	"lcmd/scheduler"
)

// paidMaxTokens is the default ceiling of a run that may cost money.
const paidMaxTokens = 1_000_000

// nestedVariable is set for each program that lcmd starts.
const nestedVariable = "STARTED_BY_LCMD"

// Config is everything that a run needs to know.
type Config struct {
	DatabasePath string
	// DatabaseNamed is set if a setting gave the path, so that a missing file is an error.
	DatabaseNamed bool
	// Enabled is lossless-claw's own switch.
	Enabled    bool
	Compaction compaction.Settings

	// LargeFilesDir holds the payloads of more than LargeFileTokens.
	LargeFilesDir   string
	LargeFileTokens int
	MaxExpandTokens int
	// ImportPaths are the transcripts, or their folders, that a run imports first.
	ImportPaths []string

	Memory Memory

	// Each of these is empty unless the user wants to hear of runs in that way.
	MetricsFile, WebhookURL, HealthCheckURL string

	Model Model
	// Fallbacks are the models to try after Model, in order.
	Fallbacks   []Model
	Concurrency int
	MaxRunTime  time.Duration
	// MaxTokens is 0 for no limit.
	MaxTokens int
	// UnknownServerTokens takes the place of no limit if a server does not show
	// itself to be a local engine. It is 0 if the user has set the limit.
	UnknownServerTokens int

	Schedule scheduler.Schedule
	StateDir string
	LogLevel slog.Level
	// Nested is set if this process descends from another lcmd, as the hooks of its model or agent do.
	Nested bool
	Places

	host    host
	sources map[string]source
}

// loading guards the process's environment, which a load adds to.
var loading sync.Mutex

// Load reads the settings afresh. An error names the variable or the file that is
// wrong; Places, Schedule and StateDir then still have the best values known.
func Load() (Config, error) {
	loading.Lock()
	defer loading.Unlock()
	restoreEnvironment()
	home, err := homeDir()
	if err != nil {
		return Config{}, err
	}
	places, err := findPlaces(home)
	if err != nil {
		return Config{}, err
	}
	var c Config
	nested := os.Getenv(nestedVariable) != ""
	if err = cmp.Or(setVariable(nestedVariable, "1", "lcmd"), adoptEnvFile(places.EnvFile)); err == nil {
		c, err = load(home)
	}
	if err != nil {
		field, _ := fieldOf("LCMD_SCHEDULE")
		var s schedule
		if s.Decode(os.Getenv("LCMD_SCHEDULE")) != nil || s.String() == "" {
			_ = s.Decode(field.Tag.Get("fallback"))
		}
		c.Schedule, c.StateDir = s.Schedule, stateDir(home)
	}
	c.Places, c.Nested = places, nested
	if err == nil {
		err = c.CheckOutput("LCMD_METRICS_FILE", c.MetricsFile)
	}
	return c, err
}

func load(home string) (Config, error) {
	h, err := readHost(home)
	if err != nil {
		return Config{}, err
	}
	plugin := dig[object](h.config, "plugins", "entries", "lossless-claw", "config")
	if dig[any](h.config, "plugins", "entries", "lossless-claw", "enabled") == false {
		plugin = merge(plugin, object{"enabled": false}).(object)
	}
	v, sources, err := readVariables(plugin, h.configPath)
	if err != nil {
		return Config{}, err
	}
	c := Config{
		DatabasePath:  expandHome(cmp.Or(string(v.DatabasePath), filepath.Join(h.stateDir, "lcm.db")), h.home),
		DatabaseNamed: v.DatabasePath != "",
		Enabled:       bool(v.Enabled),
		Model:         h.chooseModel(v, plugin),
		Concurrency:   int(v.Concurrency),
		MaxRunTime:    time.Duration(v.MaxRunTime),
		MaxTokens:     int(v.MaxTokens),
		StateDir:      stateDir(home),
		Schedule:      v.Schedule.Schedule,
		LogLevel:      slog.Level(v.LogLevel),
		host:          h,
		sources:       sources,
	}
	c.LargeFilesDir = expandHome(cmp.Or(string(v.LargeFilesDir), filepath.Join(h.stateDir, "lcm-files")), h.home)
	c.LargeFileTokens, c.MaxExpandTokens = int(v.LargeFileTokens), int(v.MaxExpandTokens)
	for _, path := range v.ImportPaths {
		c.ImportPaths = append(c.ImportPaths, expandHome(path, home))
	}
	c.MetricsFile, c.WebhookURL, c.HealthCheckURL = expandHome(string(v.MetricsFile), home), string(v.WebhookURL), string(v.HealthCheckURL)
	c.Fallbacks = h.fallbacks(v, plugin, c.Model)
	c.Concurrency = cmp.Or(c.Concurrency, c.Model.concurrency())
	if isBlank(os.Getenv("LCMD_MAX_TOKENS")) {
		c.UnknownServerTokens = paidMaxTokens
	}
	if slices.ContainsFunc(c.models(), Model.isPaid) {
		c.MaxTokens = cmp.Or(c.MaxTokens, c.UnknownServerTokens)
	}
	if c.Memory, err = h.memory(v); err != nil {
		return c, err
	}
	c.Compaction, err = h.compactionSettings(v, plugin)
	return c, err
}

// LoadScratch returns the default settings for a scratch home. It first drops
// the user's own settings from this process, so that none can lead out of it.
func LoadScratch(home string) (Config, error) {
	loading.Lock()
	defer loading.Unlock()
	restoreEnvironment()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if inheritable.MatchString(name) || isServiceVariable(name) || strings.HasPrefix(name, "OPENCLAW_") || name == "XDG_STATE_HOME" {
			if err := os.Unsetenv(name); err != nil {
				return Config{}, err
			}
		}
	}
	c, err := load(home)
	c.Places = Places{Home: home}
	return c, err
}

// homeDir also serves a system unit, which runs with no HOME.
func homeDir() (string, error) {
	if home, err := os.UserHomeDir(); err == nil {
		return home, nil
	}
	account, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("HOME is not set: %w", err)
	}
	return account.HomeDir, nil
}

func stateDir(home string) string {
	return expandHome(cmp.Or(strings.TrimSpace(os.Getenv("LCMD_STATE_DIR")), filepath.Join(baseDir("XDG_STATE_HOME", home, ".local/state"), "lcmd")), home)
}
