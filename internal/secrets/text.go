package secrets

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// reach is how far along its line a secret may be from what gives it away.
const reach = 300

// skip returns the first place from at on that holds none of chars.
func skip(text string, at int, chars string) int {
	return len(text) - len(strings.TrimLeft(text[at:], chars))
}

// lineBefore returns what stands before at on its line, within reach.
func lineBefore(text string, at int) string {
	before := text[max(at-reach, 0):at]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

// lineAfter returns what follows at on its line, within reach.
func lineAfter(text string, at int) string {
	after, _, _ := strings.Cut(text[at:min(at+reach, len(text))], "\n")
	return strings.TrimRight(after, "\r")
}

// linesAfter yields the lines below the one that at is in, without the space around them.
func linesAfter(text string, at int) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		isFirst := true
		for line := range strings.Lines(text[at:]) {
			if !isFirst && !yield(trimmed(text, Span{at, at + len(line)}, " \t\r\n")) {
				return
			}
			at += len(line)
			isFirst = false
		}
	}
}

// runs yields the stretches of text[part] whose characters all belong.
func runs(text string, part Span, belongs func(rune) bool) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start := part.Start
		for i, r := range text[part.Start:part.End] {
			if belongs(r) {
				continue
			}
			at := part.Start + i
			if at > start && !yield(Span{start, at}) {
				return
			}
			_, size := utf8.DecodeRuneInString(text[at:part.End])
			start = at + size
		}
		if start < part.End {
			yield(Span{start, part.End})
		}
	}
}

// hasAt reports whether text has one of chars at at, which may lie outside it.
func hasAt(text string, at int, chars string) bool {
	return 0 <= at && at < len(text) && strings.IndexByte(chars, text[at]) >= 0
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
func isLower(r rune) bool { return 'a' <= r && r <= 'z' }
func isUpper(r rune) bool { return 'A' <= r && r <= 'Z' }

func hasDigit(text string) bool { return strings.ContainsFunc(text, isDigit) }

func isAlphanumeric(r rune) bool { return isLower(r) || isUpper(r) || isDigit(r) }

// isCased reports whether r is a letter of a script that has capitals, and so has spaces between its words.
func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) }

func consistsOf(text string, belongs func(rune) bool) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !belongs(r) })
}

func startsWithAny(text string, starts ...string) bool { return startAmong(text, starts) != "" }

// startAmong returns the first of starts with which text begins.
func startAmong(text string, starts []string) string {
	for _, start := range starts {
		if strings.HasPrefix(text, start) {
			return start
		}
	}
	return ""
}

// pieces yields the words and numbers of an identifier: db, API, Key and 2 for db_APIKey2.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			text = strings.TrimLeftFunc(text, func(r rune) bool { return !isCased(r) && !isDigit(r) })
			end := pieceEnd(text)
			if end > 0 && !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

func pieceEnd(text string) int {
	lengthOf := func(text string, belongs func(rune) bool) int {
		return len(text) - len(strings.TrimLeftFunc(text, belongs))
	}
	if digits := lengthOf(text, isDigit); digits > 0 {
		return digits
	}
	capitals := lengthOf(text, unicode.IsUpper)
	small := lengthOf(text[capitals:], unicode.IsLower)
	_, lastCapital := utf8.DecodeLastRuneInString(text[:capitals])
	if small > 0 && capitals > lastCapital {
		return capitals - lastCapital
	}
	return capitals + small
}

// wordsOf returns the pieces of text in lower case, without numbers.
func wordsOf(text string) []string {
	var words []string
	for piece := range pieces(text) {
		if !isDigit(rune(piece[0])) {
			words = append(words, strings.ToLower(piece))
		}
	}
	return words
}

// wordSet is a set of words in lower case.
type wordSet map[string]bool

func newWordSet(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (set wordSet) has(word string) bool { return set[strings.ToLower(word)] }

// isIn reports whether text has one of the words, be it as a part of an identifier.
func (set wordSet) isIn(text string) bool {
	for piece := range pieces(text) {
		if set.has(piece) {
			return true
		}
	}
	return false
}
