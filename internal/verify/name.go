package verify

import (
	"strings"
	"time"
	"unicode"

	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

// namesIn returns the words of a sentence that have a capital only because they are names.
func namesIn(sentence string) (names []string) {
	for _, clause := range strings.FieldsFunc(sentence, func(r rune) bool { return strings.ContainsRune(":;(*\"“|—–", r) }) {
		for t := range term.All(strings.TrimLeftFunc(clause, func(r rune) bool { return !prose.IsWordRune(r) })) {
			isAcronym := t.Text == strings.ToUpper(t.Text)
			if t.Class == term.Name && !isAcronym && !strings.Contains(t.Text, "-") && !isCommonName(t.Text) {
				names = append(names, t.Text)
			}
		}
	}
	return names
}

// isCommonName holds for what a writer may supply unprompted: the roles, the days and the months.
func isCommonName(word string) bool {
	for _, layout := range []string{"Monday", "Mon", "January", "Jan"} {
		if _, err := time.Parse(layout, word); err == nil {
			return true
		}
	}
	return agentWords.Is(word) || userWords.Is(word) || prose.IsStopWord(strings.ToLower(word))
}

// lacksName reports whether a sentence has a name that the source never gives, in any inflection.
func (e *evidence) lacksName(sentence string) bool {
	const shortestRoot, longestEnding = 4, 3
	for _, name := range namesIn(sentence) {
		letters := []rune(strings.ToLower(name))
		root := letters[:min(len(letters), max(shortestRoot, len(letters)-longestEnding))]
		if !e.startsWord(string(root)) && !e.heldEarlier(name) {
			return true
		}
	}
	return false
}

// capitalizesNouns reports whether so many words have a capital, as in German or in a title, that it marks no name.
func capitalizesNouns(text string) bool {
	words, capitalized := 0, 0
	for line := range strings.Lines(text) {
		for sentence := range prose.Sentences(line) {
			words += len(strings.Fields(sentence))
			capitalized += len(namesIn(sentence))
		}
	}
	return capitalized*6 > words
}

// isTitle reports whether every long word of a text starts with a capital.
func isTitle(text string) bool {
	for t := range term.All(text) {
		if t.Class == term.Word && unicode.IsLower([]rune(t.Text)[0]) {
			return false
		}
	}
	return len(namesIn(text)) > 1 || !strings.HasSuffix(text, ".")
}
