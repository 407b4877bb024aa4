package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"strings"

	"lcmd/internal/env"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/model"
)

// inheritable are the gateway's variables that count as ours. Its secrets are not among them, so they reach no child of ours.
var inheritable = regexp.MustCompile(`^(?:LCMD?_\w+|OLLAMA_HOST|OPENCLAW_WORKSPACE_DIR)$`)

// addSettingsFile lays lcmd's own file under the environment. Its sound lines count even if it has others.
func (c *Config) addSettingsFile() error {
	lines, err := env.Own.ReadFile(c.EnvFile)
	switch {
	case errors.Is(err, fs.ErrNotExist) && c.EnvFileNamed:
		return fmt.Errorf("%s is %q, but there is no such file; run `lcmd install` again, or correct it", env.FileVariable, c.EnvFile)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	c.saved = env.FromLines(lines, c.EnvFile)
	// There is always a PATH, so the two are joined. A timer names this file, and its PATH is a bare one.
	if saved := c.saved["PATH"].Text; saved != "" {
		path := env.JoinPaths(c.vars["PATH"].Text, saved)
		if c.EnvFileNamed {
			path = env.JoinPaths(saved, c.vars["PATH"].Text)
		}
		c.vars["PATH"] = env.Value{Text: path, Origin: c.EnvFile}
	}
	addLayer(c.vars, c.saved)
	return err
}

// addGateway finds OpenClaw, and lays the settings in its gateway's environment under ours.
func (c *Config) addGateway() (err error) {
	c.OpenClaw, err = openclaw.ReadConfig(c.vars, c.Home)
	if err != nil {
		return err
	}
	addLayer(c.vars, c.OpenClaw.GatewayVars(inheritable))
	return nil
}

// export hands the variables to envconfig, other libraries and child processes.
// A blank setting is left out, or envconfig would take it in place of the default.
func (c Config) export() error {
	exported := maps.Clone(c.vars)
	for _, s := range describeOwn() {
		if !isGiven(c.vars, s.name) {
			delete(exported, s.name)
		}
	}
	return exported.Export()
}

// isGiven reports whether a variable counts as set. A blank one does only if it is a list, which it empties.
func isGiven(vars env.Vars, name string) bool {
	value, isSet := vars[name]
	return isSet && (!isBlank(value.Text) || isList(name))
}

func isList(name string) bool {
	switch settingNamed(name).into.(type) {
	case *list, *filePaths, *patterns:
		return true
	}
	return name == fallbacksVariable
}

// addLayer adds to vars what a lower source has and they lack.
func addLayer(vars, lower env.Vars) {
	taken := maps.Clone(lower)
	maps.DeleteFunc(taken, func(name string, _ env.Value) bool { return isGiven(vars, name) || wouldOverrule(name, vars, lower) })
	maps.Copy(vars, taken)
}

// wouldOverrule reports whether a variable of a lower source would defeat what a higher one says by another name.
func wouldOverrule(name string, higher, lower env.Vars) bool {
	switch name {
	case "OPENCLAW_STATE_DIR", "LCM_OPENCLAW_DIR":
		return isGiven(higher, "LCM_OPENCLAW_DIR") || isGiven(higher, "OPENCLAW_PROFILE")
	case providerVariable:
		return providerIn(higher.Get(modelVariable)) != ""
	case modelVariable:
		ours := higher.Get(providerVariable)
		theirs := cmp.Or(lower.Get(providerVariable), providerIn(lower.Get(name)))
		return ours != "" && theirs != "" && !strings.EqualFold(ours, theirs)
	}
	return isGiven(higher, olderNames[name])
}

// providerIn returns the provider that a model's name starts with, if it is one that lcmd knows.
func providerIn(ref string) string {
	prefix, _, hasPrefix := strings.Cut(strings.ToLower(ref), "/")
	if prefix == model.Builtin || hasPrefix && isKnownProvider(prefix) {
		return prefix
	}
	return ""
}
