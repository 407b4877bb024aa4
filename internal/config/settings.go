package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lcmd/internal/model/provider"
	"lcmd/internal/secrets"
)

// hostVariables say where OpenClaw is.
var hostVariables = []string{
	"OPENCLAW_HOME", "OPENCLAW_PROFILE", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR", "OPENCLAW_INCLUDE_ROOTS",
}

// surroundings are no settings of lcmd's, but its libraries, git and OpenClaw's command go by them.
var surroundings = []string{
	"PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "CLAUDE_CONFIG_DIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy",
	"OPENCLAW_GATEWAY_URL", "OPENCLAW_GATEWAY_PORT", "OPENCLAW_GATEWAY_TOKEN", "OPENCLAW_GATEWAY_PASSWORD", "OPENCLAW_CONTAINER",
}

// commandLogins are how the usual programs behind a `command` model sign in.
var commandLogins = []string{"CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "CODEX_HOME", "CODEX_API_KEY"}

// otherPaths are the variables outside the variables struct that hold one path.
var otherPaths = []string{
	"OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "LCM_OPENCLAW_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR",
	"GIT_CONFIG_GLOBAL", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS",
}

func services() []provider.Service {
	all := append(slices.Collect(maps.Values(provider.Services)), openRouterService)
	slices.SortFunc(all, func(a, b provider.Service) int { return cmp.Compare(a.KeyVariable, b.KeyVariable) })
	return all
}

// listedNames are the settings in the order in which they are shown, without their older names.
func listedNames() []string {
	names := slices.Clone(hostVariables)
	for field := range reflect.TypeFor[variables]().Fields() {
		switch name := field.Tag.Get("envconfig"); name {
		case "OLLAMA_HOST":
			for _, service := range services() {
				names = append(names, strings.Fields(service.URLVariable+" "+service.KeyVariable)...)
			}
		case providerVariable:
			names = append(names, "TZ", name)
		case modelVariable:
			names = append(names, name, fallbacksVariable)
		default:
			names = append(names, name)
		}
	}
	return append(names, FileVariable)
}

func settingNames() []string {
	names := slices.Concat(listedNames(), slices.Collect(maps.Keys(fieldsByName())), []string{"LCM_OPENCLAW_DIR"})
	slices.Sort(names)
	return slices.Compact(names)
}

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
		l.Settings = append(l.Settings, Setting{name, mask(name, strings.TrimSpace(s.value)), s.origin})
	}
	return l
}

// Warnings are the mistakes that do not stop the settings from loading.
func (c Config) Warnings() []string {
	warnings := append([]string{}, Misspelt()...)
	for _, m := range c.models() {
		if m.Err != nil {
			warnings = append(warnings, strings.Replace(m.Err.Error(), "the", "The", 1)+".")
		}
	}
	if _, err := os.Stat(c.DatabasePath); err != nil && c.DatabaseNamed {
		warnings = append(warnings, fmt.Sprintf("Compaction will fail, as the database cannot be found: %v.", err))
	}
	if info, err := os.Stat(c.EnvFile); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 {
		warnings = append(warnings, fmt.Sprintf("Others have access to %s, which may hold keys; `chmod 600` it.", c.EnvFile))
	}
	return warnings
}

func (c Config) models() []Model { return append([]Model{c.Model}, c.Fallbacks...) }

// inForce adds to what was written the values that are worked out.
func (c Config) inForce(name string) source {
	s, isField := c.sources[name]
	if !isField {
		if s.origin = fromDefault; isGiven(name) {
			s = source{os.Getenv(name), originOf(name)}
		}
	}
	isDefault := s.origin == fromDefault
	switch {
	case name == providerVariable:
		return source{c.Model.Provider, cmp.Or(c.Model.Origin, fromDefault)}
	case name == modelVariable:
		return source{c.Model.Model, cmp.Or(c.Model.Origin, fromDefault)}
	case name == fallbacksVariable && isDefault && c.Fallbacks != nil:
		var models []string
		for _, m := range c.Fallbacks {
			models = append(models, strings.TrimSuffix(m.Provider+"/"+m.Name(), "/"))
		}
		return source{strings.Join(models, ","), c.Fallbacks[0].Origin}
	case name == "OPENCLAW_STATE_DIR" && isDefault && isGiven("LCM_OPENCLAW_DIR"):
		return source{c.host.stateDir, "LCM_OPENCLAW_DIR in " + originOf("LCM_OPENCLAW_DIR")}
	case name == "TZ" && isDefault && c.Compaction.Zone.String() != "Local":
		if zone := dig[string](c.host.config, "plugins", "entries", "lossless-claw", "config", "timezone"); zone != "" {
			return source{zone, "timezone in " + c.host.configPath}
		}
	case isServiceVariable(name) && isDefault:
		return c.serviceSetting(name)
	case isDefault:
		s.value = cmp.Or(c.workedOut(name), s.value)
	}
	return s
}

func (c Config) workedOut(name string) string {
	var files []string
	for _, file := range c.Memory.Files {
		files = append(files, file.Path)
	}
	return map[string]string{
		"OPENCLAW_HOME": c.host.home, "OPENCLAW_STATE_DIR": c.host.stateDir, "OPENCLAW_CONFIG_PATH": c.host.configPath,
		"LCM_DATABASE_PATH": c.DatabasePath, "LCM_LARGE_FILES_DIR": c.LargeFilesDir, "LCMD_MEMORY_FILES": strings.Join(files, ","),
		"LCMD_CONCURRENCY": strconv.Itoa(c.Concurrency), "LCMD_MAX_TOKENS": strconv.Itoa(c.MaxTokens),
		"LCMD_STATE_DIR": c.StateDir, FileVariable: c.EnvFile,
	}[name]
}

// serviceSetting finds an address or a key that our own environment lacks.
func (c Config) serviceSetting(name string) source {
	if value := c.host.variable(name); value != "" {
		return source{value, c.host.inheritedFrom(name)}
	}
	for _, m := range c.models() {
		switch service := provider.Services[m.Provider]; {
		case name == service.URLVariable && m.URLSetting != "":
			return source{m.BaseURL, m.URLSetting}
		case name == service.KeyVariable && m.APIKey != "":
			return source{m.APIKey, m.KeySetting}
		}
	}
	for _, service := range provider.Services {
		if name == service.URLVariable {
			return source{cmp.Or(service.URL, "127.0.0.1:11434"), fromDefault}
		}
	}
	return source{"", fromDefault}
}

const masked = "********"

var (
	secretName  = regexp.MustCompile(`_(?:KEY|TOKEN|PASSWORD)$`)
	addressName = regexp.MustCompile(`(?i)_(?:URL|HOST|PROXY)$`)
	arguments   = regexp.MustCompile(`(?s)([^\s,])\s+[^\s,].*`)
	// An address may carry a secret before its host, as a long part of its path, or as its query.
	addressLogin, addressToken = regexp.MustCompile(`(?s)^(\s*\w+://)?.*@`), regexp.MustCompile(`(?s)(\w/)[\w-]{20,}|([?#]).+`)
)

// mask returns a variable's value as it may be shown. A variable that lcmd does not know may be a secret.
func mask(name, value string) string {
	field, _ := fieldOf(name)
	switch {
	case value == "":
		return ""
	case field.Tag.Get("kind") == "secret", secretName.MatchString(name), !slices.Contains(slices.Concat(settingNames(), surroundings, otherPaths), name):
		return masked
	case addressName.MatchString(name):
		return addressToken.ReplaceAllString(addressLogin.ReplaceAllString(value, "${1}"+masked+"@"), "${1}${2}"+masked)
	case name == modelVariable, name == providerVariable, name == fallbacksVariable:
		// Only a command has spaces, and any of its arguments may be a secret.
		return arguments.ReplaceAllString(strings.TrimSpace(value), "$1 "+masked)
	case name == "LCM_CUSTOM_INSTRUCTIONS":
		return secrets.Masker(value)(value)
	}
	return value
}
