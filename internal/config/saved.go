package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"lcmd/internal/model/provider"
)

// savedHeader is the first release's. Installed puts its own in its place.
const savedHeader = "# Saved by `lcmd install`, and removed by `lcmd uninstall`. You may edit it; install again if you change LCMD_SCHEDULE."

// Saved returns a settings file under which a timer's run sees the settings now
// in force, and the same with its secrets masked. The file's own lines are kept.
// What comes from OpenClaw's files is left there, so that it follows later edits.
func (c Config) Saved() (content, shown string, err error) {
	lines, err := readEnvFile(c.EnvFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", "", err
	}
	values, err := c.valuesToSave(valuesOf(lines))
	if err != nil {
		return "", "", err
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		shown += assign(name, mask(name, values[name])) + "\n"
		if !slices.ContainsFunc(lines, func(l fileLine) bool { return l.name == name }) {
			lines = append(lines, fileLine{assign(name, values[name]), name, values[name]})
		}
	}
	content = savedHeader + "\n"
	for _, line := range lines {
		value, inForce := values[line.name]
		switch {
		case line.text == savedHeader, line.name != "" && !inForce:
		case value == line.value:
			content += line.text + "\n"
		default:
			content += assign(line.name, value) + "\n"
		}
	}
	return content, shown, nil
}

func (c Config) valuesToSave(inFile map[string]string) (values map[string]string, err error) {
	names := slices.Concat(settingNames(), surroundings, slices.Collect(maps.Keys(c.host.consulted)), slices.Collect(maps.Keys(inFile)))
	if c.usesCommand() {
		names = append(names, commandLogins...)
	}
	values = map[string]string{}
	for _, name := range names {
		origin := originOf(name)
		if _, wasSaved := inFile[name]; origin == c.EnvFile || isGiven(name) && (origin == fromEnvironment || wasSaved) {
			values[name] = os.Getenv(name)
		}
	}
	delete(values, "HOME")
	delete(values, FileVariable)
	values["PATH"] = joinPaths(os.Getenv("PATH"), "")
	// A relative path in one of OpenClaw's files cannot be left there.
	for name, source := range c.sources {
		field, _ := fieldOf(name)
		if whole, err := c.absolute(name, source.value); (err != nil || whole != source.value) && values[field.Tag.Get("also")] != source.value {
			values[name] = source.value
		}
	}
	for name, value := range values {
		if values[name], err = c.absolute(name, value); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return values, nil
}

func (c Config) usesCommand() bool {
	return slices.ContainsFunc(c.models(), func(m Model) bool { return m.Provider == provider.Command })
}

// absolute frees a value from the current folder.
func (c Config) absolute(name, value string) (string, error) {
	field, _ := fieldOf(name)
	switch {
	case isBlank(value):
		return value, nil
	case name == modelVariable, name == providerVariable:
		return c.withAbsoluteCommand(value), nil
	case name == fallbacksVariable:
		models := strings.Split(value, ",")
		for i, model := range models {
			models[i] = c.withAbsoluteCommand(model)
		}
		return strings.Join(models, ","), nil
	case name == "OPENCLAW_INCLUDE_ROOTS":
		return absolutePaths(value, string(filepath.ListSeparator))
	case field.Tag.Get("kind") == "path" && field.Type.Kind() == reflect.Slice:
		return absolutePaths(value, ",")
	case field.Tag.Get("kind") == "path", slices.Contains(otherPaths, name):
		return absolutePaths(value, "\x00")
	}
	return value, nil
}

func absolutePaths(list, separator string) (string, error) {
	paths := strings.Split(list, separator)
	for i, path := range paths {
		if path = strings.TrimSpace(path); path == "" || filepath.IsAbs(expandHome(path, "/")) {
			continue
		}
		var err error
		if paths[i], err = filepath.Abs(path); err != nil {
			return "", err
		} else if strings.Contains(paths[i], separator) {
			return "", fmt.Errorf("a list cannot hold the path %q, as it has a %q in it", paths[i], separator)
		}
	}
	return strings.Join(paths, separator), nil
}

// withAbsoluteCommand takes a model's name, with or without its provider.
func (c Config) withAbsoluteCommand(model string) string {
	prefix, line, _ := strings.Cut(strings.TrimSpace(model), "/")
	switch {
	case strings.EqualFold(prefix, provider.Command) && line != "":
		return prefix + "/" + provider.AbsoluteCommand(line)
	case c.Model.Provider == provider.Command && c.Model.Model == strings.TrimSpace(model):
		return provider.AbsoluteCommand(model)
	}
	return model
}
