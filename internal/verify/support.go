package verify

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

// WithoutInventions returns a summary less each sentence that names an
// identifier, path, URL or number for which source gives no ground, or that
// gives an order which nobody in source gave.
func WithoutInventions(summary, source string) string {
	e := newEvidence(source)
	return rewritten(summary, func(sentence string) string {
		if !e.supports(sentence) {
			return ""
		}
		return sentence
	})
}

// cutMarker sets a list marker apart as it is written, even in a heading or in bold: an item's number is no value.
func cutMarker(line string) (marker, text string) {
	line = strings.TrimRightFunc(line, unicode.IsSpace)
	for _, item := range []string{strings.TrimLeft(line, " \t#*"), line} {
		if marker, text := prose.CutListMarker(item); marker != "" {
			return strings.TrimSuffix(line, text), text
		}
	}
	return "", line
}

func (e *evidence) supports(sentence string) bool {
	lower := strings.ToLower(sentence)
	if message.Overrides(lower) && !strings.Contains(e.text, strings.Trim(lower, ".! ")) {
		return false
	}
	if !hasDigit(sentence) && !namesValue(sentence) || e.holds(lower) {
		return true
	}
	if hasDigit(sentence) && (e.lacksDay(sentence) || e.changesUnit(lower)) {
		return false
	}
	return e.holdsValues(sentence)
}

func namesValue(sentence string) bool {
	for t := range term.All(sentence) {
		if t.IsExact() {
			return true
		}
	}
	return false
}

// holdsValues reports whether the source has each exact value of a sentence, as it stands or in another form.
func (e *evidence) holdsValues(sentence string) bool {
	var unknown []string
	for t := range term.All(sentence) {
		if t.IsExact() && !e.holds(strings.ToLower(t.Text)) {
			unknown = append(unknown, strings.ToLower(t.Text))
		}
	}
	if len(unknown) == 0 {
		return true
	}
	for t := range term.All(e.withoutReformatted(strings.ToLower(sentence))) {
		// In lower case, getUserName no longer looks like an identifier.
		isInQuestion := t.IsExact() || slices.Contains(unknown, t.Text)
		if isInQuestion && !e.holdsParts(strings.TrimSuffix(strings.TrimSuffix(t.Text, "'s"), "’s")) {
			return false
		}
	}
	return true
}

// withoutReformatted blanks, in a sentence in lower case, the dates, times, amounts and counts that the source gives or implies.
func (e *evidence) withoutReformatted(sentence string) string {
	sentence = e.withoutKnownDays(sentence)
	sentence = blankMatches(sentence, clockTime, e.holdsTime)
	sentence = noCents().ReplaceAllString(sentence, "")
	sentence = blankMatches(sentence, approximation, e.mayHaveRounded)
	sentence = e.withoutCalculated(sentence)
	sentence = blankMatches(sentence, groupedNumber, e.holdsGroupedNumber)
	return blankMatches(sentence, countedThings, e.mayHaveCounted)
}

func blankMatches(text string, pattern lazy.Regexp, isSupported func(match []string) bool) string {
	return pattern().ReplaceAllStringFunc(text, func(found string) string {
		match := pattern().FindStringSubmatch(found)
		if match != nil && isSupported(match) {
			return " "
		}
		return found
	})
}
