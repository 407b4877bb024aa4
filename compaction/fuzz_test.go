package compaction

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"lcmd/internal/message"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
	"lcmd/internal/text/markup"
	"lcmd/internal/text/tokens"
	"lcmd/internal/verify"
	"lcmd/store"
)

func FuzzAnswers(f *testing.F) {
	for _, wrapping := range []string{
		"%s", "<think>Plan 77341.</think>%s", "```text\n%s\n```", "Okay, let me think.\nSummary:\n%s",
		"%s\nThe port is 77341 now.", "[THINK]a[/THINK]%s\x00\xff",
		"%s\n[Truncated from 9 tokens]", "<|channel|>analysis<|message|>Plan.<|channel|>final<|message|>%s",
		"{\"a\":\"%s\"}", "<reasoning>a</reasoning>\r\n%s\r\n",
		"<thi</think>nk>%s", recordStart + "\n%s\n" + recordEnd,
	} {
		f.Add(strings.Replace(wrapping, "%s", soundSummary, 1))
	}
	source := "[2026-03-02 08:00 UTC]\nuser: Move the mailer to port 8443, on SQLite.\n"
	for _, m := range sample.Conversation(1, 30, testkit.Yesterday) {
		source += m.Role + ": " + m.Text + "\n"
	}
	prompt := verify.Prompt{System: instructions[0], Source: source[:1500], Frame: []string{recordStart, recordEnd}, Ceiling: 2000}
	marker := regexp.MustCompile(`(?i)\[(LCM fallback summary|Truncated f|Capped)|</?(think|reasoning)`)
	onlyClosingLines := regexp.MustCompile(`^(?:\s*` + message.ExpandHint + `.*)*\s*$`)
	invented := regexp.MustCompile(`(?:^| )77341(?:$| )`)
	f.Fuzz(func(t *testing.T, answer string) {
		text, err := prompt.Accept(answer)
		if err != nil {
			return
		}
		stored := verify.Defuse(text)
		for fault, found := range map[string]bool{
			"is empty":                  onlyClosingLines.MatchString(text),
			"is not clean text":         !utf8.ValidString(text) || strings.Contains(text, "\x00"),
			"is too long":               tokens.Estimate(text) > prompt.Ceiling,
			"is JSON":                   strings.ContainsAny(text[:1], "[{") && gjson.Valid(text),
			"has reasoning":             markup.ReasoningTag(text) != "",
			"has an invented value":     invented.MatchString(text),
			"has a marker of damage":    marker.MatchString(stored),
			"would be repaired at once": IsDegraded(store.Summary{Content: stored, Tokens: tokens.Estimate(stored)}),
		} {
			if found {
				t.Errorf("%q is accepted as %q, which %s", answer, stored, fault)
			}
		}
	})
}
