package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/kelseyhightower/envconfig"

	"lcmd/internal/env"
	"lcmd/internal/host/openclaw"
)

const fromDefault = "default"

// ownSettings are lcmd's own. A new one needs its line here, and its row in docs/configuration.md.
type ownSettings struct {
	Schedule        schedule  `envconfig:"LCMD_SCHEDULE" default:"0 4 * * *"`
	IdleAfter       duration  `envconfig:"LCMD_IDLE_AFTER" default:"1h"`
	MinBacklog      count     `envconfig:"LCMD_MIN_BACKLOG" default:"4000"`
	IncludeArchived boolean   `envconfig:"LCMD_INCLUDE_ARCHIVED" default:"false"`
	Concurrency     slots     `envconfig:"LCMD_CONCURRENCY"`
	ContextWindow   window    `envconfig:"LCMD_CONTEXT_WINDOW" default:"32768"`
	CallTimeout     timeout   `envconfig:"LCMD_CALL_TIMEOUT" default:"30m"`
	MaxRunTime      timeout   `envconfig:"LCMD_MAX_RUN_TIME" default:"3h"`
	MaxTokens       count     `envconfig:"LCMD_MAX_TOKENS"`
	Batch           boolean   `envconfig:"LCMD_BATCH" default:"false"`
	EmbeddingModel  modelRef  `envconfig:"LCMD_EMBEDDING_MODEL"`
	MemoryFiles     filePaths `envconfig:"LCMD_MEMORY_FILES"`
	MaxRemovals     count     `envconfig:"LCMD_MEMORY_MAX_REMOVALS" default:"10"`
	MemoryArchive   boolean   `envconfig:"LCMD_MEMORY_ARCHIVE" default:"true"`
	ImportPaths     filePaths `envconfig:"LCMD_IMPORT_PATHS"`
	Retention       retention `envconfig:"LCMD_RETENTION"`
	MetricsFile     filePath  `envconfig:"LCMD_METRICS_FILE"`
	WebhookURL      secretURL `envconfig:"LCMD_WEBHOOK_URL"`
	HealthCheckURL  secretURL `envconfig:"LCMD_HEALTHCHECK_URL"`
	StateDir        filePath  `envconfig:"LCMD_STATE_DIR"`
	LogLevel        level     `envconfig:"LCMD_LOG_LEVEL" default:"info"`
}

// decodeOwn reads the exported variables.
func (c Config) decodeOwn() (own ownSettings, err error) {
	err = envconfig.Process("", &own)
	if bad, isBad := errors.AsType[*envconfig.ParseError](err); isBad {
		err = refuse(c.vars.Locate(bad.KeyName), Mask(bad.KeyName, bad.Value), bad.Err)
	}
	return own, err
}

// setting describes a variable.
type setting struct {
	name string
	// pluginKeys are its keys in lossless-claw's block of openclaw.json, with spaces between.
	pluginKeys string
	byDefault  string
	// into takes the value, and its type is the kind of value.
	into envconfig.Decoder
}

// olderNames count if the newer name is not set.
var olderNames = map[string]string{"LCM_DATABASE_PATH": "LCM_DB_PATH", "LCM_SWEEP_MAX_DEPTH": "LCM_INCREMENTAL_MAX_DEPTH"}

const injectedTags = "active_memory_plugin,relevant-memories,relevant_memories,hindsight_memories"

// losslessClaws are the settings that we share with lossless-claw, under its names and with its defaults.
func (c *Config) losslessClaws() []setting {
	s := &c.Compaction
	return []setting{
		{"LCM_DATABASE_PATH", "dbPath databasePath", "", (*filePath)(&c.DatabasePath)},
		{"LCM_ENABLED", "enabled", "true", (*boolean)(&c.Enabled)},
		{"LCM_CONTEXT_THRESHOLD", "contextThreshold", "0.75", (*fraction)(&s.ContextThreshold)},
		{"LCM_MAX_ASSEMBLY_TOKEN_BUDGET", "maxAssemblyTokenBudget", "", (*count)(&s.MaxTokenBudget)},
		{"LCM_FRESH_TAIL_COUNT", "freshTailCount", "64", (*integer)(&s.FreshTailCount)},
		{"LCM_FRESH_TAIL_MAX_TOKENS", "freshTailMaxTokens", "", (*optional)(&s.FreshTailMaxTokens)},
		{"LCM_LEAF_CHUNK_TOKENS", "leafChunkTokens", "20000", (*positive)(&s.LeafChunkTokens)},
		{"LCM_LEAF_TARGET_TOKENS", "leafTargetTokens", "2400", (*positive)(&s.LeafTargetTokens)},
		{"LCM_CONDENSED_TARGET_TOKENS", "condensedTargetTokens", "2000", (*positive)(&s.CondensedTargetTokens)},
		{"LCM_LEAF_MIN_FANOUT", "leafMinFanout", "8", (*positive)(&s.LeafFanout)},
		{"LCM_CONDENSED_MIN_FANOUT", "condensedMinFanout", "4", (*positive)(&s.CondensedFanout)},
		{"LCM_CONDENSED_MIN_FANOUT_HARD", "condensedMinFanoutHard", "2", (*positive)(&s.HardFanout)},
		{"LCM_SWEEP_MAX_DEPTH", "sweepMaxDepth incrementalMaxDepth", "1", (*integer)(&s.MaxDepth)},
		{"LCM_SUMMARY_PREFIX_TARGET_TOKENS", "summaryPrefixTargetTokens", "", (*positive)(&s.PrefixTargetTokens)},
		{"LCM_CUSTOM_INSTRUCTIONS", "customInstructions", "", (*text)(&s.Instructions)},
		{"LCM_STRIP_INJECTED_CONTEXT_TAGS", "stripInjectedContextTags", injectedTags, (*list)(&s.InjectedTags)},
		{"LCM_IGNORE_SESSION_PATTERNS", "ignoreSessionPatterns", "", (*patterns)(&s.Ignore)},
		{"LCM_STATELESS_SESSION_PATTERNS", "statelessSessionPatterns", "", (*patterns)(&s.Stateless)},
		{"LCM_SKIP_STATELESS_SESSIONS", "skipStatelessSessions", "true", (*boolean)(&c.skipStateless)},
		{"LCM_LARGE_FILES_DIR", "largeFilesDir", "", (*filePath)(&c.LargeFilesDir)},
		{"LCM_LARGE_FILE_TOKEN_THRESHOLD", "largeFileThresholdTokens largeFileTokenThreshold", "25000", (*positive)(&c.LargeFileTokens)},
		{"LCM_BOOTSTRAP_MAX_TOKENS", "bootstrapMaxTokens", "", (*count)(&c.BootstrapMaxTokens)},
		{"LCM_MAX_EXPAND_TOKENS", "maxExpandTokens", "4000", (*positive)(&c.MaxExpandTokens)},
	}
}

func (c *Config) decodeLosslessClaws() error {
	for _, s := range c.losslessClaws() {
		value, where := c.find(s)
		if err := decode(s.into, where, value.Text); err != nil {
			return err
		}
	}
	return nil
}

// find returns the first that is set of a setting's variable, its older name, its keys in the plugin's block, and its default.
// It also returns how to name that in an error.
func (c Config) find(s setting) (value env.Value, where string) {
	if isGiven(c.vars, s.name) {
		return c.vars[s.name], c.vars.Locate(s.name)
	}
	if older := olderNames[s.name]; isGiven(c.vars, older) {
		return env.Value{Text: c.vars[older].Text, Origin: older + " in " + c.vars[older].Origin}, c.vars.Locate(older)
	}
	for key := range strings.FieldsSeq(s.pluginKeys) {
		if given, isSet := c.OpenClaw.Plugin().Setting(key); isSet {
			where = key + " in " + c.OpenClaw.Path
			return env.Value{Text: given, Origin: where}, where
		}
	}
	return env.Value{Text: s.byDefault, Origin: fromDefault}, fromDefault
}

// checkOllamaHost is needed because Ollama's client reads the variable itself, and makes do with a wrong one.
func (c Config) checkOllamaHost() error {
	const name = "OLLAMA_HOST"
	value := c.vars[name].Text
	if err := new(hostPort).Decode(value); err != nil {
		return refuse(c.vars.Locate(name), Mask(name, value), err)
	}
	return nil
}

func decode(into envconfig.Decoder, where, value string) error {
	if err := into.Decode(value); err != nil {
		return refuse(where, value, err)
	}
	return nil
}

func refuse(where, value string, why error) error {
	return fmt.Errorf("%s is %q, but %w", where, value, why)
}

// describeOwn reads the tags of ownSettings.
func describeOwn() (settings []setting) {
	for field, value := range reflect.ValueOf(new(ownSettings)).Elem().Fields() {
		into := value.Addr().Interface().(envconfig.Decoder)
		settings = append(settings, setting{name: field.Tag.Get("envconfig"), byDefault: field.Tag.Get("default"), into: into})
	}
	return settings
}

// allSettings are those that have one value, by name.
var allSettings = sync.OnceValue(func() map[string]setting {
	all := map[string]setting{}
	// The plugin's summaryProvider and summaryModel count as a pair, so they are not keys of these.
	modelSettings := []setting{{name: providerVariable}, {name: modelVariable}}
	for _, s := range slices.Concat(new(Config).losslessClaws(), modelSettings, describeOwn()) {
		all[s.name] = s
	}
	return all
})

// settingNamed has only the name for a variable that is not in allSettings.
func settingNamed(name string) setting {
	s := allSettings()[name]
	s.name = name
	return s
}

// listedNames are the settings in the order in which they are shown.
func listedNames() []string {
	return slices.Concat(
		openclaw.PlaceVariables,
		namesOf(new(Config).losslessClaws()),
		[]string{"TZ", providerVariable, modelVariable, fallbacksVariable},
		serviceVariables(),
		namesOf(describeOwn()),
		[]string{env.FileVariable},
	)
}

func namesOf(settings []setting) (names []string) {
	for _, s := range settings {
		names = append(names, s.name)
	}
	return names
}

// knownNames are listedNames and their older names, sorted.
func knownNames() []string {
	names := slices.Concat(listedNames(), slices.Collect(maps.Values(olderNames)), []string{"LCM_OPENCLAW_DIR"})
	slices.Sort(names)
	return names
}
