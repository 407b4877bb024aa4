package config

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/kelseyhightower/envconfig"
)

// variables are the settings that have one value. Each is the first that is set
// of its environment variable, an older name in `also`, the keys in `plugin`
// under lossless-claw's block of openclaw.json, and `fallback`. A blank value
// counts as unset, except that it empties a list. `kind` marks a path or a secret.
type variables struct {
	DatabasePath       text     `envconfig:"LCM_DATABASE_PATH" kind:"path" also:"LCM_DB_PATH" plugin:"dbPath databasePath"`
	Enabled            boolean  `envconfig:"LCM_ENABLED" plugin:"enabled" fallback:"true"`
	ContextThreshold   fraction `envconfig:"LCM_CONTEXT_THRESHOLD" plugin:"contextThreshold" fallback:"0.75"`
	MaxTokenBudget     count    `envconfig:"LCM_MAX_ASSEMBLY_TOKEN_BUDGET" plugin:"maxAssemblyTokenBudget"`
	FreshTailCount     integer  `envconfig:"LCM_FRESH_TAIL_COUNT" plugin:"freshTailCount" fallback:"64"`
	FreshTailMaxTokens optional `envconfig:"LCM_FRESH_TAIL_MAX_TOKENS" plugin:"freshTailMaxTokens"`
	LeafChunkTokens    positive `envconfig:"LCM_LEAF_CHUNK_TOKENS" plugin:"leafChunkTokens" fallback:"20000"`
	LeafTarget         positive `envconfig:"LCM_LEAF_TARGET_TOKENS" plugin:"leafTargetTokens" fallback:"2400"`
	CondensedTarget    positive `envconfig:"LCM_CONDENSED_TARGET_TOKENS" plugin:"condensedTargetTokens" fallback:"2000"`
	LeafFanout         positive `envconfig:"LCM_LEAF_MIN_FANOUT" plugin:"leafMinFanout" fallback:"8"`
	CondensedFanout    positive `envconfig:"LCM_CONDENSED_MIN_FANOUT" plugin:"condensedMinFanout" fallback:"4"`
	HardFanout         positive `envconfig:"LCM_CONDENSED_MIN_FANOUT_HARD" plugin:"condensedMinFanoutHard" fallback:"2"`
	MaxDepth           integer  `envconfig:"LCM_SWEEP_MAX_DEPTH" also:"LCM_INCREMENTAL_MAX_DEPTH" plugin:"sweepMaxDepth incrementalMaxDepth" fallback:"1"`
	PrefixTarget       positive `envconfig:"LCM_SUMMARY_PREFIX_TARGET_TOKENS" plugin:"summaryPrefixTargetTokens"`
	Instructions       text     `envconfig:"LCM_CUSTOM_INSTRUCTIONS" plugin:"customInstructions"`
	InjectedTags       list     `envconfig:"LCM_STRIP_INJECTED_CONTEXT_TAGS" plugin:"stripInjectedContextTags" fallback:"active_memory_plugin,relevant-memories,relevant_memories,hindsight_memories"`
	Ignore             patterns `envconfig:"LCM_IGNORE_SESSION_PATTERNS" plugin:"ignoreSessionPatterns"`
	Stateless          patterns `envconfig:"LCM_STATELESS_SESSION_PATTERNS" plugin:"statelessSessionPatterns"`
	SkipStateless      boolean  `envconfig:"LCM_SKIP_STATELESS_SESSIONS" plugin:"skipStatelessSessions" fallback:"true"`
	LargeFilesDir      text     `envconfig:"LCM_LARGE_FILES_DIR" kind:"path" plugin:"largeFilesDir"`
	LargeFileTokens    positive `envconfig:"LCM_LARGE_FILE_TOKEN_THRESHOLD" plugin:"largeFileThresholdTokens largeFileTokenThreshold" fallback:"25000"`
	MaxExpandTokens    positive `envconfig:"LCM_MAX_EXPAND_TOKENS" plugin:"maxExpandTokens" fallback:"4000"`
	// The plugin's summaryProvider and summaryModel count as a pair; see chooseModel.
	Provider text `envconfig:"LCM_SUMMARY_PROVIDER"`
	Model    text `envconfig:"LCM_SUMMARY_MODEL"`

	OllamaHost hostPort `envconfig:"OLLAMA_HOST"`

	Schedule        schedule `envconfig:"LCMD_SCHEDULE" fallback:"0 4 * * *"`
	IdleAfter       duration `envconfig:"LCMD_IDLE_AFTER" fallback:"1h"`
	MinBacklog      count    `envconfig:"LCMD_MIN_BACKLOG" fallback:"4000"`
	IncludeArchived boolean  `envconfig:"LCMD_INCLUDE_ARCHIVED" fallback:"false"`
	Concurrency     slots    `envconfig:"LCMD_CONCURRENCY"`
	ContextWindow   window   `envconfig:"LCMD_CONTEXT_WINDOW" fallback:"32768"`
	CallTimeout     timeout  `envconfig:"LCMD_CALL_TIMEOUT" fallback:"30m"`
	MaxRunTime      timeout  `envconfig:"LCMD_MAX_RUN_TIME" fallback:"3h"`
	MaxTokens       count    `envconfig:"LCMD_MAX_TOKENS"`
	MemoryFiles     list     `envconfig:"LCMD_MEMORY_FILES" kind:"path"`
	MaxRemovals     count    `envconfig:"LCMD_MEMORY_MAX_REMOVALS" fallback:"10"`
	ImportPaths     list     `envconfig:"LCMD_IMPORT_PATHS" kind:"path"`
	MetricsFile     text     `envconfig:"LCMD_METRICS_FILE" kind:"path"`
	WebhookURL      address  `envconfig:"LCMD_WEBHOOK_URL" kind:"secret"`
	HealthCheckURL  address  `envconfig:"LCMD_HEALTHCHECK_URL" kind:"secret"`
	StateDir        text     `envconfig:"LCMD_STATE_DIR" kind:"path"`
	LogLevel        level    `envconfig:"LCMD_LOG_LEVEL" fallback:"info"`
}

// fieldOf finds a variable by either of its names.
func fieldOf(name string) (reflect.StructField, bool) {
	field, ok := fieldsByName()[name]
	return field, ok
}

var fieldsByName = sync.OnceValue(func() map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range reflect.TypeFor[variables]().Fields() {
		for name := range strings.FieldsSeq(field.Tag.Get("envconfig") + " " + field.Tag.Get("also")) {
			fields[name] = field
		}
	}
	return fields
})

// source is a setting as it was written, and where.
type source struct{ value, origin string }

// readVariables fills in the variables from the environment and the plugin's block.
func readVariables(plugin object, configPath string) (variables, map[string]source, error) {
	var v variables
	if err := envconfig.Process("", &v); err != nil {
		if bad, ok := errors.AsType[*envconfig.ParseError](err); ok {
			err = refuse(located(bad.KeyName), mask(bad.KeyName, bad.Value), bad.Err)
		}
		return v, nil, err
	}
	sources := map[string]source{}
	for field, value := range reflect.ValueOf(&v).Elem().Fields() {
		name, also := field.Tag.Get("envconfig"), field.Tag.Get("also")
		if isGiven(name) {
			sources[name] = source{os.Getenv(name), originOf(name)}
			continue
		}
		origin, setting := located(also), any(os.Getenv(also))
		for key := range strings.FieldsSeq(field.Tag.Get("plugin")) {
			if isUnset(setting) {
				origin, setting = key+" in "+configPath, plugin[key]
			}
		}
		if isUnset(setting) {
			origin, setting = fromDefault, field.Tag.Get("fallback")
		}
		if err := decode(value.Addr().Interface().(envconfig.Decoder), origin, setting); err != nil {
			return v, nil, err
		}
		if origin == also {
			origin += " in " + fromEnvironment
		}
		sources[name] = source{asText(setting), origin}
	}
	return v, sources, nil
}

// decode reads a value of openclaw.json as it would read a variable.
func decode(into envconfig.Decoder, origin string, setting any) error {
	given := asText(setting)
	if err := into.Decode(given); err != nil {
		return refuse(origin, given, err)
	}
	return nil
}

func asText(setting any) string {
	switch value := setting.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		entries := make([]string, len(value))
		for i, entry := range value {
			entries[i] = asText(entry)
		}
		return strings.Join(entries, ",")
	}
	return fmt.Sprint(setting)
}

func refuse(origin, value string, why error) error {
	return fmt.Errorf("%s is %q, but %w", origin, value, why)
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func isUnset(setting any) bool {
	s, isText := setting.(string)
	return setting == nil || isText && isBlank(s)
}
