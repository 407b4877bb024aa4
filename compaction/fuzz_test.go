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
