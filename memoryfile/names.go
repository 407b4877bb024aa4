package memoryfile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

var monthName = lazy.Compile(`(?i)^(?:` + prose.MonthPattern + `)$`)

func isCapitalized(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

func isIdentifier(word string) bool {
	return strings.ContainsAny(word, "`.@0123456789") && identifier().MatchString(word)
}

// isRole reports whether text holds a word such as "sister", "client" or "staging", of which an owner may have several.
func isRole(text string) bool { return roles.In(text) || subjectKeys.In(text) }

func isNamesPossessive(word string) bool {
	owner, isPossessive := strings.CutSuffix(word, "'s")
	return isPossessive && isCapitalized(owner) && !isRole(owner) && !attributes.Is(owner) && !backReferences.Is(word) && !weekdays.Is(owner)
}

// isNameAt reports whether the word at index i is a name, as far as its spelling and its place show.
func isNameAt(words []string, i int) bool {
	word := words[i]
	if isIdentifier(word) || isNamesPossessive(word) {
		return true
	}
	if i == 0 || !isCapitalized(word) || word == "I" || weekdays.Is(strings.TrimSuffix(word, "s")) || monthName().MatchString(word) {
		return false
	}
	// German gives every noun a capital.
	previous := strings.ToLower(words[i-1])
	return previous == "the" || !isDeterminer(previous)
}

// "SSH" and "VPN" say what kind of thing it is, not which.
func isAbbreviation(word string) bool { return word == strings.ToUpper(word) && !isIdentifier(word) }

// isProperName recognizes "Ms. Lind", "Karl Berg" and "Locker 3".
func isProperName(words []string) bool {
	isPart := func(word string) bool {
		return plainNumber().MatchString(word) || isCapitalized(word) && !isAbbreviation(word)
	}
	return !isDeterminer(words[0]) && !isCommonplace(words[len(words)-1]) && isCapitalized(words[0]) && all(words, isPart)
}

// holdsName reports whether a noun phrase says which thing it means: "the flat in Malmö", "the code of locker 3".
// A name before the noun says only what kind: "the Postgres port".
func holdsName(phrase []string) bool {
	last := len(phrase) - 1
	endsInName := last > 1 && isNameAt(phrase, last) && !isAbbreviation(phrase[last])
	return endsInName || slices.ContainsFunc(phrase[1:], func(word string) bool {
		return isIdentifier(word) || isNamesPossessive(word) || plainNumber().MatchString(word)
	})
}

func mentionsSomeone(text string, words []string) bool {
	for i := range words {
		if isNameAt(words, i) {
			return true
		}
	}
	return isRole(text) || titles.In(text) || startsWithTime(text)
}

// isKnownName reports whether the file writes word with a capital in mid-sentence, and never without.
func (d *document) isKnownName(word string) bool {
	if d.spellings == nil {
		d.spellings = map[string]bool{}
		for _, n := range d.nodes {
			if !n.isFact() {
				continue
			}
			words := bareWords(n.text)
			for i, word := range words {
				if !isCapitalized(word) || strings.HasSuffix(word, "'s") || i > 0 && !isDeterminer(words[i-1]) {
					d.spellings[strings.TrimSuffix(word, "'s")] = true
				}
			}
		}
	}
	return d.spellings[word] && !d.spellings[strings.ToLower(word)]
}
