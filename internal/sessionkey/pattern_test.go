package sessionkey

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"lcmd/internal/testkit"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, key      string
		asPattern, asGlob bool
	}{
		{"agent:*:cron:**", "agent:main:cron:a:b", true, true},
		{"agent:*", "agent:main:main", false, true},
		{"agent:main", "agent:main:main", false, false},
		{"Agent:**", "agent:main", false, false},
		{"agents?:x", "agent:x", true, false},
		{"a.b(c)|[d]", "a.b(c)|[d]", true, true},
		{"a.b", "axb", false, false},
		{"a*", "a:b\nc", false, true},
		{"a?b", "a\nb", false, true},
		{`a\*`, `a\b`, true, true},
	} {
		pattern, err := ParsePattern(c.pattern)
		testkit.Must(t, err)
		glob, err := ParseGlob(c.pattern)
		testkit.Must(t, err)
		if pattern.Matches(c.key) != c.asPattern || glob.Matches(c.key) != c.asGlob {
			t.Errorf("%q on %q: as a pattern %t, as a glob %t", c.pattern, c.key, pattern.Matches(c.key), glob.Matches(c.key))
		}
	}
}

// matchesAsDocumented is a matcher with no regular expression. With segments, a single star stops at a colon.
func matchesAsDocumented(pattern, key []rune, segments bool) bool {
	if len(pattern) == 0 {
		return len(key) == 0
	}
	rest, crosses := pattern[1:], !segments
	if segments && strings.HasPrefix(string(pattern), "**") {
		rest, crosses = pattern[2:], true
	}
	switch {
	case pattern[0] == '*':
		return matchesAsDocumented(rest, key, segments) ||
			len(key) > 0 && (crosses || key[0] != ':') && matchesAsDocumented(pattern, key[1:], segments)
	case segments && len(rest) > 0 && rest[0] == '?':
		return matchesAsDocumented(rest[1:], key, segments) ||
			len(key) > 0 && key[0] == pattern[0] && matchesAsDocumented(rest[1:], key[1:], segments)
	}
	return len(key) > 0 && (key[0] == pattern[0] || pattern[0] == '?') && matchesAsDocumented(rest, key[1:], segments)
}

func FuzzSessionPatterns(f *testing.F) {
	f.Add("agent:*:cron:**", "agent:main:cron:a:b")
	f.Add(`a\*(b|c)[d]$.+`, `a\x(b|c)[d]$.+`)
	f.Add("agents?:é*", "agent:éa")
	// The gateway takes these for a lazy match or an error.
	strayMark := regexp.MustCompile(`(?:^|[*?])\?`)
	f.Fuzz(func(t *testing.T, pattern, key string) {
		isSlow := strings.Count(pattern, "*") > 5 || len(pattern)+len(key) > 60
		if isSlow || !utf8.ValidString(pattern+" "+key) || strings.Contains(key, "\n") {
			t.Skip()
		}
		check := func(parse func(string) (Pattern, error), segments bool) {
			p, err := parse(pattern)
			want := matchesAsDocumented([]rune(pattern), []rune(key), segments)
			if err != nil || p.Matches(key) != want {
				t.Errorf("with segments %t, %q on %q should be %t (%v)", segments, pattern, key, want, err)
			}
		}
		check(ParseGlob, false)
		if !strayMark.MatchString(pattern) {
			check(ParsePattern, true)
		}
	})
}
