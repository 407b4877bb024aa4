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
	// isAboutName is set while the name is the subject: in "the password for the NAS is", but not in "the password policy is".
	isAboutName bool
}

// isNext reports whether w directly follows the name.
func (w word) isNext() bool { return w.previous == "" }

// isStated reports whether the sentence says that the named thing is w.
func (w word) isStated() bool { return w.isAboutName && copulas.has(w.previous) }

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
				previous = signOr(r, previous)
				at += size
				continue
			}
			v := s.valueAt(at)
			rest := strings.TrimLeft(s.text[min(v.next, end):end], " *!")
			if !yield(word{value: v, previous: previous, isLast: rest == "" || endsSentence(rest)}) {
				return
			}
			at = max(v.next, at+size)
			previous = v.text
			count++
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
