// Package config reads the settings: the environment first, then lcmd's own
// file, then the gateway's environment and openclaw.json, then the defaults.
package config

import (
	"cmp"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // lossless-claw's zone must resolve on a host with no zone files

	"lcmd/compaction"
	"lcmd/internal/env"
	"lcmd/internal/forget"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/model"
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
	// BootstrapMaxTokens is 0 unless it is set.
	BootstrapMaxTokens int
	// ImportPaths are the transcripts, or their folders, that a run imports first.
	ImportPaths []string

	// Retention is nil unless the user has sessions removed past an age.
	Retention []forget.Rule

	Memory Memory

	// Each of these is empty unless the user wants to hear of runs in that way.
	MetricsFile, WebhookURL, HealthCheckURL string

	Model Model
	// Fallbacks are the models to try after Model, in order.
	Fallbacks []Model
	// Embedding is the model for a search by meaning, or nil.
	Embedding   *Model
	Concurrency int
	// Batch sends summaries through the batch API of each model that has one.
	Batch      bool
	MaxRunTime time.Duration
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
	env.Places

	// OpenClaw is what the gateway's own files say.
	OpenClaw openclaw.Config
	// vars are the variables of all layers, and saved those that the settings file holds.
	vars, saved   env.Vars
	skipStateless bool
}

// Load lays the files, as they are now, under the environment that lcmd was started with, and exports the result.
// An error names the variable or the file that is wrong; Places, Schedule and StateDir then still have the best values known.
func Load(environ []string) (Config, error) {
	vars := env.Parse(environ)
	places, err := vars.Places()
	if err != nil {
		return Config{}, err
	}
	c := Config{Places: places, Nested: vars.Get(nestedVariable) != "", vars: vars}
	vars[nestedVariable] = env.Value{Text: "1", Origin: "lcmd"}
	err = c.addSettingsFile()
	if err == nil {
		err = c.addGateway()
	}
	// Even with a wrong setting, uninstall needs the saved PATH.
	err = cmp.Or(err, c.export())
	if err == nil {
		err = c.decode()
	}
	if err != nil {
		return Config{Places: places, Nested: c.Nested, Schedule: c.bestSchedule(), StateDir: c.stateDir()}, err
	}
	return c, c.CheckOutput("LCMD_METRICS_FILE", c.MetricsFile)
}

// LoadScratch is Load for a scratch home. It leaves out the user's own settings, so that none can lead out of it.
func LoadScratch(environ []string, home string) (Config, error) {
	c := Config{Places: env.Places{Home: home}, vars: env.Parse(environ)}
	maps.DeleteFunc(c.vars, func(name string, _ env.Value) bool {
		return inheritable.MatchString(name) || isServiceVariable(name) || strings.HasPrefix(name, "OPENCLAW_") || name == "XDG_STATE_HOME"
	})
	if err := c.addGateway(); err != nil {
		return c, err
	}
	if err := c.export(); err != nil {
		return c, err
	}
	err := c.decode()
	return c, err
}

// decode fills in the fields, once the variables are exported.
func (c *Config) decode() error {
	if err := c.decodeLosslessClaws(); err != nil {
		return err
	}
	if err := c.checkOllamaHost(); err != nil {
		return err
	}
	own, err := c.decodeOwn()
	if err != nil {
		return err
	}
	c.setPaths(own)
	c.setModels(own)
	c.Schedule = own.Schedule.Schedule
	c.Retention = own.Retention
	c.LogLevel = slog.Level(own.LogLevel)
	c.MaxRunTime = time.Duration(own.MaxRunTime)
	c.WebhookURL = string(own.WebhookURL)
	c.HealthCheckURL = string(own.HealthCheckURL)
	if err := c.setMemory(own); err != nil {
		return err
	}
	return c.completeCompaction(own)
}

func (c *Config) setPaths(own ownSettings) {
	gateway := c.OpenClaw
	c.DatabaseNamed = c.DatabasePath != ""
	c.DatabasePath = gateway.ExpandHome(cmp.Or(c.DatabasePath, filepath.Join(gateway.StateDir, "lcm.db")))
	c.LargeFilesDir = gateway.ExpandHome(cmp.Or(c.LargeFilesDir, filepath.Join(gateway.StateDir, "lcm-files")))
	c.StateDir = c.stateDir()
	c.MetricsFile = env.ExpandHome(string(own.MetricsFile), c.Home)
	for _, path := range own.ImportPaths {
		c.ImportPaths = append(c.ImportPaths, env.ExpandHome(path, c.Home))
	}
}

func (c *Config) setModels(own ownSettings) {
	models := modelChooser{gateway: c.OpenClaw, vars: c.vars, window: int(own.ContextWindow), timeout: time.Duration(own.CallTimeout)}
	c.Model = models.primary()
	c.Fallbacks = models.fallbacks(c.Model)
	c.Embedding = models.embedding(own.EmbeddingModel)
	c.Concurrency = cmp.Or(int(own.Concurrency), c.Model.concurrency())
	c.Batch = bool(own.Batch)
	c.MaxTokens = int(own.MaxTokens)
	if !isGiven(c.vars, "LCMD_MAX_TOKENS") {
		c.UnknownServerTokens = paidMaxTokens
	}
	if slices.ContainsFunc(c.models(), Model.isPaid) {
		c.MaxTokens = cmp.Or(c.MaxTokens, c.UnknownServerTokens)
	}
}

func (c Config) models() []Model { return append([]Model{c.Model}, c.Fallbacks...) }

// CanCollect reports whether a model uses the server of a batch. Only then is there a key for it.
func (c Config) CanCollect(batch model.Batch) bool {
	return slices.ContainsFunc(c.models(), func(m Model) bool { return m.BatchServer() == batch.Server })
}

func (c Config) stateDir() string {
	base := c.vars.BaseDir("XDG_STATE_HOME", filepath.Join(c.Home, ".local", "state"))
	return env.ExpandHome(cmp.Or(c.vars.Get("LCMD_STATE_DIR"), filepath.Join(base, "lcmd")), c.Home)
}

func (c Config) bestSchedule() scheduler.Schedule {
	const name = "LCMD_SCHEDULE"
	best, err := scheduler.Parse(c.vars.Get(name))
	if err != nil {
		best, _ = scheduler.Parse(settingNamed(name).byDefault) // the default is valid
	}
	return best
}
