package memoryfile

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// A promoted entry can be the loaded file's only word on a rule or a fact, though no search has recalled it.
// So it moves unattended only if its own words show it to be chatter. A model or the user judges the others.

// Code, an address, a path, an amount or a long number, which may be how something is set up.
var settingValue = lazy.Compile("[`@$€£¥]|\\w[/\\\\]\\w+[/\\\\.]\\w|://|\\pL\\.\\pL\\pL|\\d\\.\\d+\\.\\d|\\d{4}")

// isChatter reports whether an entry is in English, which we can read, and only tells what happened.
func isChatter(entry string) bool {
	heading, _, hasHeading := strings.Cut(entry, ": ")
	if hasHeading && (rulesHeadings.In(heading) || factsHeadings.In(heading) || stepsHeadings.In(heading)) {
		return false
	}
	if !isEnglish(entry) || settingValue().MatchString(withoutDates(entry)) || changeVerb().MatchString(entry) {
		return false
	}
	for _, part := range joint().Split(entry, -1) {
		if slices.ContainsFunc(slices.Collect(prose.Sentences(part)), isInPresent) {
			return false
		}
	}
	return !isStanding(entry) && !recurrences.In(entry) && !givesName(entry)
}

func isEnglish(text string) bool {
	words := prose.LowerWords(text)
	common := 0
	for _, word := range words {
		if prose.IsStopWord(word) || isPastTense(word) {
			common++
		}
	}
	isForeign := func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }
	return 5*common >= len(words) && !strings.ContainsFunc(text, isForeign)
}

// isStanding recognizes a wish or an agreement, in whatever tense it is told.
func isStanding(text string) bool { return standingWords.In(text) || personVerbs.In(text) }

// givesName recognizes "Dentist: Dr Lind".
func givesName(entry string) bool {
	at := strings.LastIndex(entry, ": ")
	return at >= 0 && properName().MatchString(entry[at+len(": "):])
}

func isInPresent(sentence string) bool {
	words := bareWords(sentence)
	if directives.Starts(sentence) || imperatives.Starts(sentence) && len(words) > 1 || slices.ContainsFunc(words, presentVerbs.Is) {
		return true
	}
	verb := verbIndex(words)
	if verb == 0 || slices.ContainsFunc(words[:verb], isPastTense) {
		return false
	}
	return !pastVerbs.Is(words[verb])
}
