// Package term tells the plain words of a sentence from its names and exact values.
package term

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/prose"
)

// Class orders terms by how hard they are to guess once they are lost.
type Class uint8

// The classes, from the easiest to guess.
const (
	ShortWord Class = iota
	Word
	Name        // capitalized inside a sentence, or hyphenated
	ShortNumber // up to three digits, a duration or a timestamp
	Identifier  // a path, URL, address or name from code
	Value       // anything else with a digit: a port, version, id, amount or date
)

// Term is a word, a value, or two characters of a script without spaces.
type Term struct {
	Text  string
	Class Class
}

// IsExact reports whether t is a number or an identifier, which other words cannot stand for.
func (t Term) IsExact() bool { return t.Class >= ShortNumber }

// connectors hold the parts of a path, an address or an amount together.
const connectors = `-_./:@#=+%~\$€£¥?&'’`

// All yields the terms of a sentence.
func All(sentence string) iter.Seq[Term] {
	return func(yield func(Term) bool) {
		// The last character of a script without spaces.
		lastStart, lastEnd := -1, -1
		isLogLine := false
		for start, end := range prose.Words(sentence, connectors) {
			text := sentence[start:end]
			first, _ := utf8.DecodeRuneInString(text)
			if prose.IsUnspaced(first) {
				if start == lastEnd && !yield(Term{sentence[lastStart:end], Word}) {
					return
				}
				lastStart, lastEnd = start, end
				continue
			}
			class := classOf(text, opensClause(sentence[:start], sentence[end:]))
			if isLogLine && isShortField(text) {
				class = ShortNumber
			}
			if !yield(Term{text, class}) {
				return
			}
			isLogLine = isLogLine || isTimestamp(text)
		}
	}
}

// isShortField recognizes a name with a short number, such as retries=3. After a timestamp that is a reading, and no setting.
func isShortField(text string) bool {
	_, value, isField := strings.Cut(text, "=")
	return isField && classOf(value, false) == ShortNumber
}

// opensClause reports whether a word between two texts would have a capital even if it were no name:
// it starts the sentence, or a clause after a label. A word that is all that follows a label is its value.
func opensClause(before, after string) bool {
	label, isLabelled := strings.CutSuffix(before, ": ")
	return before == "" || isLabelled && !strings.Contains(label, " ") && after != "" && after != "."
}

// spelling is what a term is made of.
type spelling struct {
	letters, digits, capitals              int
	hasHyphen, hasApostrophe, hasConnector bool
	startsWithCapital                      bool
}

func spellingOf(text string) spelling {
	var s spelling
	for i, r := range text {
		switch {
		case unicode.IsLower(r):
			s.letters++
		case unicode.IsDigit(r):
			s.digits++
		case r == '-':
			s.hasHyphen = true
		case r == '\'' || r == '’':
			s.hasApostrophe = true
		case !prose.IsWordRune(r):
			s.hasConnector = true
		case unicode.IsUpper(r):
			s.letters++
			s.capitals++
			s.startsWithCapital = s.startsWithCapital || i == 0
		default:
			s.letters++
		}
	}
	return s
}

const longestShortTerm = 3

func (s spelling) isShortNumber() bool {
	return s.digits+s.letters <= longestShortTerm && !s.hasConnector
}

func (s spelling) isIdentifier() bool {
	hasInnerCapital := s.capitals > 1 || s.capitals == 1 && !s.startsWithCapital
	isCamelCase := hasInnerCapital && s.capitals < s.letters
	return isCamelCase || s.hasConnector && s.letters > longestShortTerm
}

func (s spelling) isCapitalizedWord() bool {
	return s.capitals > 0 && s.letters > 2 && !s.hasApostrophe
}

func classOf(text string, opensClause bool) Class {
	s := spellingOf(text)
	switch {
	case s.digits > 0 && (s.isShortNumber() || isTimestamp(text) || isDuration(text)):
		return ShortNumber
	case s.digits > 0:
		return Value
	case s.isIdentifier():
		return Identifier
	case s.hasHyphen, s.isCapitalizedWord() && !opensClause:
		return Name
	case s.letters > longestShortTerm:
		return Word
	}
	return ShortWord
}

// isTimestamp recognizes the shape of 2026-03-02T08:18:10Z. Programs print these, and durations, by the thousand.
func isTimestamp(text string) bool { return len(text) > 16 && text[10] == 'T' && text[13] == ':' }

// isDuration recognizes 0.91s and dur=895ms.
func isDuration(text string) bool {
	number, hasUnit := strings.CutSuffix(text, "s")
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(number, "m"))
	return hasUnit && unicode.IsDigit(last)
}
