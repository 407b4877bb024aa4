package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

var plural = lazy.Compile(`^(\pL{3,})s$`)

// stems returns the words that can name a subject, in lower case and in the singular.
func stems(text string) (all []string) {
	// A capital A is a name, as in "Server A".
	for _, word := range prose.LowerWords(strings.ReplaceAll(text+" ", " A ", " A0 ")) {
		word = strings.TrimSuffix(word, "'s")
		if !prose.IsLinkWord(word) {
			all = append(all, plural().ReplaceAllString(word, "$1"))
		}
	}
	return all
}

// holdsFormOf reports whether words has word, or one that has another ending on the same stem: "management" for "manager".
// One stem is not enough, as an accountant is no account, and Michelle is not Michel.
func holdsFormOf(words []string, word string) bool {
	stem := prose.Stem(word)
	hasEnding := func(form string) bool { return len(form) >= len(stem)+2 }
	return slices.ContainsFunc(words, func(other string) bool {
		return other == word || hasEnding(word) && hasEnding(other) && prose.Stem(other) == stem
	})
}

// roots returns the stems of the words that can name a subject. In a script without spaces each character is one.
func roots(text string) (all []string) {
	text = strings.Join(stems(text), " ")
	for start, end := range prose.Words(text, "") {
		all = append(all, prose.Stem(text[start:end]))
	}
	return all
}
