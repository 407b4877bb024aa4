package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// FileVariable names lcmd's own settings file.
const FileVariable = "LCMD_ENV_FILE"

// Places are the user's own folders, which no file can move.
type Places struct {
	Home, ConfigHome, DataHome string
	// EnvFile is lcmd's settings file, which need not exist.
	EnvFile string
}

func findPlaces(home string) (p Places, err error) {
	p = Places{Home: home, ConfigHome: baseDir("XDG_CONFIG_HOME", home, ".config"), DataHome: baseDir("XDG_DATA_HOME", home, ".local/share")}
	p.EnvFile, err = filepath.Abs(expandHome(cmp.Or(strings.TrimSpace(os.Getenv(FileVariable)), filepath.Join(p.ConfigHome, "lcmd", "lcmd.env")), home))
	return p, err
}

func baseDir(variable, home, fallback string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(home, fallback)
}

// fileLine is a line of the settings file. A comment or a blank line has no name.
type fileLine struct{ text, name, value string }

var fileAssignment = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_]\w*)\s*=(?:\s*'([^']*)'|\s*("(?:[^"\\]|\\.)*")|(|\s*[^\s'"].*?))??(?:\s+#.*)?$`)

// readEnvFile returns the lines that it understands, even with an error. The error
// leaves the line's text out, as it may hold a secret.
func readEnvFile(path string) (lines []fileLine, err error) {
	data, err := readText(path)
	for raw := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))) {
		line := fileLine{text: strings.TrimSuffix(raw, "\n")}
		if text := strings.TrimSpace(raw); text != "" && text[0] != '#' && !line.parse(text) && err == nil {
			err = fmt.Errorf("%s:%d: this line must be NAME=value, NAME='value' or a # comment", path, len(lines)+1)
		}
		lines = append(lines, line)
	}
	return lines, err
}

func (l *fileLine) parse(text string) bool {
	m := fileAssignment.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	quoted, err := strconv.Unquote(cmp.Or(m[3], `""`))
	if err == nil {
		l.name, l.value = m[1], m[2]+quoted+strings.TrimSpace(m[4])
	}
	return err == nil
}

func assign(name, value string) string {
	if strings.Contains(value, "'") || strings.ContainsFunc(value, unicode.IsControl) {
		return name + "=" + strconv.Quote(value)
	}
	return name + "='" + value + "'"
}

func valuesOf(lines []fileLine) map[string]string {
	values := map[string]string{}
	for _, line := range lines {
		if line.name != "" {
			values[line.name] = line.value
		}
	}
	return values
}

// adoptEnvFile lays the settings file under the environment.
func adoptEnvFile(path string) error {
	isNamed := isGiven(FileVariable)
	lines, err := readEnvFile(path)
	if errors.Is(err, fs.ErrNotExist) && isNamed {
		return fmt.Errorf("%s is %q, but there is no such file; run `lcmd install` again, or correct it", FileVariable, path)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	values := valuesOf(lines)
	// There is always a PATH. A timer names this file, and its PATH is a bare one.
	if saved, own := values["PATH"], os.Getenv("PATH"); saved != "" {
		if isNamed {
			saved, own = own, saved
		}
		err = cmp.Or(err, setVariable("PATH", joinPaths(own, saved), path))
	}
	return cmp.Or(err, adopt(values, func(string) string { return path }))
}
