// Package prose reads what people write: words, scripts, word lists, dates and list markers.
package prose

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	porter "github.com/blevesearch/go-porterstemmer"
)

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// IsUnspaced reports whether r belongs to a script in which a space does not end every word.
func IsUnspaced(r rune) bool {
	const firstThai = 0x0E00
	return r >= firstThai && (r == 'ー' || unicode.In(r, unspacedScripts...))
}

// HasUnspaced reports whether text has a character of such a script.
func HasUnspaced(text string) bool { return strings.ContainsFunc(text, IsUnspaced) }

// IsWordRune reports whether r is a letter, a number, or a mark on a letter.
func IsWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isAlphanumeric(byte(r))
	}
	// Later marks are those of symbols and emoji.
	const endOfAlphabets = 0x2000
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r < endOfAlphabets && unicode.IsMark(r)
}

func isAlphanumeric(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

// ContinuesWord reports whether r joins with its neighbours into one word.
func ContinuesWord(r rune) bool { return IsWordRune(r) && !IsUnspaced(r) }

// NextWord finds the first word of text at or after from. Both results are len(text) if there is none.
// The characters in joiners may stand inside a word, but not at its ends.
//
// With no joiners, words are those of FTS5's unicode61, so that a scan and an index agree. The exception
// is a script without spaces, where FTS5 takes a whole run for one word. Here each character is a word.
func NextWord(text string, from int, joiners string) (start, end int) {
	start = len(text)
	for i, r := range text[from:] {
		switch at := from + i; {
		case r < utf8.RuneSelf && isAlphanumeric(byte(r)): // most text, without a call
			start, end = min(start, at), at+1
		case r == ' ' && start < at:
			return start, end
		case r == ' ':
		case ContinuesWord(r):
			start, end = min(start, at), at+utf8.RuneLen(r)
		case start < at && !strings.ContainsRune(joiners, r):
			return start, end
		case IsWordRune(r):
			return at, at + utf8.RuneLen(r)
		}
	}
	return start, max(start, end)
}

// Words yields the start and end of each word, as NextWord finds them.
func Words(text, joiners string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start, end := NextWord(text, 0, joiners)
		for start < len(text) && yield(start, end) {
			start, end = NextWord(text, end, joiners)
		}
	}
}

// LowerWords returns the words of text in lower case. "Don't" is one word, and so is a run without spaces.
func LowerWords(text string) []string {
	text = strings.ToLower(strings.ReplaceAll(text, "’", "'"))
	const usualBytes = 5
	words := make([]string, 0, len(text)/usualBytes+1)
	runStart, runEnd := 0, -1
	for start, end := range Words(text, "'") {
		if start != runEnd {
			runStart = start
			words = append(words, "")
		}
		runEnd = end
		words[len(words)-1] = text[runStart:runEnd]
	}
	return words
}

// HasMoreWords reports whether text has more than so many words, as LowerWords counts them. It reads no further than it must.
func HasMoreWords(text string, than int) bool {
	runEnd := -1
	for start, end := range Words(text, "'’") {
		if start != runEnd {
			than--
		}
		if than < 0 {
			return true
		}
		runEnd = end
	}
	return false
}

// Stem returns what FTS5's porter tokenizer makes of a word in lower case.
func Stem(word string) string {
	const shortest, longest = 3, 64
	if len(word) < shortest || len(word) > longest || word[len(word)-1] >= utf8.RuneSelf {
		return word
	}
	return string(porter.StemWithoutLowerCasing([]rune(word)))
}
