package secrets

import (
	"strings"
	"unicode"
)

var (
	verbsOfChange = newWordSet("changed set reset has will code number")
	// A verb of keeping or a copula, and then one of places, start to say where a secret is.
	verbsOfKeeping = newWordSet("stored kept saved lives written filed steht liegt está")
	places         = newWordSet("in on at under inside see im auf unter dans sous en в")
	// After one of these, the sentence may give the secret after all.
	turns = newWordSet("but and or use try fact moment present least")
	// What directly follows one of these is where the secret is kept, or whose it is.
	beforeNames = newWordSet("for in at by under folder item entry")
)

// readSentence looks for n's value among the words around it.
func (s *scanner) readSentence(n name) {
	isAboutName, isFirst := true, true
	var hasValue, isInPlace bool
	for w := range s.sentence(n.End) {
		w.isAboutName = isAboutName
		isInPlace = startsPlace(w) || isInPlace && !s.followsPlace(w)
		if !isInPlace && s.fitsSentence(n, w) && mayBeValue(w, hasValue) && !s.isInCode(n, w.value) {
			s.add(w.Span)
			hasValue = true
		}
		if isFirst {
			isAboutName = s.keepsSubject(n, w)
			isFirst = false
		}
	}
	s.readValueBefore(n)
}

// keepsSubject reports whether the first word after n leaves n the subject of its sentence.
func (s *scanner) keepsSubject(n name, first word) bool {
	isAside := strings.HasPrefix(s.text[n.End:], " (")
	return isAside || prepositions.has(first.text) || copulas.has(first.text) || verbsOfChange.has(first.text)
}

// startsPlace recognizes the "in" of "the password is in the vault under Shop2024".
func startsPlace(w word) bool {
	return places.has(w.text) && (copulas.has(w.previous) || verbsOfKeeping.has(w.previous))
}

// followsPlace reports whether w is past the clause that says where a secret is.
func (s *scanner) followsPlace(w word) bool {
	startsClause := strings.HasSuffix(s.text[:w.Start], ", ")
	isPossessed := w.previous == "s"
	return startsClause || turns.has(w.previous) || copulas.has(w.previous) && !isPossessed
}

// mayBeValue passes over what is labelled as something else. A second value, such as the new password after the old, must look the part.
func mayBeValue(w word, isSecond bool) bool {
	isName := beforeNames.has(w.previous) && consistsOf(w.text, isInToken) && w.shape() != random
	if isName || labels.isIn(w.previous) || !w.isStated() && w.isIdentifier() {
		return false
	}
	return !isSecond || copulas.has(w.previous) && (w.mayBePassword() || w.isOpaque())
}

func (s *scanner) fitsSentence(n name, w word) bool {
	isTied := w.isStated() || w.isNext()
	switch {
	case n.kind == pinName:
		return isTied && s.isPIN(n, w.value)
	case n.kind == passwordName:
		return s.isPasswordInSentence(n, w)
	case n.kind == tokenName && isTied && w.mayBeToken() && !isPrefixedID(w.text):
		return true
	}
	return isKeyInSentence(n, w)
}

func isKeyInSentence(n name, w word) bool {
	if !w.isOpaque() || isNamedHash(w.text) {
		return false
	}
	// A hash may stand near any word.
	return w.isStated() || w.isNext() && n.kind != loginName || w.shape() == random && !strings.ContainsAny(w.text, "(:")
}

func (s *scanner) isPasswordInSentence(n name, w word) bool {
	const shortest = 6
	shape := w.shape()
	switch {
	case w.text == "", s.isVerbPass(n, w):
		return false
	case n.isAmbiguous && !w.isNext() && !w.isStated():
		return w.mayBePassword()
	case w.mayBePassword():
		return w.isAboutName || !prepositions.has(w.previous)
	case shape == harmless, len(w.text) < shortest:
		return false
	case shape == mixed && !strings.Contains(w.text, " "):
		return isWeakPassword(n, w)
	case shape == hexadecimal, shape == number:
		return w.isStated() || w.isNext() && w.isLast
	}
	return s.isPasswordOfWords(n, w)
}

// isVerbPass reports whether n is the verb in "pass config2 to it".
func (s *scanner) isVerbPass(n name, w word) bool {
	if !n.isAmbiguous || !strings.HasSuffix(strings.ToLower(s.at(n.Span)), "pass") {
		return false
	}
	if w.isNext() {
		return isLower(rune(w.text[0])) && countWords(w.text) > 0
	}
	return !w.isStated()
}

// isWeakPassword judges a word such as "hunter2", which might as well be a host or a user.
func isWeakPassword(n name, w word) bool {
	if w.isStated() && !n.isAmbiguous {
		return true
	}
	concludes := w.isAboutName && w.isLast && !prepositions.has(w.previous)
	return hasDigit(w.text) && (w.isNext() || concludes)
}

// isPasswordOfWords judges plain words, which are a password only if the sentence says so outright.
func (s *scanner) isPasswordOfWords(n name, w word) bool {
	switch {
	case !w.isStated(), n.isAmbiguous, isRemark(w.text), isNamedSecret(w.text):
		return false
	case w.isQuoted:
		return !readsAsSentence(w.text)
	case w.shape() == severalWords && (hasDigit(w.text) || strings.Count(w.text, "-") > 1):
		return w.previous != "to" || strings.ContainsFunc(w.text, unicode.IsUpper)
	case !plainCopulas.has(w.previous), s.hasSecondClause(n, w):
		return false
	}
	return w.isLast || s.readPassphrase(w.value)
}

// hasSecondClause reports whether more than "for the NAS is" stands between a name and a plain word.
func (s *scanner) hasSecondClause(n name, w word) bool {
	const mostWords = 5
	between := s.text[n.End:w.Start]
	return len(strings.Fields(between)) > mostWords || strings.ContainsAny(between, ",\"'`{") || strings.TrimSpace(between) == "="
}

// readValueBefore takes the value in "x is the password" and "use x as my token".
func (s *scanner) readValueBefore(n name) {
	const mostWordsBetween = 3
	if n.kind != passwordName && n.kind != tokenName && n.kind != pinName {
		return
	}
	before := lineBefore(s.text, n.Start)
	verb := max(strings.LastIndex(before, " is "), strings.LastIndex(before, " as "), strings.LastIndex(before, " for "))
	if verb < 0 || len(strings.Fields(before[verb:])) > 1+mostWordsBetween {
		return
	}
	v := s.valueAt(n.Start - len(before) + strings.LastIndexByte(before[:verb], ' ') + 1)
	isStated := !strings.HasPrefix(before[verb:], " for ")
	if s.fitsBefore(n, v, isStated) && !s.qualifiesNoun(n) && !s.isInCode(n, v) {
		s.add(v.Span)
	}
}

func (s *scanner) fitsBefore(n name, v value, isStated bool) bool {
	switch {
	case n.kind == pinName:
		return isStated && s.isPIN(n, v)
	case v.mayBePassword() && !v.isIdentifier():
		return true
	}
	isPassword := n.kind == passwordName && !n.isAmbiguous && v.shape() == mixed && v.isMachineMade()
	return isStated && (isPassword || v.isOpaque())
}

// qualifiesNoun recognizes the name in "the password policy".
func (s *scanner) qualifiesNoun(n name) bool {
	next, _, _ := strings.Cut(strings.TrimLeft(lineAfter(s.text, n.End), " "), " ")
	return consistsOf(strings.TrimRight(next, "."), isLower) && !prepositions.has(next) && !functionWords[next] && !copulas[next]
}
