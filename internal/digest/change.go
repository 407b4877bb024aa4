package digest

import (
	"strings"

	"lcmd/internal/text/prose"
)

// changeOf shows the first place at which two texts differ.
func changeOf(before, after string) string {
	removed, added := firstLineNotIn(before, after), firstLineNotIn(after, before)
	switch {
	case removed == "" && added == "":
		return ""
	case added == "":
		return "removed `" + clip(removed, changeTokens) + "`"
	}
	shared := sharedStart(removed, added)
	if shared == 0 {
		return "now has `" + clip(added, changeTokens) + "`"
	}
	// Of a long line, the part that differs must show.
	const context = 24
	from := 0
	if shared > context {
		from = shared - context + strings.IndexByte(added[shared-context:], ' ') + 1
	}
	return "`" + clip(removed[from:], changeTokens) + "` became `" + clip(added[from:], changeTokens) + "`"
}

// firstLineNotIn returns the first line of text that has words and that other lacks.
func firstLineNotIn(text, other string) string {
	known := map[string]bool{}
	for line := range strings.Lines(other) {
		known[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if !known[line] && strings.ContainsFunc(line, prose.IsWordRune) {
			return line
		}
	}
	return ""
}

// sharedStart is the length of the whole words with which two lines both start.
func sharedStart(a, b string) (length int) {
	aWords, bWords := strings.SplitAfter(a, " "), strings.SplitAfter(b, " ")
	for i, word := range aWords[:min(len(aWords), len(bWords))] {
		if word != bWords[i] {
			break
		}
		length += len(word)
	}
	return length
}
