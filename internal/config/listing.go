package config

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"lcmd/internal/env"
	"lcmd/internal/model/provider"
)

// Setting is a value in force, with any secret in it masked.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Origin is "default", "the environment", or the file with the value.
	Origin string `json:"origin"`
}

// Listing is the settings as they may be shown.
type Listing struct {
	Settings []Setting `json:"settings"`
	// Schedule is in words.
	Schedule string   `json:"schedule"`
	Warnings []string `json:"warnings"`
	// Notes explain the model and the ceiling.
	Notes []string `json:"notes,omitempty"`
}

// Listing has every setting.
func (c Config) Listing() Listing {
	l := Listing{Schedule: c.Schedule.Words(), Warnings: c.Warnings()}
	for _, name := range listedNames() {
		s := c.inForce(name)
		l.Settings = append(l.Settings, Setting{name, Mask(name, strings.TrimSpace(s.Text)), s.Origin})
	}
	return l
}

// Warnings are the mistakes that do not stop the settings from loading.
func (c Config) Warnings() []string {
	warnings := append([]string{}, c.Misspelt()...)
	for _, m := range c.models() {
		if m.Err != nil {
			warnings = append(warnings, strings.Replace(m.Err.Error(), "the", "The", 1)+".")
		}
	}
	if _, err := os.Stat(c.DatabasePath); err != nil && c.DatabaseNamed {
		warnings = append(warnings, fmt.Sprintf("Compaction will fail, as the database cannot be found: %v.", err))
	}
	if c.SettingsAreExposed() {
		warnings = append(warnings, fmt.Sprintf("Others have access to %s, which may hold keys; `chmod 600` it.", c.EnvFile))
	}
	return warnings
}

// inForce adds to what was written the values that are worked out.
func (c Config) inForce(name string) env.Value {
	switch name {
	case providerVariable:
		return env.Value{Text: c.Model.ProviderName(), Origin: cmp.Or(c.Model.Origin, fromDefault)}
	case modelVariable:
		return env.Value{Text: c.Model.Model, Origin: cmp.Or(c.Model.Origin, fromDefault)}
	}
	value, _ := c.find(settingNamed(name))
	zone := c.OpenClaw.Plugin().TimeZone()
	switch {
	case value.Origin != fromDefault:
		return value
	case name == fallbacksVariable && c.Fallbacks != nil:
		return c.fallbacksInForce()
	case name == "OPENCLAW_STATE_DIR" && isGiven(c.vars, "LCM_OPENCLAW_DIR"):
		return env.Value{Text: c.OpenClaw.StateDir, Origin: "LCM_OPENCLAW_DIR in " + c.vars["LCM_OPENCLAW_DIR"].Origin}
	case name == "TZ" && zone != "" && c.Compaction.Zone.String() != "Local":
		return env.Value{Text: zone, Origin: "timezone in " + c.OpenClaw.Path}
	case isServiceVariable(name):
		return c.serviceSetting(name)
	}
	return env.Value{Text: cmp.Or(c.workedOut(name), value.Text), Origin: fromDefault}
}

func (c Config) fallbacksInForce() env.Value {
	var refs []string
	for _, m := range c.Fallbacks {
		refs = append(refs, m.Label())
	}
	return env.Value{Text: strings.Join(refs, ","), Origin: c.Fallbacks[0].Origin}
}

func (c Config) workedOut(name string) string {
	var paths []string
	for _, file := range c.Memory.Files {
		paths = append(paths, file.Path)
	}
	return map[string]string{
		"OPENCLAW_HOME":        c.OpenClaw.Home,
		"OPENCLAW_STATE_DIR":   c.OpenClaw.StateDir,
		"OPENCLAW_CONFIG_PATH": c.OpenClaw.Path,
		"LCM_DATABASE_PATH":    c.DatabasePath,
		"LCM_LARGE_FILES_DIR":  c.LargeFilesDir,
		"LCMD_MEMORY_FILES":    strings.Join(paths, ","),
		"LCMD_CONCURRENCY":     strconv.Itoa(c.Concurrency),
		"LCMD_MAX_TOKENS":      strconv.Itoa(c.MaxTokens),
		"LCMD_STATE_DIR":       c.StateDir,
		env.FileVariable:       c.EnvFile,
	}[name]
}

// serviceSetting finds an address or a key that our own environment lacks.
func (c Config) serviceSetting(name string) env.Value {
	if value := c.OpenClaw.Variable(name); value.Text != "" {
		return value
	}
	for _, m := range c.models() {
		switch service := provider.Services[m.Provider]; {
		case name == service.URLVariable && m.URLSetting != "":
			return env.Value{Text: m.BaseURL, Origin: m.URLSetting}
		case name == service.KeyVariable && m.APIKey != "":
			return env.Value{Text: m.APIKey, Origin: m.KeySetting}
		}
	}
	for _, service := range provider.Services {
		if name == service.URLVariable {
			return env.Value{Text: cmp.Or(service.URL, "127.0.0.1:11434"), Origin: fromDefault}
		}
	}
	return env.Value{Origin: fromDefault}
}
