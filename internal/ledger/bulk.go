package ledger

import (
	"strings"
	"unicode"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// A message of up to this many tokens was typed by hand, or is cheap to keep whole.
const typedTokens = 160

// withoutBulk cuts the code, logs and tables from a long message. Of each run it keeps one line, an error if there is one.
func withoutBulk(text string) string {
	if len(text) <= 4*typedTokens {
		return text
	}
	var kept, bulk []string
	endBulk := func() {
		if bulk != nil {
			kept = append(kept, headline(bulk))
		}
		bulk = nil
	}
	inFence := false
	for line := range strings.SplitSeq(text, "\n") {
		switch {
		case prose.IsFence(line):
			inFence = !inFence
		case inFence || !IsProse(line) || bulk != nil && message.IsDiagnostic(line):
			bulk = append(bulk, line)
		default:
			endBulk()
			kept = append(kept, line)
		}
	}
	endBulk()
	return strings.Join(kept, "\n")
}

func headline(bulk []string) string {
	const headlineTokens = 30
	line := bulk[0]
	if failure := failureIn(strings.Join(bulk, "\n")); failure != "" {
		line = failure
	}
	line = clip(line, headlineTokens)
	if len(bulk) > 1 && !strings.HasSuffix(line, Gap) {
		line += " " + Gap
	}
	return line
}

// IsProse tells a line that someone wrote from a line of code, data or a log: at least half of its words are plain.
func IsProse(line string) bool {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "|") || isProgramLine(line) {
		return false
	}
	_, line = prose.CutListMarker(line)
	plain, all := 0, 0
	for word := range strings.FieldsSeq(line) {
		all++
		if isPlainWord(word) {
			plain++
		}
	}
	return all > 0 && 2*plain >= all
}

var logStamp = lazy.Compile(`^\[?(?:\d{4}.\d\d.\d\d.)?\d\d:\d\d:\d\d`)

func isProgramLine(line string) bool {
	isStamped := logStamp().MatchString(line)
	isCode := message.IsCode(line) && !prose.IsListItem(line) && !strings.HasSuffix(line, ",")
	return isStamped || isCode || strings.Contains(line, " := ") || strings.Contains(line, " = ")
}

func isPlainWord(word string) bool {
	if prose.HasUnspaced(word) || strings.Count(word, "`") == 2 {
		return true
	}
	word = strings.TrimFunc(word, unicode.IsPunct)
	isInWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) || strings.ContainsRune("'’-", r) }
	return word != "" && strings.TrimFunc(word, isInWord) == ""
}

// ends shortens a line to its start and its end.
func ends(line string, limit int) string {
	head, rest := tokens.Cut(line, limit*2/3)
	if tokens.Estimate(rest) <= limit/2 {
		return line
	}
	_, tail := tokens.Cut(rest, tokens.Estimate(rest)-limit/3)
	return strings.TrimSpace(head) + " " + Gap + " " + strings.TrimSpace(tail)
}
