package compaction

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"lcmd/internal/text/markup"
	"lcmd/internal/text/tokens"
	"lcmd/store"
)

func FuzzAnswers(f *testing.F) {
	for _, wrapping := range []string{
		"%s", "<think>Plan 77341.</think>%s", "```text\n%s\n```", "Okay, let me think.\nSummary:\n%s", "%s\nThe port is 77341 now.", "[THINK]a[/THINK]%s\x00\xff",
		"%s\n[Truncated from 9 tokens]", "<|channel|>analysis<|message|>Plan.<|channel|>final<|message|>%s", "{\"a\":\"%s\"}", "<reasoning>a</reasoning>\r\n%s\r\n",
		"<thi</think>nk>%s", recordStart + "\n%s\n" + recordEnd,
	} {
		f.Add(strings.Replace(wrapping, "%s", soundSummary, 1))
	}
	e := testExam("")
	e.source = e.source[:1500]
	invented := regexp.MustCompile(`(?:^| )77341(?:$| )`)
	f.Fuzz(func(t *testing.T, answer string) {
		text, err := e.accept(answer)
		if err != nil {
			return
		}
		stored := defuse(text)
		for fault, found := range map[string]bool{
			"is empty":                  strings.TrimSpace(bodyOf(text)) == "",
			"is not clean text":         !utf8.ValidString(text) || strings.Contains(text, "\x00"),
			"is too long":               tokens.Estimate(text) > e.ceiling,
			"is JSON":                   strings.ContainsAny(text[:1], "[{") && gjson.Valid(text),
			"has reasoning":             markup.ReasoningTag(text) != "",
			"has an invented value":     invented.MatchString(text),
			"has a marker of damage":    marker().MatchString(stored),
			"would be repaired at once": IsDegraded(store.Written{Content: stored, Tokens: tokens.Estimate(stored)}),
		} {
			if found {
				t.Errorf("%q is accepted as %q, which %s", answer, stored, fault)
			}
		}
	})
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
		return matchesAsDocumented(rest, key, segments) || len(key) > 0 && (crosses || key[0] != ':') && matchesAsDocumented(pattern, key[1:], segments)
	case segments && len(rest) > 0 && rest[0] == '?':
		return matchesAsDocumented(rest[1:], key, segments) || len(key) > 0 && key[0] == pattern[0] && matchesAsDocumented(rest[1:], key[1:], segments)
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
		if !utf8.ValidString(pattern+" "+key) || strings.Contains(key, "\n") || strings.Count(pattern, "*") > 5 || len(pattern)+len(key) > 60 {
			t.Skip()
		}
		for segments, parse := range map[bool]func(string) (Pattern, error){true: ParsePattern, false: ParseGlob} {
			p, err := parse(pattern)
			if segments && strayMark.MatchString(pattern) {
				continue
			}
			if want := matchesAsDocumented([]rune(pattern), []rune(key), segments); err != nil || p.Matches(key) != want {
				t.Errorf("with segments %t, %q on %q should be %t (%v)", segments, pattern, key, want, err)
			}
		}
	})
}
