// Package env holds environment variables as values, each with its origin, and reads the files that set them.
package env

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Process is the origin of the variables that lcmd was started with.
const Process = "the environment"

// Value is a setting as it was written, and where.
type Value struct{ Text, Origin string }

// Vars are variables by name.
type Vars map[string]Value

// Parse reads entries in the form of os.Environ.
func Parse(environ []string) Vars {
	vars := Vars{}
	for _, entry := range environ {
		name, text, _ := strings.Cut(entry, "=")
		if name != "" {
			vars[name] = Value{text, Process}
		}
	}
	return vars
}

// Get returns a variable's text without the space around it, so a blank one reads as unset.
func (v Vars) Get(name string) string { return strings.TrimSpace(v[name].Text) }

// Locate names a variable in a message, with its file if it has one.
func (v Vars) Locate(name string) string {
	if value, isSet := v[name]; isSet && value.Origin != Process {
		return name + " in " + value.Origin
	}
	return name
}

// Export makes these variables, and no others, the environment of the process. Libraries and child processes read it.
// Nothing else in lcmd changes the environment.
func (v Vars) Export() error {
	present := Parse(os.Environ())
	for name := range present {
		if _, isWanted := v[name]; isWanted {
			continue
		}
		if err := os.Unsetenv(name); err != nil {
			return err
		}
	}
	for name, value := range v {
		if old, isSet := present[name]; isSet && old.Text == value.Text {
			continue
		}
		if err := os.Setenv(name, value.Text); err != nil {
			return fmt.Errorf("%s: %w", v.Locate(name), err)
		}
	}
	return nil
}

// JoinPaths returns the absolute folders of lists in the form of PATH, each once.
func JoinPaths(lists ...string) string {
	var folders []string
	for _, list := range lists {
		for _, folder := range filepath.SplitList(list) {
			if filepath.IsAbs(folder) && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}
