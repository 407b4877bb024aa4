package summarize

import (
	"strings"

	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

// IsMostlyMissingFrom reports whether a story forgot most of the notes: it is about something else,
// or it lacks most of the values that the assistant gave. It ranks nothing, as most stories are good.
func (n *Notes) IsMostlyMissingFrom(story string) bool {
	told := map[string]bool{}
	exactTerms := 0
	for t := range term.All(story) {
		if t.IsExact() && !told[keyOf(t)] {
			exactTerms++
		}
		told[keyOf(t)] = true
	}
	return n.isOtherSubject(told) || n.lacksValues(told, exactTerms)
}

// isOtherSubject goes by a sample of the quotes. A faithful story has a fifth to a half of their words.
func (n *Notes) isOtherSubject(told map[string]bool) bool {
	const sampled, fewestWords, leastShare = 48, 30, 0.1
	held, all := 0, 0
	for i := 0; i < len(n.quotes); i += 1 + len(n.quotes)/sampled {
		for t := range term.All(n.quotes[i].text) {
			key := keyOf(t)
			if t.Class == term.ShortWord || cuesByKey[key].hasAny(fillerCue|courtesyCue) || prose.IsStopWord(key) {
				continue
			}
			all++
			if told[key] {
				held++
			}
		}
	}
	return all >= fewestWords && float64(held) < leastShare*float64(all)
}

// lacksValues weighs the assistant's values that a story lacks against all the exact terms that it has, since
// a good story of much work leaves many out. The user's values do not count: they are added to any story.
func (n *Notes) lacksValues(told map[string]bool, exactTerms int) bool {
	const mostPerTerm = 3
	missing := map[string]bool{}
	for _, q := range n.quotes {
		if q.source > chatted || q.weight == 0 || !strings.ContainsAny(q.text, "0123456789") {
			continue
		}
		for t := range term.All(q.text) {
			if t.Class == term.Value && !told[keyOf(t)] {
				missing[keyOf(t)] = true
			}
		}
	}
	return len(missing) > mostPerTerm*exactTerms
}
