package secrets

import (
	"strings"

	"lcmd/internal/text/lazy"
)

func (s *scanner) isPIN(n name, v value) bool {
	fewest, most := 4, 8
	if strings.HasPrefix(strings.ToLower(s.at(n.Span)), "cv") {
		fewest = 3
	}
	digits := strings.ReplaceAll(strings.TrimRight(v.text, "#*!"), "-", "")
	return consistsOf(digits, isDigit) && !isTerm(v.text) && fewest <= len(digits) && len(digits) <= most
}

// readAttachedPIN takes the number in "PIN4821".
func (s *scanner) readAttachedPIN(n name) {
	digits := s.valueAt(n.Start + len(strings.TrimRightFunc(s.at(n.Span), isDigit)))
	if digits.Start < n.End && !n.isCompound && s.isPIN(n, digits) {
		s.add(digits.Span)
	}
}

// isVerbPin recognizes "pin the version".
func (s *scanner) isVerbPin(n name) bool {
	written := s.at(n.Span)
	if written != "pin" && written != "Pin" {
		return false
	}
	next, _, _ := strings.Cut(strings.TrimPrefix(lineAfter(s.text, n.End), " "), " ")
	return determiners[next] || next == "it"
}

var lock = lazy.Compile(`^(?i) (?:\S+ ){0,4}?(?:\w*(?:door|tür)|gate|garage|safe|alarm|(?:pad)?lock|(?:lock|key) ?box|locker|keypad|` +
	`building|entrance|porte|portail|puerta|alarma)\b`)

// Programs, shops and the post have codes for things too.
var otherCodes = newWordSet("error exit status fault source product part zip postal area tax cost")

// withLock makes the name of a PIN of "code for" and the lock that follows it, as in "the code for the front door".
func withLock(text string, n name) name {
	opened := lock().FindString(lineAfter(text, n.End))
	if opened == "" || otherCodes[lastWord(lineBefore(text, n.Start))] {
		return name{}
	}
	return name{Span: Span{n.Start, n.End + len(opened)}, kind: pinName}
}
