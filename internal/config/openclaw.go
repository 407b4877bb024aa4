package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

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

// host is where OpenClaw keeps its files, and what its config says.
type host struct {
	home, stateDir, configPath string
	config                     object
	// inherited is the gateway's environment, and dotenv the part of it from .env.
	inherited, dotenv map[string]string
	// consulted is the variables that were looked up, such as those that the config refers to.
	consulted map[string]bool
}

func hostVariable(name string) string {
	if value := strings.TrimSpace(os.Getenv(name)); value != "undefined" && value != "null" {
		return value
	}
	return ""
}

func expandHome(path, home string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	return path
}

// readHost finds OpenClaw as its gateway does, and takes over the gateway's environment.
func readHost(userHome string) (host, error) {
	h := host{home: expandHome(cmp.Or(hostVariable("OPENCLAW_HOME"), userHome), userHome), consulted: map[string]bool{}}
	folder := ".openclaw"
	if profile := hostVariable("OPENCLAW_PROFILE"); profile != "" && !strings.EqualFold(profile, "default") {
		folder += "-" + profile
	}
	h.stateDir = expandHome(cmp.Or(hostVariable("OPENCLAW_STATE_DIR"), hostVariable("LCM_OPENCLAW_DIR"), filepath.Join(h.home, folder)), h.home)
	named := hostVariable("OPENCLAW_CONFIG_PATH")
	h.configPath = expandHome(cmp.Or(named, filepath.Join(h.stateDir, "openclaw.json")), h.home)

	inherited, err := readDotenv(filepath.Join(h.stateDir, ".env"))
	if err != nil {
		return h, err
	}
	h.dotenv = maps.Clone(inherited)
	if _, err := os.Stat(h.configPath); named != "" || !errors.Is(err, fs.ErrNotExist) {
		roots := append([]string{filepath.Dir(h.configPath)}, filepath.SplitList(cmp.Or(os.Getenv("OPENCLAW_INCLUDE_ROOTS"), inherited["OPENCLAW_INCLUDE_ROOTS"]))...)
		parsed, err := includer{roots: roots}.read(h.configPath)
		if err != nil {
			return h, err
		}
		var ok bool
		if h.config, ok = parsed.(object); !ok {
			return h, fmt.Errorf("%s: it must hold an object", h.configPath)
		}
	}
	for _, block := range []object{dig[object](h.config, "env", "vars"), dig[object](h.config, "env")} {
		for name, value := range block {
			if text, ok := value.(string); ok && inherited[name] == "" {
				inherited[name] = text
			}
		}
	}
	h.inherited = inherited
	substitute(h.config, h.lookup)
	// Only settings are taken over, so that the gateway's secrets reach no child of ours.
	settings := map[string]string{}
	for name, value := range inherited {
		if inheritable.MatchString(name) {
			settings[name] = substitute(value, h.lookup).(string)
		}
	}
	return h, adopt(settings, h.inheritedFrom)
}

// inheritedFrom names the file that gives the gateway a variable.
func (h host) inheritedFrom(name string) string {
	if h.dotenv[name] != "" || dig[any](h.config, "env", name) == nil && dig[any](h.config, "env", "vars", name) == nil {
		return filepath.Join(h.stateDir, ".env")
	}
	return "the env block of " + h.configPath
}

func (h host) lookup(name string) string {
	h.consulted[name] = true
	if own := os.Getenv(name); !isBlank(own) {
		return own
	}
	return h.inherited[name]
}

// variable reads our environment or else the gateway's, without taking it over.
func (h host) variable(name string) string {
	return strings.TrimSpace(substitute(h.lookup(name), h.lookup).(string))
}

var inheritable = regexp.MustCompile(`^(?:LCMD?_\w+|OLLAMA_HOST|OPENCLAW_WORKSPACE_DIR)$`)

// readText reads a settings file, which editors on Windows start with a BOM.
func readText(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > largestConfig {
		return nil, fmt.Errorf("%s: it is larger than %d MB", path, largestConfig>>20)
	}
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

// assignment is a line of .env. The gateway's dotenv expands nothing, and passes over any other line.
var assignment = regexp.MustCompile(`(?m)(?:^|\r)\s*(?:export\s+)?([\w.-]+)[ \t]*=[ \t]*(?:'([^']*)'|"([^"]*)"|([^#\r\n]*))`)

func readDotenv(path string) (map[string]string, error) {
	data, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	values := map[string]string{}
	for _, m := range assignment.FindAllStringSubmatch(string(data), -1) {
		values[m[1]] = m[2] + m[3] + strings.TrimSpace(m[4])
	}
	return values, nil
}

var reference = regexp.MustCompile(`\$?\$\{[A-Z_][A-Z0-9_]*\}`)

// substitute resolves ${NAME} in every string, in place. An unset name stays as written.
func substitute(value any, lookup func(string) string) any {
	switch v := value.(type) {
	case string:
		return reference.ReplaceAllStringFunc(v, func(found string) string {
			if strings.HasPrefix(found, "$$") {
				return found[1:]
			}
			return cmp.Or(lookup(found[2:len(found)-1]), found)
		})
	case object:
		for key, inner := range v {
			v[key] = substitute(inner, lookup)
		}
	case []any:
		for i, inner := range v {
			v[i] = substitute(inner, lookup)
		}
	}
	return value
}
