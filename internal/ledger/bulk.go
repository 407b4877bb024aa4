package ledger

import (
	"iter"
	"slices"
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
	for line, inFence := range Lines(text) {
		switch {
		case prose.IsFence(line):
		case inFence || !IsProse(line) || bulk != nil && message.IsDiagnostic(line) && !isOwnWords(line):
			bulk = append(bulk, line)
		default:
			endBulk()
			kept = append(kept, line)
		}
	}
	endBulk()
	return strings.Join(kept, "\n")
}

// Lines yields each line of a text, and whether it stands between two fences. A fence that nothing closes opens nothing.
func Lines(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		fencesLeft := 0
		for line := range strings.SplitSeq(text, "\n") {
			if prose.IsFence(line) {
				fencesLeft++
			}
		}
		inFence := false
		for line := range strings.SplitSeq(text, "\n") {
			if prose.IsFence(line) {
				fencesLeft--
				inFence = !inFence && fencesLeft > 0
			}
			if !yield(line, inFence) {
				return
			}
		}
	}
}

// isOwnWords tells what the user says of an error from the error.
func isOwnWords(line string) bool {
	return prose.IsQuestion(line) || !strings.Contains(line, ":") && !isFailureLine(line)
}

// headline stands for a run of bulk. A short run, such as a few paths or settings, stands for itself.
func headline(bulk []string) string {
	const headlineTokens, shortRunBytes = 30, 200
	whole := strings.Join(bulk, "\n")
	if len(whole) <= shortRunBytes && !slices.ContainsFunc(bulk, message.IsCode) {
		return whole
	}
	line := bulk[0]
	if failure := failureIn(whole); failure != "" {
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
	for range strings.FieldsSeq(line) {
		all++
	}
	for word := range strings.FieldsSeq(line) {
		if isPlainWord(word) {
			plain++
		}
		if 2*plain >= all {
			return true
		}
	}
	return false
}

var (
	logStamp = lazy.Compile(`^\[?(?:\d{4}.\d\d.\d\d.)?\d\d:\d\d:\d\d`)
	// An assignment comes early in its line. A sentence may have one anywhere.
	assignment = lazy.Compile(`^(?:\S+ ){1,3}:?= `)
)

func isProgramLine(line string) bool {
	const longestCode = 300
	isCode := message.IsCode(line) && !prose.IsListItem(line) && !strings.HasSuffix(line, ",")
	isAssignment := strings.Contains(line, "= ") && assignment().MatchString(line) && !strings.HasSuffix(line, ".")
	return logStamp().MatchString(line) || len(line) <= longestCode && (isCode || isAssignment)
}

func isPlainWord(word string) bool {
	bare := strings.TrimFunc(word, unicode.IsPunct)
	isOutsideWords := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && !strings.ContainsRune("'’-", r)
	}
	return bare != "" && !strings.ContainsFunc(bare, isOutsideWords) || prose.HasUnspaced(word) || strings.Count(word, "`") == 2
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
