package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"lcmd/internal/env"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/model/provider"
)

// surroundings are no settings of lcmd's, but its libraries, git and OpenClaw's command go by them.
var surroundings = append([]string{
	"PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "CLAUDE_CONFIG_DIR",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy",
}, openclaw.CommandVariables...)

// commandLogins are how the usual programs behind a `command` model sign in.
var commandLogins = []string{"CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "CODEX_HOME", "CODEX_API_KEY"}

// otherPaths hold one path each, and have no kind of value to say so.
var otherPaths = []string{
	"OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "LCM_OPENCLAW_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR", "LCM_DB_PATH",
	"GIT_CONFIG_GLOBAL", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS",
}

// ValuesToSave returns the variables under which a timer's run sees the settings now in force.
// What comes from OpenClaw's files is left there, so that it follows later edits.
func (c Config) ValuesToSave() (map[string]string, error) {
	values := map[string]string{}
	for _, name := range c.namesToSave() {
		if c.belongsInFile(name) {
			values[name] = c.vars[name].Text
		}
	}
	delete(values, "HOME")
	delete(values, env.FileVariable)
	values["PATH"] = env.JoinPaths(c.vars["PATH"].Text)
	// A relative path in one of OpenClaw's files cannot be left there.
	for name, s := range allSettings() {
		given, _ := c.find(s)
		isSavedByOlderName := values[olderNames[name]] == given.Text
		if c.dependsOnFolder(name, given.Text) && !isSavedByOlderName {
			values[name] = given.Text
		}
	}
	for name, value := range values {
		whole, err := c.absolute(name, value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		values[name] = whole
	}
	return values, nil
}

func (c Config) namesToSave() []string {
	names := slices.Concat(knownNames(), surroundings, c.OpenClaw.Consulted(), slices.Collect(maps.Keys(c.saved)))
	if slices.ContainsFunc(c.models(), func(m Model) bool { return m.Provider == provider.Command }) {
		names = append(names, commandLogins...)
	}
	return names
}

func (c Config) belongsInFile(name string) bool {
	origin := c.vars[name].Origin
	_, wasSaved := c.saved[name]
	return origin == c.EnvFile || isGiven(c.vars, name) && (origin == env.Process || wasSaved)
}

func (c Config) dependsOnFolder(name, value string) bool {
	whole, err := c.absolute(name, value)
	return err != nil || whole != value
}

// absolute frees a value from the current folder.
func (c Config) absolute(name, value string) (string, error) {
	_, isPath := settingNamed(name).into.(*filePath)
	_, isPathList := settingNamed(name).into.(*filePaths)
	switch {
	case name == modelVariable, name == providerVariable:
		return c.withAbsoluteCommand(value), nil
	case name == fallbacksVariable:
		refs := strings.Split(value, ",")
		for i, ref := range refs {
			refs[i] = c.withAbsoluteCommand(ref)
		}
		return strings.Join(refs, ","), nil
	case name == "OPENCLAW_INCLUDE_ROOTS":
		return absolutePaths(value, string(filepath.ListSeparator))
	case name == memoryFilesVariable:
		return absolutePaths(value, ",", agentsFiles)
	case isPathList:
		return absolutePaths(value, ",")
	case isPath, slices.Contains(otherPaths, name):
		return absolutePath(value)
	}
	return value, nil
}

func absolutePath(path string) (string, error) {
	if isBlank(path) || filepath.IsAbs(env.ExpandHome(strings.TrimSpace(path), "/")) {
		return path, nil
	}
	return filepath.Abs(strings.TrimSpace(path))
}

// absolutePaths leaves the given words as they are.
func absolutePaths(joined, separator string, words ...string) (string, error) {
	var paths []string
	for path := range strings.SplitSeq(joined, separator) {
		if slices.Contains(words, strings.TrimSpace(path)) {
			paths = append(paths, path)
			continue
		}
		whole, err := absolutePath(path)
		if err != nil {
			return "", err
		}
		if strings.Contains(whole, separator) {
			return "", fmt.Errorf("a list cannot hold the path %q, as it has a %q in it", whole, separator)
		}
		paths = append(paths, whole)
	}
	return strings.Join(paths, separator), nil
}

// withAbsoluteCommand takes a model's name, with or without its provider.
func (c Config) withAbsoluteCommand(ref string) string {
	prefix, line, _ := strings.Cut(strings.TrimSpace(ref), "/")
	switch {
	case isBlank(ref):
		return ref
	case strings.EqualFold(prefix, provider.Command) && line != "":
		return prefix + "/" + provider.AbsoluteCommand(line)
	case c.Model.Provider == provider.Command && c.Model.Model == strings.TrimSpace(ref):
		return provider.AbsoluteCommand(ref)
	}
	return ref
}
