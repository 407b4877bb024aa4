package gitfile

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The states of an attribute that has no value; an unspecified one is empty.
const (
	attributeSet   = "set"
	attributeUnset = "unset"
)

// checkConversion refuses a file that git would not store byte for byte.
// Bypassing an encrypting filter would commit plain text.
func (v *view) checkConversion(name string, hasCRLF bool) error {
	attributes, err := v.attributes(name)
	if err != nil {
		return err
	}
	active := func(key string) bool { return attributes[key] != "" && attributes[key] != attributeUnset }
	for _, key := range []string{"filter", "ident", "working-tree-encoding"} {
		if active(key) {
			return refusal(name + " has the git attribute " + key)
		}
	}
	// crlf is the old name of text.
	binary := attributes["text"] == attributeUnset || attributes["text"] == "" && attributes["crlf"] == attributeUnset
	if hasCRLF && !binary && (active("text") || active("crlf") || active("eol") || v.config.enabled("core.autocrlf", false)) {
		return refusal("git would convert the line endings of " + name)
	}
	return nil
}

func (v *view) attributes(name string) (map[string]string, error) {
	system := "/etc/gitattributes"
	if isTrue(os.Getenv("GIT_ATTR_NOSYSTEM")) {
		system = ""
	}
	global, errGlobal := v.outerRules(system, v.userRulesPath("core.attributesfile", "attributes"))
	inner, errInner := v.innerRules(".gitattributes", name)
	local, errLocal := v.outerRules(filepath.Join(v.common, "info", "attributes"))
	if err := errors.Join(errGlobal, errInner, errLocal); err != nil {
		return nil, err
	}
	macros := map[string][]string{"binary": {"-diff", "-merge", "-text"}}
	foldCase := v.config.enabled("core.ignorecase", false)
	var states []string
	for _, f := range slices.Concat(global, inner, local) {
		for _, line := range f.lines {
			pattern, fields := splitAttributeLine(line)
			if macro, ok := strings.CutPrefix(pattern, "[attr]"); ok {
				if f.base == "" {
					macros[macro] = fields
				}
			} else if f.matches(pattern, name, false, foldCase) {
				states = append(states, fields...)
			}
		}
	}
	attributes := map[string]string{}
	decide(attributes, states, macros)
	return attributes, nil
}

var attributeState = regexp.MustCompile(`^[-!]?[\w.][\w.-]*(?:=|$)`)

// splitAttributeLine returns nothing for a line that git passes over, as it does if one name on it is invalid.
func splitAttributeLine(line string) (pattern string, states []string) {
	const blanks = " \t\r"
	line = strings.TrimLeft(line, blanks)
	end := strings.IndexAny(line, blanks)
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		pattern, end = unquote(quoted), len(quoted)
	} else if end >= 0 && line[0] != '#' {
		pattern = line[:end]
	}
	if pattern == "" || pattern[0] == '!' {
		return "", nil
	}
	states = strings.FieldsFunc(line[end:], func(r rune) bool { return strings.ContainsRune(blanks, r) })
	if slices.ContainsFunc(states, func(state string) bool { return !attributeState.MatchString(state) }) {
		return "", nil
	}
	return pattern, states
}

// decide lets the last mention of an attribute win, and expands each macro that ends up set.
func decide(attributes map[string]string, states []string, macros map[string][]string) {
	for _, state := range slices.Backward(states) {
		key, value, hasValue := strings.Cut(state, "=")
		switch {
		case strings.HasPrefix(key, "-"):
			key, value = key[1:], attributeUnset
		case strings.HasPrefix(key, "!"):
			key, value = key[1:], ""
		case !hasValue:
			value = attributeSet
		}
		if _, decided := attributes[key]; decided {
			continue
		}
		if attributes[key] = value; value == attributeSet {
			decide(attributes, macros[key], macros)
		}
	}
}
