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
	var kept []string
	for line := range strings.SplitSeq(summary, "\n") {
		marker, text := cutMarker(line)
		sentences := slices.Collect(prose.Sentences(text))
		supported := slices.DeleteFunc(slices.Clone(sentences), func(sentence string) bool { return !e.supports(sentence) })
		if len(supported) == len(sentences) {
			kept = append(kept, line)
		} else if len(supported) > 0 {
			kept = append(kept, marker+strings.Join(supported, " "))
		}
	}
	return strings.TrimSpace(strings.Join(kept, "\n"))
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
	hasDigit := strings.ContainsAny(sentence, "0123456789")
	if !hasDigit && !namesValue(sentence) || e.holds(lower) {
		return true
	}
	if hasDigit && (e.lacksDay(sentence) || e.changesUnit(lower)) {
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

var (
	// 30s, 5gb, 3-day, 2nd, v2
	numberWithUnit = lazy.Compile(`^v?(\d+(?:\.\d+)*)(?:-?\pL{1,8}|%)?$`)
	// 10-20, 80/443, host:8080, key=value, read/write
	joinedPair   = lazy.Compile(`^(?:(\d[\d.]*)-(\d[\d.]*\pL*)|([^/:=]+)[/:=]([^/:=]+))$`)
	hostAndPort  = lazy.Compile(`^([a-z-]+):\d{2,5}$`)
	phoneNumber  = lazy.Compile(`^\d[\d-]{7,}$`)
	abbreviation = lazy.Compile(`^(?:\pL{1,2}\.)+\pL{1,2}$`)
)

// holdsParts reports whether the source has a value, or what it is put together from.
func (e *evidence) holdsParts(value string) bool {
	if e.holds(value) || abbreviation().MatchString(value) || e.holds(strings.TrimSuffix(value, "s")) {
		return true
	}
	if m := numberWithUnit().FindStringSubmatch(value); m != nil {
		return e.holds(m[1]) || e.numbers()[m[1]]
	}
	if phoneNumber().MatchString(value) && strings.Contains(e.withoutPhoneMarks(), phoneMarks.Replace(value)) {
		return true
	}
	return !e.lacksHost(value) && e.holdsPair(value)
}

func (e *evidence) lacksHost(value string) bool {
	m := hostAndPort().FindStringSubmatch(value)
	return m != nil && m[1] != "port" && !e.holds(m[1])
}

// holdsPair reports whether value joins two parts, each a plain word or in the source. A file's name is never such a pair.
func (e *evidence) holdsPair(value string) bool {
	m := joinedPair().FindStringSubmatch(value)
	if m == nil {
		return false
	}
	first, second := m[1]+m[3], m[2]+m[4]
	isFileName := strings.Contains(value, "/") && strings.ContainsAny(second, "._")
	isGrounded := func(part string) bool { return isPlainWord(part) || e.holdsParts(part) }
	return !isFileName && isGrounded(first) && isGrounded(second)
}

func isPlainWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
}

// withoutReformatted blanks, in a sentence in lower case, the dates, times, amounts and counts that the source gives in another form.
func (e *evidence) withoutReformatted(sentence string) string {
	sentence = e.withoutKnownDays(sentence)
	sentence = blankMatches(sentence, clockTime, e.holdsTime)
	sentence = noCents().ReplaceAllString(sentence, "")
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
