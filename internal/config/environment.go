package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"lcmd/internal/model"
	"lcmd/internal/model/provider"
)

const (
	fromEnvironment = "the environment"
	fromDefault     = "default"
)

// adoption is a variable that was set from a file, where libraries and child processes can see it.
type adoption struct {
	origin, before string
	wasSet         bool
}

// adopted is taken back before each load, so that a process that stays up sees edits to those files.
var adopted = map[string]adoption{}

func setVariable(name, value, origin string) error {
	if _, again := adopted[name]; !again {
		before, wasSet := os.LookupEnv(name)
		adopted[name] = adoption{origin, before, wasSet}
	}
	if err := os.Setenv(name, value); err != nil {
		return fmt.Errorf("%s in %s: %w", name, origin, err)
	}
	return nil
}

func restoreEnvironment() {
	for name, a := range adopted {
		// Neither can fail for what the environment has already held.
		if _ = os.Unsetenv(name); a.wasSet {
			_ = os.Setenv(name, a.before)
		}
	}
	clear(adopted)
}

// originOf says where a variable that is set came from.
func originOf(name string) string { return cmp.Or(adopted[name].origin, fromEnvironment) }

// located names a variable in an error, with its file if it has one.
func located(name string) string {
	if a, ok := adopted[name]; ok {
		return name + " in " + a.origin
	}
	return name
}

// isGiven reports whether a variable counts as set. A blank one does only if it is a list, which it empties.
func isGiven(name string) bool {
	value, isSet := os.LookupEnv(name)
	if !isSet || !isBlank(value) {
		return isSet
	}
	field, known := fieldOf(name)
	return name == fallbacksVariable || known && field.Type.Kind() == reflect.Slice
}

// adopt adds the variables of a lower source to the environment.
func adopt(lower map[string]string, origin func(name string) string) error {
	taken := maps.Clone(lower)
	maps.DeleteFunc(taken, func(name, _ string) bool { return isGiven(name) || wouldOverrule(name, lower) })
	for name, value := range taken {
		if err := setVariable(name, value, origin(name)); err != nil {
			return err
		}
	}
	return nil
}

// wouldOverrule reports whether a variable of a lower source would defeat what the environment says by another name.
func wouldOverrule(name string, lower map[string]string) bool {
	switch name {
	case "OPENCLAW_STATE_DIR", "LCM_OPENCLAW_DIR":
		return isGiven("LCM_OPENCLAW_DIR") || isGiven("OPENCLAW_PROFILE")
	case providerVariable:
		return providerIn(os.Getenv(modelVariable)) != ""
	case modelVariable:
		ours := strings.TrimSpace(os.Getenv(providerVariable))
		theirs := cmp.Or(strings.TrimSpace(lower[providerVariable]), providerIn(lower[name]))
		return ours != "" && theirs != "" && !strings.EqualFold(ours, theirs)
	}
	field, _ := fieldOf(name)
	return isGiven(field.Tag.Get("also"))
}

// providerIn returns the provider that a model's name starts with, if it is one of lcmd's own.
func providerIn(ref string) string {
	prefix, _, hasPrefix := strings.Cut(strings.ToLower(strings.TrimSpace(ref)), "/")
	if prefix == model.Builtin || hasPrefix && (prefix == openRouter || provider.CheckProvider(prefix) == nil) {
		return prefix
	}
	return ""
}

// joinPaths returns the absolute folders of both lists, each once.
func joinPaths(first, second string) string {
	var folders []string
	for _, folder := range slices.Concat(filepath.SplitList(first), filepath.SplitList(second)) {
		if filepath.IsAbs(folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}
