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
	knownTopics *topics
	knownHeads  *heads
	byOpening   map[string][]int
	firstAt     map[uint64]int
}

// stretch is two places in a list.
type stretch struct{ first, second int }

func stretchOf(i, j int) stretch { return stretch{min(i, j), max(i, j)} }

func (s stretch) isAdjacent() bool { return s.second-s.first <= 1 }

// within returns those of some ascending indexes that lie strictly between the two places.
func (s stretch) within(indexes []int) []int {
	from, _ := slices.BinarySearch(indexes, s.first+1)
	to, _ := slices.BinarySearch(indexes, s.second)
	return indexes[from:max(from, to)]
}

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

// isSameFact reports whether the line at index gone and its survivor are proven to give one topic of one subject.
func (l *list) isSameFact(gone, survivor int) bool {
	s := stretchOf(gone, survivor)
	if l.variesBetween(s, topic(l.nodes[survivor])) || l.breaksBetween(s) || l.orphansNext(gone, survivor) {
		return false
	}
	return s.isAdjacent() || !needsNeighbour(l.nodes[gone]) && l.isOneSubject(s, l.read(gone))
}

// isImperative recognizes a step, which may come twice in one procedure.
func (n *node) isImperative() bool {
	return !n.isPair() && imperatives.Starts(strings.TrimPrefix(n.text, "[ ] ")) && !n.under(tasksHeadings) && !n.isRule()
}

// needsNeighbour reports whether a line takes its subject from the one above it.
func needsNeighbour(n *node) bool {
	key, _, _ := keyValue(n.text)
	return backReferences.Starts(n.text) || genericKeys.Is(key) || genericKeys.Is(n.text) || len(prose.LowerWords(n.text)) == 0
}
