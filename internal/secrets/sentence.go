package secrets

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// After one of these a sentence gives its value. The plain ones mean no more than "is".
	plainCopulas = newWordSet("is was now : = ： lautet")
	copulas      = newWordSet(`is was now are be to still remains s : = ： - — – → -> =>
		ist lautet war est es é è era är er to je là adalah это είναι`)
	// After one of these comes what the secret is for, or where it is.
	prepositions = newWordSet(`for of on at in from with by via into and or the a an
		für von auf pour sur dans de del du para en для от на в`)
	// No passphrase has these, and nearly every sentence does.
	functionWords = newWordSet(`the a an is are was be to of in on at for from with by as and or not no it this that you we must should
		will can if please enter der die das nicht und le la les un une el los de en não не`)
	// These say something about a password, or are its type.
	remarks = newWordSet(`required optional wrong incorrect correct invalid valid missing empty blank weak strong secure insecure safe long
		short unknown hidden kept set unset reset same different new old fine okay good bad ready done gone lost sent known right simple
		easy hard mandatory necessary important sensitive private public random temporary unique plain plaintext elsewhere above below
		there here ask see use none null nil undefined true false yes string text bytes boolean bool number integer varchar char any
		object secretstr write-only read-only case-sensitive auto-generated default unavailable available visible present absent
		forgotten broken stolen written shown given chosen taken complex enough what where this that mine yours also always never`)
)

// isRemark reports whether a plain word tells of a password, and so is none.
func isRemark(word string) bool {
	isInflected := slices.ContainsFunc([]string{"ed", "ing", "ly", "able"}, func(end string) bool { return strings.HasSuffix(word, end) })
	return remarks.has(word) || functionWords.has(word) || isInflected && len(word) > 5
}

// readsAsSentence tells a message or a label from a passphrase.
func readsAsSentence(text string) bool {
	words := strings.Fields(text)
	if len(words) == 0 || hasAt(text, len(text)-1, ".?:") {
		return true
	}
	const fewestInPassphrase = 4
	if remarks.has(words[0]) && len(words) < fewestInPassphrase && words[0] != "correct" {
		return true
	}
	return slices.ContainsFunc(words, func(word string) bool { return functionWords.has(word) || nameWords.has(word) })
}

// isProse reports whether text goes on with two plain words.
func isProse(text string) bool {
	words := strings.Fields(text)
	return len(words) > 1 && consistsOf(words[0], isLower) && (functionWords[words[1]] || words[0] == "flag" || words[0] == "option")
}

// word is a value in a sentence.
type word struct {
	value
	// previous is the word or the sign before it.
	previous string
	isLast   bool
}

// sentence yields the words from at to the end of their sentence.
func (s *scanner) sentence(at int) iter.Seq[word] {
	const mostWords = 14
	end := at + len(lineAfter(s.text, at))
	return func(yield func(word) bool) {
		previous := ""
		for count := 0; at < end && count < mostWords; {
			r, size := utf8.DecodeRuneInString(s.text[at:])
			if endsSentence(s.text[at:end]) {
				return
			}
			if !s.startsValue(at, r) {
				at, previous = at+size, signOr(r, previous)
				continue
			}
			v := s.valueAt(at)
			rest := strings.TrimLeft(s.text[min(v.next, end):end], " *!")
			if !yield(word{v, previous, rest == "" || endsSentence(rest)}) {
				return
			}
			at, previous, count = max(v.next, at+size), v.text, count+1
		}
	}
}

func endsSentence(rest string) bool {
	return rest == "." || startsWithAny(rest, ". ", "。", "; ", `",`, `"}`)
}

func (s *scanner) startsValue(at int, r rune) bool {
	if _, isQuote := closingQuotes[r]; isQuote {
		// A quote that touches the word before it closes something, or is an apostrophe.
		return r >= utf8.RuneSelf || at == 0 || !isAlphanumeric(rune(s.text[at-1]))
	}
	isFlag := r == '-' && at+1 < len(s.text) && isLower(rune(s.text[at+1]))
	return isFlag || isCased(r) || isDigit(r) || strings.ContainsRune("$#@!%~/<[{", r)
}

// signOr returns what stands before the next word once r is passed. Any text in a script without spaces counts as "is".
func signOr(r rune, previous string) string {
	switch {
	case strings.ContainsRune(":=：-—–→", r):
		return string(r)
	case unicode.IsLetter(r):
		return "→"
	}
	return previous
}

// readSentence looks for n's value among the words around it.
func (s *scanner) readSentence(n name) {
	isAboutIt, isFirst := true, true
	hasValue := false
	for w := range s.sentence(n.End) {
		// A second value, such as the new password after the old one, must look the part.
		mayFit := !labels.isIn(w.previous) && (!hasValue || (w.mayBePassword() || w.isOpaque()) && copulas.has(w.previous))
		if mayFit && s.fitsSentence(n, w, isAboutIt) && !s.isInCode(n, w.value) {
			s.add(w.Span)
			hasValue = true
		}
		// In "the password for the NAS is" the subject stays, and in "the password policy is" it changes.
		if isFirst {
			isAside := strings.HasPrefix(s.text[n.End:], " (")
			isAboutIt = isAside || prepositions.has(w.text) || copulas.has(w.text) || verbsOfChange.has(w.text)
		}
		isFirst = false
	}
	if n.kind == passwordName || n.kind == tokenName {
		s.readValueBefore(n)
	}
}

var verbsOfChange = newWordSet("changed set reset has will code number")

func (s *scanner) fitsSentence(n name, w word, isAboutIt bool) bool {
	isNext := w.previous == ""
	isStated := isAboutIt && copulas.has(w.previous)
	if !isStated && w.isIdentifier() {
		return false
	}
	switch n.kind {
	case pinName:
		return (isStated || isNext) && s.isPIN(n, w.value)
	case passwordName:
		return s.isPasswordInSentence(n, w, isAboutIt)
	case tokenName:
		if (isStated || isNext) && !isPrefixedID(w.text) && w.isMachineMade() && (isStrong(w.text) || isScrambled(w.text)) {
			return true
		}
	}
	if !w.isOpaque() || isNamedHash(w.text) {
		return false
	}
	// A hash may stand near any word.
	return isStated || isNext && n.kind != loginName || w.shape() == random && !strings.ContainsAny(w.text, "(:")
}

func (s *scanner) isPasswordInSentence(n name, w word, isAboutIt bool) bool {
	const shortest = 6
	shape := w.shape()
	isVerb := n.isAmbiguous && strings.HasSuffix(strings.ToLower(s.at(n.Span)), "pass")
	isNext := w.previous == ""
	isStated := isAboutIt && copulas.has(w.previous)
	switch {
	case w.text == "":
		return false
	case isVerb && (!isNext && !isStated || isNext && isLower(rune(w.text[0])) && countWords(w.text) > 0):
		return false
	case n.isAmbiguous && !isNext && !isStated:
		return w.mayBePassword()
	case w.mayBePassword():
		return isAboutIt || !prepositions.has(w.previous)
	case shape == harmless, len(w.text) < shortest:
		return false
	case shape == mixed && !strings.Contains(w.text, " "):
		hasDigit := strings.ContainsFunc(w.text, isDigit)
		return isStated && !n.isAmbiguous || hasDigit && (isNext || isAboutIt && w.isLast && !prepositions.has(w.previous))
	case shape == hexadecimal, shape == number:
		return isStated || isNext && w.isLast
	case !isStated || n.isAmbiguous || isRemark(w.text) || isNamedSecret(w.text):
		return false
	case w.isQuoted:
		return !readsAsSentence(w.text)
	case shape == severalWords && (strings.ContainsFunc(w.text, isDigit) || strings.Count(w.text, "-") > 1):
		return w.previous != "to" || !consistsOf(w.text, func(r rune) bool { return !unicode.IsUpper(r) })
	}
	if !plainCopulas.has(w.previous) || s.hasSecondClause(n, w) {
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
	before := lineBefore(s.text, n.Start)
	verb := max(strings.LastIndex(before, " is "), strings.LastIndex(before, " as "), strings.LastIndex(before, " for "))
	if verb < 0 || len(strings.Fields(before[verb:])) > 1+mostWordsBetween {
		return
	}
	start := n.Start - len(before) + strings.LastIndexByte(before[:verb], ' ') + 1
	v := s.valueAt(start)
	isStated := !strings.HasPrefix(before[verb:], " for ")
	isPassword := n.kind == passwordName && !n.isAmbiguous && v.shape() == mixed && v.isMachineMade()
	// In "x is the password policy" the name only qualifies another noun.
	next, _, _ := strings.Cut(strings.TrimLeft(lineAfter(s.text, n.End), " "), " ")
	endsPhrase := !consistsOf(strings.TrimRight(next, "."), isLower) || prepositions.has(next) || functionWords[next] || copulas[next]
	fits := v.mayBePassword() && !v.isIdentifier() || isStated && (isPassword || v.isOpaque())
	if fits && endsPhrase && !s.isInCode(n, v) {
		s.add(v.Span)
	}
}
