package secrets

import (
	"maps"
	"slices"
	"strings"

	"lcmd/internal/text/literals"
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

// isVerbPin recognizes "pin the version" and "we pin 2024".
func (s *scanner) isVerbPin(n name) bool {
	written := s.at(n.Span)
	if written != "pin" && written != "Pin" {
		return false
	}
	next, _, _ := strings.Cut(strings.TrimPrefix(lineAfter(s.text, n.End), " "), " ")
	return determiners[next] || next == "it" || beforeVerbs[lastWord(lineBefore(s.text, n.Start))]
}

var beforeVerbs = newWordSet("i we you they please should")

var (
	locks = newWordSet("door gate garage alarm padlock lockbox locker entrance haustür tür porte portail puerta alarma")
	// These are locks only as nouns, which the "the" of "the code for the safe" shows.
	lockNouns = newWordSet("safe lock building")
	lockHints = literals.New(slices.Collect(maps.Keys(locks)), slices.Collect(maps.Keys(lockNouns)))
	// Programs, shops and the post have codes for things too.
	otherCodes = newWordSet("error exit status fault source product part zip postal area tax cost")
)

// codeOfLock returns the name of a PIN if the word "code" is that of a lock: "the door's code", "the code for the front door".
func codeOfLock(text string, code Span) name {
	const near = 40
	before := text[max(code.Start-near, 0):code.Start]
	after := text[code.End:min(code.End+near, len(text))]
	if lockHints.In(before)|lockHints.In(after) == 0 {
		return name{}
	}
	before = before[strings.LastIndexAny(before, ".,\n")+1:]
	if otherCodes[lastWord(before)] {
		return name{}
	}
	if locks.isIn(before) {
		return name{Span: code, kind: pinName}
	}
	clause := Span{code.End, code.End + strings.IndexAny(after+".", ".,:=\n")}
	for word := range runs(text, clause, isCased) {
		written := text[word.Start:word.End]
		if locks.has(written) || lockNouns.has(written) && strings.Contains(text[code.End:word.Start], " the ") {
			return name{Span: Span{code.Start, word.End}, kind: pinName}
		}
	}
	return name{}
}
