// Package sessionkey matches the keys that name sessions.
package sessionkey

import (
	"fmt"
	"regexp"
	"strings"
)

// Pattern matches session keys as lossless-claw does: whole and by case, with
// * inside one colon-separated segment and ** across segments.
type Pattern struct {
	text string
	re   *regexp.Regexp
}

// ParsePattern reads one of lossless-claw's patterns. As in the gateway, ? makes
// the character before it optional.
func ParsePattern(text string) (Pattern, error) {
	return compile(text, `\*\*`, ".*", `\*`, "[^:]*", `\?`, "?")
}

// ParseGlob reads a pattern as a shell would: * matches anything, and ? one character.
func ParseGlob(text string) (Pattern, error) {
	return compile(text, `\*`, "(?s:.*)", `\?`, "(?s:.)")
}

func compile(text string, wildcards ...string) (Pattern, error) {
	// An escaped backslash is passed over first, so that it cannot lend its second half to a wildcard.
	expr := strings.NewReplacer(append([]string{`\\`, `\\`}, wildcards...)...).Replace(regexp.QuoteMeta(text))
	re, err := regexp.Compile("^(?:" + expr + ")$")
	if err != nil {
		return Pattern{}, fmt.Errorf("%q is not a valid session pattern", text)
	}
	return Pattern{text, re}, nil
}

// Matches reports whether the pattern matches all of key.
func (p Pattern) Matches(key string) bool { return p.re.MatchString(key) }

func (p Pattern) String() string { return p.text }

// StartsID reports whether name is the start of a session's id, and long enough not to be so by chance.
func StartsID(name, id string) bool {
	const shortest = 6
	return len(name) >= shortest && strings.HasPrefix(id, name)
}
