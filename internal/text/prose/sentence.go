package prose

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentences yields the sentences of one line, without the space around them.
func Sentences(line string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i, r := range line {
			if !isStop(r) {
				continue
			}
			end := i + utf8.RuneLen(r)
			if r < utf8.RuneSelf && !strings.HasPrefix(line[end:], " ") {
				continue
			}
			if r == '.' && isAbbreviation(line[start:i], line[end+1:]) {
				continue
			}
			if !yield(strings.TrimSpace(line[start:end])) {
				return
			}
			start = end
		}
		if rest := strings.TrimSpace(line[start:]); rest != "" {
			yield(rest)
		}
	}
}

func isStop(r rune) bool {
	switch r {
	case '.', '!', '?', '。', '！', '？', '।', '؟', '۔':
		return true
	}
	return false
}

// isAbbreviation reports whether a full stop between two texts leaves the sentence
// open: "Dr. Lee", "e.g. this", "am 3. Mai", "approx. 40", or a list's "12.".
func isAbbreviation(before, after string) bool {
	wordStart := strings.LastIndexByte(before, ' ') + 1
	word := before[wordStart:]
	opensSentence := wordStart <= 1
	length := utf8.RuneCountInString(word)
	first, _ := utf8.DecodeRuneInString(word)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case unicode.IsDigit(first):
		return length <= 2 || opensSentence && length <= 3
	case length <= 3 && (unicode.IsUpper(first) || strings.Contains(word, ".")):
		return true
	}
	return length <= 6 && unicode.IsLetter(first) && unicode.IsDigit(next)
}

// IsQuestion reports whether a sentence ends in a question mark, apart from any brackets or emoji after it.
func IsQuestion(sentence string) bool {
	tail := sentence[len(strings.TrimRightFunc(sentence, func(r rune) bool { return !IsWordRune(r) })):]
	return strings.ContainsAny(tail, "?？؟")
}

// Splitter returns a function that cuts a sentence at each of the separators. Where several fit, the first counts.
func Splitter(separators ...string) func(sentence string) []string {
	var pairs []string
	for _, separator := range separators {
		pairs = append(pairs, separator, "\n")
	}
	toLines := strings.NewReplacer(pairs...)
	return func(sentence string) []string { return strings.Split(toLines.Replace(sentence), "\n") }
}

// OneLine puts one space in the place of each run of white space, and none at the ends.
func OneLine(text string) string {
	text = strings.TrimSpace(text)
	isOtherSpace := func(r rune) bool { return (r < ' ' || r >= utf8.RuneSelf) && unicode.IsSpace(r) }
	if !strings.Contains(text, "  ") && !strings.ContainsFunc(text, isOtherSpace) {
		return text
	}
	return strings.Join(strings.Fields(text), " ")
}
