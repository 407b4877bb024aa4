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
func isChatter(n *node) bool {
	entry := n.statement()
	if !isEnglish(entry) || mayGiveSetting(entry) || isStanding(entry) || recurrences.In(entry) {
		return false
	}
	label, body, hasLabel := keyValue(entry)
	if !hasLabel {
		body = entry
	}
	if rulesHeadings.In(label) || factsHeadings.In(label) || stepsHeadings.In(label) {
		return false
	}
	clauses := secondClause().Split(body, -1)
	if slices.ContainsFunc(clauses, isInPresent) {
		return false
	}
	return all(clauses, isInPast) || hasLabel && len(clauses) == 1 && isStatusOf(n, label, body)
}

func mayGiveSetting(entry string) bool {
	return settingValue().MatchString(withoutDates(entry)) || changeVerb().MatchString(entry)
}

// isStatusOf recognizes a remark with no verb, under a label that the entry beside it uses to report what happened.
func isStatusOf(n *node, label, remark string) bool {
	words := bareWords(remark)
	if len(words) == 0 || isCapitalized(words[0]) || endsInS(words[0]) {
		return false
	}
	at := len(n.parent.children) - len(n.later()) - 1
	beside := n.parent.children[max(at-1, 0):min(at+2, len(n.parent.children))]
	return slices.ContainsFunc(beside, func(other *node) bool {
		report, hasLabel := strings.CutPrefix(other.statement(), label+": ")
		return hasLabel && isInPast(report)
	})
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

// isInPast asks for a verb in the past among a clause's first words.
func isInPast(clause string) bool {
	const longestSubject = 3
	words := prose.LowerWords(clause)
	return slices.ContainsFunc(words[:min(len(words), longestSubject+1)], func(word string) bool {
		return isPastTense(word) && !strings.HasSuffix(word, "eed") || pastVerbs.Is(word)
	})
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
