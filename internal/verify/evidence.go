package verify

import (
	"iter"
	"strings"
	"sync"
	"unicode"
)

// evidence is a source in lower case, with indexes that are built when first needed.
type evidence struct {
	text string
	// uses counts each byte of text.
	uses [256]int

	// numbers and days are those that the source gives in any form.
	numbers           func() map[string]bool
	days              func() map[monthDay]bool
	units             func() map[measure][]string
	amounts           func() []float64
	withoutPhoneMarks func() string

	// earlier, if set, is what came before the source.
	earlier func() *evidence
}

var phoneMarks = strings.NewReplacer(" ", "", "-", "", "(", "", ")", "", ".", "")

func newEvidence(source string) *evidence {
	e := &evidence{text: strings.ToLower(source)}
	for _, b := range []byte(e.text) {
		e.uses[b]++
	}
	e.numbers = sync.OnceValue(e.findNumbers)
	e.days = sync.OnceValue(e.findDays)
	e.units = sync.OnceValue(func() map[measure][]string { return unitsIn(e.text) })
	e.amounts = sync.OnceValue(func() []float64 { return amountsIn(e.text) })
	e.withoutPhoneMarks = sync.OnceValue(func() string { return phoneMarks.Replace(e.text) })
	return e
}

// holds reports whether the source has text, not as a part of a longer word or number.
func (e *evidence) holds(text string) bool {
	for range e.places(text) {
		return true
	}
	return false
}

// places yields where text stands alone in the source.
func (e *evidence) places(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := e.find(text, 0); at != none; at = e.find(text, at+1) {
			if standsAlone(e.text[:at], text, e.text[at+len(text):]) && !yield(at) {
				return
			}
		}
	}
}

// startsWord reports whether a word of the source starts with text.
func (e *evidence) startsWord(text string) bool {
	at := e.find(text, 0)
	for at != none && runsOn(e.text[:at], text) {
		at = e.find(text, at+1)
	}
	return at != none
}

// find returns the first place of text from start on, or none. It looks for the text from its rarest byte on:
// most searches fail, and strings.Index stops at each use of the first byte.
func (e *evidence) find(text string, start int) int {
	rarest := 0
	for i := range len(text) {
		if e.uses[text[i]] < e.uses[text[rarest]] {
			rarest = i
		}
	}
	for ; text != "" && start+len(text) <= len(e.text); start++ {
		skipped := strings.Index(e.text[start+rarest:], text[rarest:])
		if skipped < 0 {
			break
		}
		start += skipped
		if strings.HasPrefix(e.text[start:], text) {
			return start
		}
	}
	return none
}

// heldEarlier is not asked about numbers: a long conversation has them all.
func (e *evidence) heldEarlier(name string) bool {
	return e.earlier != nil && strings.ContainsFunc(name, unicode.IsLetter) && e.earlier().holds(strings.ToLower(name))
}

// standsAlone reports whether text is more than a piece of what is around it, as 14.1 is of 2.14.1.
func standsAlone(before, text, after string) bool {
	earlierPart, followsDot := strings.CutSuffix(before, ".")
	endsVersion := followsDot && isDigit(text[0]) && runsOn(earlierPart, text) && strings.Contains(text, ".")
	return !endsVersion && !runsOn(before, text) && !runsOn(text, after)
}

// runsOn reports whether two texts meet inside a number or a word.
func runsOn(left, right string) bool {
	if left == "" || right == "" {
		return false
	}
	last, first := left[len(left)-1], right[0]
	return isDigit(last) && isDigit(first) || isLetter(last) && isLetter(first)
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return 'a' <= b && b <= 'z' }
