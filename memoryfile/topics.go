package memoryfile

import (
	"slices"
	"strings"
)

// topics indexes a list by what its lines give a value for. A topic with several values starts another record,
// or turns a setting over, so equal lines on either side of it need not be the same fact.
type topics struct {
	// varying has the lines of each topic that has several values, and allVarying counts them.
	varying    map[string][]int
	allVarying tally
	// updates has the lines that name a topic's old value.
	updates map[string][]int
	// byStem has the lines that differ in their last word at most.
	byStem map[string][]int
	// breaks counts the lines after which the subject may be another.
	breaks tally
}

// topic returns what a line gives a value for: its key, or its words apart from negations.
func topic(n *node) string {
	key, _, isPair := keyValue(n.text)
	switch {
	case !isPair:
		return without(n.text, polarityWords)
	case manyValuedKeys.Is(key), strings.HasPrefix(key, "~~"):
		return ""
	}
	return key
}

func (l *list) topics() *topics {
	if l.knownTopics != nil {
		return l.knownTopics
	}
	t := &topics{varying: map[string][]int{}, updates: map[string][]int{}, byStem: map[string][]int{}}
	names := make([]string, len(l.nodes))
	firstText := map[string]string{}
	varies := map[string]bool{}
	for i, n := range l.nodes {
		name := topic(n)
		if hasNoteOnOldValue(n) {
			t.updates[name] = append(t.updates[name], i)
			continue // it explains its own difference
		}
		if stem := stemOf(n); stem != "" {
			t.byStem[stem] = append(t.byStem[stem], i)
		}
		names[i] = name
		if text, seen := firstText[name]; !seen {
			firstText[name] = n.text
		} else if text != n.text && name != "" {
			varies[name] = true
		}
	}
	for i, name := range names {
		if varies[name] {
			t.varying[name] = append(t.varying[name], i)
		}
	}
	t.allVarying = tallyOf(len(l.nodes), func(i int) bool { return varies[names[i]] })
	t.breaks = tallyOf(len(l.nodes), l.endsSubject)
	l.knownTopics = t
	return t
}

// stemOf returns "Farid lives in" for "Farid lives in Lyon", and "" where the last word is no single value.
func stemOf(n *node) string {
	end := strings.LastIndexByte(n.text, ' ')
	if end < 0 || strings.Contains(n.text, ": ") {
		return ""
	}
	stem := n.text[:end]
	if manyValuedKeys.Is(lastWord(stem)) {
		return ""
	}
	return stem
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }

// variesBetween reports whether a topic takes another value between two places. One topic may be left aside.
func (l *list) variesBetween(s stretch, except string) bool {
	t := l.topics()
	return t.allVarying[s.second]-t.allVarying[s.first+1] > len(s.within(t.varying[except]))
}

func (l *list) breaksBetween(s stretch) bool {
	breaks := l.topics().breaks
	return breaks[s.second] > breaks[s.first]
}

// endsSubject reports whether what follows the line at index i may be about
// something else: a label runs on from it, the indent changes, or it tells of a change or a finished task.
func (l *list) endsSubject(i int) bool {
	n := l.nodes[i]
	indent := l.doc.indent(n.first)
	runsOn := n.kind == item && n.ownEnd > n.first+1 && l.doc.indent(n.ownEnd-1) <= indent
	shifts := i+1 < len(l.nodes) && l.doc.indent(l.nodes[i+1].first) != indent
	tellsOfChange := !n.isPair() && changeVerb().MatchString(n.text) && !hasNoteOnOldValue(n)
	return runsOn || shifts || tellsOfChange || n.isTicked()
}

func (d *document) indent(line int) int {
	return len(d.lines[line]) - len(strings.TrimLeft(d.lines[line], " \t"))
}

// isUpdatedBetween reports whether a line between two copies names their value as the old one.
func (l *list) isUpdatedBetween(s stretch) bool {
	updates := l.topics().updates[topic(l.nodes[s.first])]
	return len(s.within(updates)) > 0
}

// isRestatedBetween reports whether a line between two copies says the same of another value. The copy may then be the last word.
func (l *list) isRestatedBetween(s stretch) bool {
	n := l.nodes[s.first]
	alike := s.within(l.topics().byStem[stemOf(n)])
	// An earlier one would have kept the copy after it, so the last few are enough.
	latest := alike[max(0, len(alike)-reach):]
	return slices.ContainsFunc(latest, func(i int) bool { return l.nodes[i].text != n.text })
}
