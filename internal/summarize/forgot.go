package summarize

import (
	"strings"

	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

// IsMostlyMissingFrom reports whether a story forgot most of the notes: it is about something else,
// or it lacks most of the values that the assistant settled. It ranks nothing, as most stories are good.
func (n *Notes) IsMostlyMissingFrom(story string) bool {
	told := map[string]bool{}
	for t := range term.All(story) {
		told[keyOf(t)] = true
	}
	return n.isOtherSubject(told) || n.lacksSettings(told)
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

// lacksSettings leaves out the user's values, which are added to any story.
func (n *Notes) lacksSettings(told map[string]bool) bool {
	const fewestMissing = 3
	held, missing := 0, 0
	for _, q := range n.quotes {
		mayBeSetting := q.source <= chatted && q.weight > 0 && strings.ContainsAny(q.text, "0123456789")
		if !mayBeSetting || !cuesOf(q.text).hasAny(decisionCue) {
			continue
		}
		for t := range term.All(q.text) {
			switch {
			case !isPlainValue(t):
			case told[keyOf(t)]:
				held++
			default:
				missing++
			}
		}
	}
	return missing >= fewestMissing && missing > 2*held
}
