package gitfile

import (
	"regexp"
	"strings"
)

var (
	configSection = regexp.MustCompile(`^\[([A-Za-z0-9.-]+)(?:[ \t]+"((?:[^"\\\n]|\\.)*)")?\]`)
	configName    = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9-]*)[ \t]*([=\n])`)
	configEscape  = regexp.MustCompile(`\\(.)`)
)

type setting struct{ key, value string }

// parseConfig returns a file's settings in order. go-git's parser loses the
// order across sections, and reads a name with no value as empty, not true.
func parseConfig(text string) (settings []setting, ok bool) {
	text = plainLines(text) + "\n"
	section := ""
	for {
		if text = strings.TrimLeft(text, " \t\r\n"); text == "" {
			return settings, true
		}
		if text[0] == '#' || text[0] == ';' {
			_, text, _ = strings.Cut(text, "\n")
			continue
		}
		if m := configSection.FindStringSubmatch(text); m != nil {
			section, text = strings.ToLower(m[1])+".", text[len(m[0]):]
			if strings.HasSuffix(m[0], `"]`) {
				section += configEscape.ReplaceAllString(m[2], "$1") + "."
			}
			continue
		}
		m := configName.FindStringSubmatch(text)
		if m == nil {
			return nil, false
		}
		s := setting{section + strings.ToLower(m[1]), "true"}
		if text = text[len(m[0]):]; m[2] == "=" {
			if s.value, text, ok = parseValue(text); !ok {
				return nil, false
			}
		}
		settings = append(settings, s)
	}
}

// parseValue needs text to end in a newline.
func parseValue(text string) (value, rest string, ok bool) {
	var out []byte
	quoted, keep := false, 0 // keep excludes trailing blanks outside quotes
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n', !quoted && (c == '#' || c == ';'):
			return string(out[:keep]), text[i:], !quoted
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
			if escape := strings.IndexByte(`ntb"\`, text[i]); escape >= 0 {
				out = append(out, "\n\t\b\"\\"[escape])
			} else if text[i] != '\n' {
				return "", "", false
			}
		default:
			out = append(out, c)
		}
		keep = len(out)
	}
	return string(out[:keep]), "", !quoted
}

// plainLines drops a byte order mark and CRLF endings, as git does in its own files.
func plainLines(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
}
