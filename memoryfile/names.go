package memoryfile

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

//go:embed names.txt
var nameList string

var givenNames = sync.OnceValue(func() map[string]bool {
	_, list, _ := strings.Cut(nameList, "\n\n")
	names := map[string]bool{}
	for name := range strings.FieldsSeq(list) {
		names[withoutAccents(name)] = true
	}
	return names
})

var (
	monthName = lazy.Compile(`(?i)^(?:` + prose.MonthPattern + `)$`)
	// A host, an address or a name in code: "edge-1", "example.org".
	identifier = lazy.Compile("^`|^\\pL[\\pL_-]*\\d|^[\\w-]{2,}[.@][\\w.-]*[a-z]{2}$")
)

func withoutAccents(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(word))
}

// isGivenName is the only proof that a line's first word is a name, since its capital shows nothing.
func isGivenName(word string) bool {
	if !isCapitalized(word) {
		return false
	}
	word = withoutAccents(strings.ToLower(word))
	last, size := utf8.DecodeLastRuneInString(word)
	if !unicode.Is(unicode.Cyrillic, last) {
		return givenNames()[word]
	}
	// Russian changes a name's last letter, or adds one.
	stem := word[:len(word)-size]
	return slices.ContainsFunc([]string{word, stem, stem + "а", stem + "я"}, func(name string) bool { return givenNames()[name] })
}

// startsWithUnspacedName recognizes a Chinese or Japanese line that opens with a known name, or with any name and its title.
func startsWithUnspacedName(text string) bool {
	const longestName = 6
	runes := []rune(text)
	start := runes[:min(len(runes), longestName)]
	for end := range start {
		if givenNames()[withoutAccents(string(start[:end+1]))] {
			return true
		}
	}
	return titles.In(string(start)) && !titles.Starts(text) && !isRole(string(start))
}

func isCapitalized(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

func isIdentifier(word string) bool {
	return strings.ContainsAny(word, "`.@0123456789") && identifier().MatchString(word)
}

// isAbbreviation recognizes "SSH" and "VPN", which say what kind of thing it is, not which.
func isAbbreviation(word string) bool {
	return isCapitalized(word) && word == strings.ToUpper(word) && !isIdentifier(word)
}

// isRole reports whether text holds a word such as "sister", "client" or "staging", of which a user may have several.
func isRole(text string) bool {
	return isPersonsRole(text) || environments.In(text) || settings.In(text)
}

func isPersonsRole(text string) bool { return roles.In(text) || relatives.In(text) }

// isCommonplace reports whether word names what many subjects have, such as a port or a landlord.
func isCommonplace(word string) bool {
	singular := strings.TrimSuffix(word, "s")
	return attributes.Is(word) || attributes.Is(singular) || isRole(word) || isRole(singular)
}

// isNamesPossessive recognizes "Rafael's", and not "Client's", "It's" or "Monday's".
func isNamesPossessive(word string) bool {
	name, isPossessive := strings.CutSuffix(word, "'s")
	return isPossessive && isCapitalized(name) && !isCommonplace(name) && !backReferences.Is(word) && !weekdays.Is(name)
}

// isProperName recognizes "Ms. Lind", "Acme Corp" and "Locker 3".
func isProperName(words []string) bool {
	isPart := func(word string) bool {
		return plainNumber().MatchString(word) || isCapitalized(word) && !isAbbreviation(word)
	}
	first, last := words[0], words[len(words)-1]
	return len(words) > 1 && isCapitalized(first) && !isDeterminer(first) && !isCommonplace(last) && all(words, isPart)
}

// isNameAt reports whether the word at index i is a name, as far as its spelling and its place show.
func isNameAt(words []string, i int) bool {
	word := words[i]
	if isIdentifier(word) || isNamesPossessive(word) || isGivenName(word) {
		return true
	}
	isDate := weekdays.Is(strings.TrimSuffix(word, "s")) || monthName().MatchString(word)
	if i == 0 || !isCapitalized(word) || word == "I" || isDate {
		return false
	}
	// German gives every noun a capital.
	previous := strings.ToLower(words[i-1])
	return previous == "the" || !isDeterminer(previous)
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
