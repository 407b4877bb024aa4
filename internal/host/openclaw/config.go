package openclaw

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lcmd/internal/env"
)

// PlaceVariables say where OpenClaw's files are.
var PlaceVariables = []string{
	"OPENCLAW_HOME", "OPENCLAW_PROFILE", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR", "OPENCLAW_INCLUDE_ROOTS",
}

// CommandVariables tell the openclaw command how to reach the gateway.
var CommandVariables = []string{
	"OPENCLAW_GATEWAY_URL", "OPENCLAW_GATEWAY_PORT", "OPENCLAW_GATEWAY_TOKEN", "OPENCLAW_GATEWAY_PASSWORD", "OPENCLAW_CONTAINER",
}

// Config is where OpenClaw keeps its files, and what openclaw.json and .env say.
type Config struct {
	// Home is what ~ stands for in OpenClaw's settings.
	Home     string
	StateDir string
	// Path is that of openclaw.json, which need not exist.
	Path string

	root object
	// ours is lcmd's environment, and gateway what OpenClaw's files add to the gateway's.
	ours, gateway env.Vars
	consulted     map[string]bool
}

// object is a JSON object. Looking inside a nil one finds nothing.
type object = map[string]any

// dig returns the value at a path of keys, or the zero T if there is none of that type.
func dig[T any](value any, path ...string) T {
	for _, key := range path {
		parent, _ := value.(object)
		value = parent[key]
	}
	found, _ := value.(T)
	return found
}

// ReadConfig finds and reads OpenClaw's files as a gateway with these variables would.
func ReadConfig(vars env.Vars, userHome string) (Config, error) {
	c := Config{ours: maps.Clone(vars), consulted: map[string]bool{}}
	c.Home = env.ExpandHome(cmp.Or(c.placeVariable("OPENCLAW_HOME"), userHome), userHome)
	c.StateDir = c.ExpandHome(cmp.Or(c.placeVariable("OPENCLAW_STATE_DIR"), c.placeVariable("LCM_OPENCLAW_DIR"), c.usualStateDir()))
	named := c.placeVariable("OPENCLAW_CONFIG_PATH")
	c.Path = c.ExpandHome(cmp.Or(named, filepath.Join(c.StateDir, "openclaw.json")))

	dotenv := filepath.Join(c.StateDir, ".env")
	lines, err := env.Dotenv.ReadFile(dotenv)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	c.gateway = env.FromLines(lines, dotenv)
	if _, err := os.Stat(c.Path); named == "" && errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	c.root, err = c.readJSON()
	if err != nil {
		return c, err
	}
	c.addEnvBlock(dig[object](c.root, "env", "vars"))
	c.addEnvBlock(dig[object](c.root, "env"))
	c.substituteIn(c.root)
	return c, nil
}

// placeVariable passes over what a script leaves of an unset JavaScript value, as OpenClaw does.
func (c Config) placeVariable(name string) string {
	if value := c.ours.Get(name); value != "undefined" && value != "null" {
		return value
	}
	return ""
}

func (c Config) usualStateDir() string {
	profile := c.placeVariable("OPENCLAW_PROFILE")
	if profile == "" || strings.EqualFold(profile, "default") {
		return filepath.Join(c.Home, ".openclaw")
	}
	return filepath.Join(c.Home, ".openclaw-"+profile)
}

// ExpandHome reads a leading ~ as OpenClaw does.
func (c Config) ExpandHome(path string) string { return env.ExpandHome(path, c.Home) }

func (c Config) readJSON() (object, error) {
	roots := filepath.SplitList(cmp.Or(c.ours["OPENCLAW_INCLUDE_ROOTS"].Text, c.gateway["OPENCLAW_INCLUDE_ROOTS"].Text))
	parsed, err := includer{roots: append(roots, filepath.Dir(c.Path))}.read(c.Path)
	if err != nil {
		return nil, err
	}
	root, isObject := parsed.(object)
	if !isObject {
		return nil, fmt.Errorf("%s: it must hold an object", c.Path)
	}
	return root, nil
}

func (c Config) addEnvBlock(block object) {
	for name, value := range block {
		if text, isText := value.(string); isText && c.gateway[name].Text == "" {
			c.gateway[name] = env.Value{Text: text, Origin: "the env block of " + c.Path}
		}
	}
}

// GatewayVars returns the variables with matching names that OpenClaw's files give the gateway.
func (c Config) GatewayVars(names *regexp.Regexp) env.Vars {
	vars := env.Vars{}
	for name, value := range c.gateway {
		if names.MatchString(name) {
			vars[name] = env.Value{Text: c.substitute(value.Text), Origin: value.Origin}
		}
	}
	return vars
}

// Variable reads lcmd's environment, or else the gateway's.
func (c Config) Variable(name string) env.Value {
	value := c.lookup(name)
	value.Text = strings.TrimSpace(c.substitute(value.Text))
	return value
}

// Consulted names the variables that have been looked up so far, such as those that openclaw.json refers to.
func (c Config) Consulted() []string { return slices.Collect(maps.Keys(c.consulted)) }

func (c Config) lookup(name string) env.Value {
	c.consulted[name] = true
	if c.ours.Get(name) != "" {
		return c.ours[name]
	}
	return c.gateway[name]
}

var reference = regexp.MustCompile(`\$?\$\{[A-Z_][A-Z0-9_]*\}`)

// substitute resolves ${NAME}. An unset name stays as written, and $${NAME} stands for ${NAME} itself.
func (c Config) substitute(text string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasPrefix(found, "$$") {
			return found[1:]
		}
		return cmp.Or(c.lookup(strings.Trim(found, "${}")).Text, found)
	})
}

// substituteIn changes every string of a JSON value, in place.
func (c Config) substituteIn(value any) any {
	switch v := value.(type) {
	case string:
		return c.substitute(v)
	case object:
		for key, inner := range v {
			v[key] = c.substituteIn(inner)
		}
	case []any:
		for i, inner := range v {
			v[i] = c.substituteIn(inner)
		}
	}
	return value
}
