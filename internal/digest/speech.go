package digest

import (
	"fmt"
	"slices"
	"strings"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// HasSpeech reports whether a digest holds anything but calls, their outputs and the system's instructions.
func HasSpeech(digest []message.Passage) bool {
	spoken := []message.Kind{message.User, message.Assistant, message.Host, message.Summary}
	return slices.ContainsFunc(digest, func(p message.Passage) bool { return slices.Contains(spoken, p.Kind) || p.IsHostSummary() })
}

var announcement = lazy.Compile(`(?i)^(?:(?:now|first|next|so|but|then),? )?(?:let me|let['’]s|i['’]ll|i need to) `)

// withoutAnnouncement drops the "Let me look at the tests" that comes before a call.
// Before an edit it stays, as it says what the edit is for.
func withoutAnnouncement(text string, next *ledger.Call) string {
	if next == nil || next.Use == ledger.Edits {
		return text
	}
	last := ""
	for sentence := range prose.Sentences(text[strings.LastIndexByte(text, '\n')+1:]) {
		last = sentence
	}
	if !announcement().MatchString(last) {
		return text
	}
	return strings.TrimSpace(strings.TrimSuffix(text, last))
}

// withShortCode keeps the start of each block of code, and drops the lines that only lay out a text.
func withShortCode(text string) string {
	const shownLines = 4
	var kept []string
	inFence, codeLines := false, 0
	for line := range strings.SplitSeq(text, "\n") {
		switch {
		case prose.IsFence(line):
			if codeLines > shownLines {
				kept = append(kept, fmt.Sprintf("[%d more lines]", codeLines-shownLines))
			}
			inFence, codeLines = !inFence, 0
		case !strings.ContainsFunc(line, prose.IsWordRune) && strings.Contains(text, "\n"):
		case inFence:
			codeLines++
			if codeLines <= shownLines {
				kept = append(kept, strings.TrimSpace(line))
			}
		default:
			kept = append(kept, strings.ReplaceAll(line, "**", ""))
		}
	}
	if inFence {
		return text // what follows a stray fence is no code
	}
	return strings.Join(kept, "\n")
}
