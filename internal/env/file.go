package env

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// largestFile is OpenClaw's limit on a config file. It serves for ours too.
const largestFile = 2 << 20

// ReadText reads a file of settings, which editors on Windows start with a BOM.
func ReadText(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > largestFile {
		return nil, fmt.Errorf("%s: it is larger than %d MB", path, largestFile>>20)
	}
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

// Line is a line of an env file. One that sets nothing has no Name.
type Line struct{ Text, Name, Value string }

// Syntax is how one kind of env file writes NAME=value. No kind expands anything.
type Syntax struct {
	// assignment matches from the start of a line. Its groups are the name, and the value in single, double or no quotes.
	assignment *regexp.Regexp
	unquote    func(doubleQuoted string) (string, error)
	// isStrict makes an error of a line that is no assignment and no comment.
	isStrict bool
}

const (
	blank  = `[^\S\n]`
	export = `(?:export` + blank + `+)?`
	// margin takes in the no-break and wide spaces that come with a pasted line.
	margin = `[\t\v\f\x{85}\pZ]*`
)

var (
	// Own is the syntax of lcmd's settings file: one line a value, with Go's escapes in double quotes.
	Own = Syntax{
		assignment: regexp.MustCompile(`^` + margin + export + `([A-Za-z_]\w*)` + blank + `*=` +
			`(?:` + blank + `*(?:'([^'\n]*)'|("(?:[^"\\\n]|\\.)*")|([^\s'"].*?)))??` +
			`(?:` + blank + `+#.*)?` + margin + `(?m:$)`),
		unquote:  strconv.Unquote,
		isStrict: true,
	}
	// Dotenv is the syntax of the gateway's .env: quotes may span lines, and a # ends a value without them.
	Dotenv = Syntax{
		assignment: regexp.MustCompile(`^` + blank + `*` + export + `([\w.-]+)` + blank + `*=` +
			blank + `*(?:'([^']*)'|("[^"]*")|([^#\n]*)).*`),
		unquote: func(quoted string) (string, error) { return strings.Trim(quoted, `"`), nil },
	}
)

// ReadFile returns the lines that it understands, even with an error. The error leaves a line's text out, as it may hold a secret.
func (s Syntax) ReadFile(path string) (lines []Line, err error) {
	data, err := ReadText(path)
	rest := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	for rest != "" {
		line, isValid := s.FirstLine(rest)
		lines = append(lines, line)
		if !isValid && err == nil {
			err = fmt.Errorf("%s:%d: this line must be NAME=value, NAME='value' or a # comment", path, len(lines))
		}
		rest = strings.TrimPrefix(rest[len(line.Text):], "\n")
	}
	return lines, err
}

// FirstLine parses the line that text starts with.
func (s Syntax) FirstLine(text string) (line Line, isValid bool) {
	if match := s.assignment.FindStringSubmatch(text); match != nil {
		name, single, double, bare := match[1], match[2], match[3], match[4]
		if unquoted, err := s.unquote(cmp.Or(double, `""`)); err == nil {
			return Line{match[0], name, single + unquoted + strings.TrimSpace(bare)}, true
		}
	}
	line.Text, _, _ = strings.Cut(text, "\n")
	trimmed := strings.TrimSpace(line.Text)
	return line, !s.isStrict || trimmed == "" || strings.HasPrefix(trimmed, "#")
}

// Assign writes a line in lcmd's own syntax.
func Assign(name, value string) Line {
	quoted := "'" + value + "'"
	if strings.Contains(value, "'") || strings.ContainsFunc(value, unicode.IsControl) {
		quoted = strconv.Quote(value)
	}
	return Line{name + "=" + quoted, name, value}
}

// FromLines returns what lines set. Of two with one name, the later wins.
func FromLines(lines []Line, origin string) Vars {
	vars := Vars{}
	for _, line := range lines {
		if line.Name != "" {
			vars[line.Name] = Value{line.Value, origin}
		}
	}
	return vars
}
