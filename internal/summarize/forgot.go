package summarize

import "lcmd/internal/text/term"

// IsMostlyMissingFrom reports whether a story forgot most of the notes: it is about something else,
// or it lacks most of the values that the assistant gave.
func (n *Notes) IsMostlyMissingFrom(story string) bool {
	r := n.rank()
	r.cover(story)
	return r.isOtherSubject() || r.lacksValues()
}

// isOtherSubject reports whether few of the quotes' words are covered. A faithful story has a fifth to a half of them.
func (r *ranking) isOtherSubject() bool {
	const fewestWords, leastShare = 30, 0.1
	held, all := 0, 0
	for _, f := range r.features {
		if f.Class == term.ShortWord || f.cues.hasAny(fillerCue|courtesyCue) {
			continue
		}
		all += f.quotes
		if f.isCovered {
			held += f.quotes
		}
	}
	return all >= fewestWords && float64(held) < leastShare*float64(all)
}

// lacksValues weighs the assistant's values that are not covered against all the exact terms that are, since
// a good story of much work leaves many out. The user's values do not count: they are added to any story.
func (r *ranking) lacksValues() bool {
	const mostPerTerm = 3
	missing := map[*feature]bool{}
	for i := range r.candidates {
		c := &r.candidates[i]
		if c.source > chatted || c.weight == 0 {
			continue
		}
		for _, f := range c.features {
			if f.Class == term.Value && !f.isCovered {
				missing[f] = true
			}
		}
	}
	told := 0
	for _, f := range r.features {
		if f.IsExact() && f.isCovered {
			told++
		}
	}
	return len(missing) > mostPerTerm*told
}
