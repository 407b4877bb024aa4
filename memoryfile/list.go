package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/prose"
)

// list is a run of adjacent statements of one kind.
type list struct {
	nodes []*node
	doc   *document
	// hasLeadIn is set if other blocks stand between the heading and the list. One of them may be its subject.
	hasLeadIn bool

	// The rest is worked out when first needed.
	changing   *turns
	knownHeads *heads
	firstAt    map[uint64]int
}

// stretch is two places in a list.
type stretch struct{ first, second int }

func stretchOf(i, j int) stretch { return stretch{min(i, j), max(i, j)} }

func (s stretch) isAdjacent() bool { return s.second-s.first <= 1 }

// tally holds, at each index of a list, how many lines before it are of some kind.
type tally []int

func tallyOf(length int, isOfKind func(i int) bool) tally {
	t := make(tally, length+1)
	for i := range length {
		t[i+1] = t[i]
		if isOfKind(i) {
			t[i+1]++
		}
	}
	return t
}

func (t tally) between(s stretch) bool { return s.first < s.second && t[s.second] > t[s.first+1] }

// aboveAndBetween reports whether each of the two places has such a line of its own before it.
func (t tally) aboveAndBetween(s stretch) bool { return t[s.first] > 0 && t.between(s) }

func (d *document) listsIn(siblings []*node) (lists []*list) {
	for start := 0; start < len(siblings); {
		end := start + 1
		for end < len(siblings) && continuesList(siblings[end-1], siblings[end]) {
			end++
		}
		if end-start > 1 {
			lists = append(lists, &list{nodes: siblings[start:end], doc: d, hasLeadIn: start > 0})
		}
		start = end
	}
	return lists
}

// listOf returns the list that n is in, and its index there, or nil.
func (d *document) listOf(n *node) (*list, int) {
	for _, l := range d.listsIn(n.parent.children) {
		if i := slices.Index(l.nodes, n); i >= 0 {
			return l, i
		}
	}
	return nil, 0
}

func continuesList(previous, n *node) bool {
	isPlain := func(n *node) bool { return n.isFact() && !n.frozen && !n.isPromoted() }
	return isPlain(previous) && isPlain(n) && previous.kind == n.kind && !previous.leads
}

// topic returns what a line gives a value for: its key, or its words apart from negations.
func topic(n *node) string {
	if key, _, ok := keyValue(n.text); ok {
		if manyValuedKeys.Is(key) || strings.HasPrefix(key, "~~") {
			return ""
		}
		return key
	}
	return strings.Join(polarityWords.Strip(n.text), " ")
}

// turns are the lines whose topic has several values in a list. They start another record, or
// turn a setting over, so equal lines on either side of one need not be the same fact.
type turns struct {
	all tally
	// breaks counts the lines after which the subject may be another.
	breaks tally
	// ofTopic lists the turns of each topic, and updates the lines that name its old value.
	ofTopic, updates map[string][]int
	// ofStem lists the lines that differ in their last word at most.
	ofStem map[string][]int
}

func (l *list) turns() *turns {
	if l.changing != nil {
		return l.changing
	}
	t := &turns{ofTopic: map[string][]int{}, updates: map[string][]int{}, ofStem: map[string][]int{}}
	topics := make([]string, len(l.nodes))
	firstText, varies := map[string]string{}, map[string]bool{}
	for i, n := range l.nodes {
		if hasNoteOnOldValue(n) {
			t.updates[topic(n)] = append(t.updates[topic(n)], i)
			continue // it explains its own difference
		}
		if stem := stemOf(n); stem != "" {
			t.ofStem[stem] = append(t.ofStem[stem], i)
		}
		topics[i] = topic(n)
		if text, seen := firstText[topics[i]]; !seen {
			firstText[topics[i]] = n.text
		} else if text != n.text && topics[i] != "" {
			varies[topics[i]] = true
		}
	}
	for i, name := range topics {
		if varies[name] {
			t.ofTopic[name] = append(t.ofTopic[name], i)
		}
	}
	t.all = tallyOf(len(l.nodes), func(i int) bool { return varies[topics[i]] })
	t.breaks = tallyOf(len(l.nodes), l.endsSubject)
	l.changing = t
	return t
}

// stemOf returns "Farid lives in" for "Farid lives in Lyon", and "" where the last word is no single value.
func stemOf(n *node) string {
	end := strings.LastIndexByte(n.text, ' ')
	if end < 0 || strings.Contains(n.text, ": ") {
		return ""
	}
	stem := n.text[:end]
	if manyValuedKeys.Is(stem[strings.LastIndexByte(stem, ' ')+1:]) {
		return ""
	}
	return stem
}

// within returns those of some ascending indexes that lie strictly between two places.
func within(indexes []int, s stretch) []int {
	from, _ := slices.BinarySearch(indexes, s.first+1)
	to, _ := slices.BinarySearch(indexes, s.second)
	return indexes[from:max(from, to)]
}

// turnsBetween reports whether a topic takes another value between two places. One topic may be left aside.
func (l *list) turnsBetween(s stretch, except string) bool {
	t := l.turns()
	return t.all[s.second]-t.all[s.first+1] > len(within(t.ofTopic[except], s))
}

func (l *list) breaksBetween(s stretch) bool {
	return l.turns().breaks[s.second] > l.turns().breaks[s.first]
}

// endsSubject reports whether what follows the line at index i may be about
// something else: a label runs on from it, the indent changes, or it tells of a change or a finished task.
func (l *list) endsSubject(i int) bool {
	indent := func(line int) int { return len(l.doc.lines[line]) - len(strings.TrimLeft(l.doc.lines[line], " \t")) }
	n := l.nodes[i]
	_, _, isPair := keyValue(n.text)
	runsOn := n.kind == item && n.ownEnd > n.first+1 && indent(n.ownEnd-1) <= indent(n.first)
	shifts := i+1 < len(l.nodes) && indent(l.nodes[i+1].first) != indent(n.first)
	return runsOn || shifts || n.isTicked() || !isPair && changeVerb().MatchString(n.text) && !hasNoteOnOldValue(n)
}

// isUpdatedBetween reports whether a line between two copies names their value as the old one.
func (l *list) isUpdatedBetween(s stretch) bool {
	return len(within(l.turns().updates[topic(l.nodes[s.first])], s)) > 0
}

// isRestatedBetween reports whether a line between two copies says the same of another value. The copy may then be the last word.
func (l *list) isRestatedBetween(s stretch) bool {
	n := l.nodes[s.first]
	// An earlier one would have kept the copy after it, so the last few are enough.
	alike := within(l.turns().ofStem[stemOf(n)], s)
	return slices.ContainsFunc(alike[max(0, len(alike)-reach):], func(i int) bool { return l.nodes[i].text != n.text })
}

// isSameFact reports whether the line at index gone and its survivor are proven to give one topic of one subject.
func (l *list) isSameFact(gone, survivor int) bool {
	s, n := stretchOf(gone, survivor), l.nodes[gone]
	if l.turnsBetween(s, topic(l.nodes[survivor])) || l.breaksBetween(s) || l.orphansNext(gone, survivor) {
		return false
	}
	return s.isAdjacent() || !needsNeighbour(n) && l.isOneSubject(s, l.read(gone))
}

// isImperative recognizes a step, which may come twice in one procedure.
func (n *node) isImperative() bool {
	_, _, isPair := keyValue(n.text)
	return !isPair && imperatives.Starts(strings.TrimPrefix(n.text, "[ ] ")) && !n.under(tasksHeadings) && !n.isRule()
}

// needsNeighbour reports whether a line takes its subject from the one above it.
func needsNeighbour(n *node) bool {
	key, _, _ := keyValue(n.text)
	return backReferences.Starts(n.text) || genericKeys.Is(key) || genericKeys.Is(n.text) || len(prose.LowerWords(n.text)) == 0
}
