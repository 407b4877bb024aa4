package memoryfile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// list is a run of adjacent statements of one kind, with nothing between them
// that could give them another subject.
type list struct {
	nodes []*node
	// turns[i] counts the turning lines before index i, and turnsOf lists those of each topic.
	turns   []int
	turnsOf map[string][]int
	// subjects[i] counts the lines before index i that name a new subject, and breaks those that end one.
	subjects, breaks []int
	// updatesOf lists the lines that name their topic's old value.
	updatesOf map[string][]int
	doc       *document
}

func (d *document) listsIn(siblings []*node) (lists []*list) {
	for start := 0; start < len(siblings); {
		end := start + 1
		for end < len(siblings) && continuesList(siblings[end-1], siblings[end]) {
			end++
		}
		if end-start > 1 {
			lists = append(lists, &list{nodes: siblings[start:end], doc: d})
		}
		start = end
	}
	return lists
}

func continuesList(previous, n *node) bool {
	isPlain := func(n *node) bool { return n.isFact() && !n.frozen && !n.isPromoted() }
	return isPlain(previous) && isPlain(n) && previous.kind == n.kind && !previous.leads
}

// topic returns what a line gives a value for: its key, or its words apart from negations.
func topic(n *node) string {
	if key, _, ok := keyValue(n.text); ok {
		if manyValuedKeys.is(key) || strings.HasPrefix(key, "~~") {
			return ""
		}
		return key
	}
	return strings.Join(polarityWords.strip(n.text), " ")
}

// findTurns finds the lines whose topic has several values in this list. They
// start another record, or turn a setting over, so equal lines on either side
// of one need not be the same fact.
func (l *list) findTurns() {
	topics := make([]string, len(l.nodes))
	firstText, varies := map[string]string{}, map[string]bool{}
	l.subjects, l.breaks, l.updatesOf = []int{0}, []int{0}, map[string][]int{}
	count := func(counts []int, is bool) []int {
		if is {
			return append(counts, counts[len(counts)-1]+1)
		}
		return append(counts, counts[len(counts)-1])
	}
	for i, n := range l.nodes {
		l.subjects, l.breaks = count(l.subjects, l.doc.namesSubject(n)), count(l.breaks, l.endsSubject(i))
		if hasNoteOnOldValue(n) {
			l.updatesOf[topic(n)] = append(l.updatesOf[topic(n)], i)
			continue // it explains its own difference
		}
		topics[i] = topic(n)
		if text, seen := firstText[topics[i]]; !seen {
			firstText[topics[i]] = n.text
		} else if text != n.text && topics[i] != "" {
			varies[topics[i]] = true
		}
	}
	l.turns, l.turnsOf = make([]int, len(l.nodes)+1), map[string][]int{}
	for i, t := range topics {
		if l.turns[i+1] = l.turns[i]; varies[t] {
			l.turns[i+1]++
			l.turnsOf[t] = append(l.turnsOf[t], i)
		}
	}
}

// turnsBetween counts the turning lines strictly between two indexes, but for those of one topic.
func (l *list) turnsBetween(i, j int, except string) int {
	if l.turns == nil {
		l.findTurns()
	}
	i, j = min(i, j), max(i, j)
	from, _ := slices.BinarySearch(l.turnsOf[except], i+1)
	to, _ := slices.BinarySearch(l.turnsOf[except], j)
	return l.turns[j] - l.turns[i+1] - (to - from)
}

// namesSubject recognizes a line that the next ones may be about: a name, a question, "Son: Leo".
func (d *document) namesSubject(n *node) bool {
	const longestName = 3
	if key, _, isPair := keyValue(n.text); isPair {
		return subjectKeys.is(key)
	}
	words, raw := strings.Fields(n.text), withoutBullet(d.lines[n.first])
	if len(words) == 0 || strings.HasSuffix(n.text, "?") || strings.HasSuffix(n.text, "？") {
		return true
	}
	first, _ := utf8.DecodeRuneInString(raw)
	isName := !slices.ContainsFunc(words, func(word string) bool { return strings.IndexFunc(word, unicode.IsUpper) != 0 }) &&
		(len(words) == 1 || !strings.HasSuffix(words[0], "s"))
	return len(words) <= longestName && (isName || !isWordRune(first) && first != '[' || isUnspaced(first) && utf8.RuneCountInString(n.text) <= longestName)
}

// endsSubject reports whether what follows the line at index i may be about
// something else: a label runs on from it, the indent changes, or it tells of a change.
func (l *list) endsSubject(i int) bool {
	indent := func(line int) int { return len(l.doc.lines[line]) - len(strings.TrimLeft(l.doc.lines[line], " \t")) }
	n := l.nodes[i]
	_, _, isPair := keyValue(n.text)
	return n.kind == item && n.ownEnd > n.first+1 && indent(n.ownEnd-1) <= indent(n.first) ||
		i+1 < len(l.nodes) && indent(l.nodes[i+1].first) != indent(n.first) || !isPair && changeVerb().MatchString(n.text) && !hasNoteOnOldValue(n)
}

// isOneSubject reports whether the lines at two indexes are about the same thing, as far as the list shows.
func (l *list) isOneSubject(i, j int, exceptTopic string) bool {
	turns := l.turnsBetween(i, j, exceptTopic)
	i, j = min(i, j), max(i, j)
	isName := l.subjects[j+1] > l.subjects[j]
	return turns == 0 && l.breaks[j] == l.breaks[i] && (isName || l.subjects[i] == 0 || l.subjects[j] == l.subjects[i+1])
}

// isUpdatedBetween reports whether a line between two indexes gives their topic another value.
func (l *list) isUpdatedBetween(i, j int) bool {
	updates := l.updatesOf[topic(l.nodes[i])]
	at, _ := slices.BinarySearch(updates, i+1)
	return at < len(updates) && updates[at] < j
}

// isImperative recognizes a step, which may come twice in one procedure.
func (n *node) isImperative() bool {
	_, _, isPair := keyValue(n.text)
	return !isPair && imperatives.starts(strings.TrimPrefix(n.text, "[ ] ")) && !n.under(tasksHeadings) && !n.isRule()
}

// needsNeighbour reports whether a line takes its subject from the one above it.
func needsNeighbour(n *node) bool {
	key, _, _ := keyValue(n.text)
	return backReferences.starts(n.text) || genericKeys.is(key) || genericKeys.is(n.text) || len(lowerWords(n.text)) == 0
}

// duplicates removes later copies of a statement with its children.
func (e *edit) duplicates(l *list) {
	latest := map[uint64]int{}
	// A group after a blank line that opens with a line of its own may be about something else.
	groupStart, newSubject := 0, 0
	for i, n := range l.nodes {
		if i > 0 && l.nodes[i-1].end < n.start {
			groupStart = i
		}
		j, seen := latest[n.whole]
		if seen && !e.isDropped(n) && (j >= newSubject || newSubject != groupStart) && !n.leads && e.isCopy(l.nodes[j], n) &&
			!needsNeighbour(n) && !n.isImperative() && l.isOneSubject(j, i, "") && !l.isUpdatedBetween(j, i) &&
			(i+1 == len(l.nodes) || !backReferences.starts(l.nodes[i+1].text)) {
			e.remove(n, l.nodes[j], Duplicate)
		}
		if !e.isDropped(n) {
			latest[n.whole], newSubject = i, groupStart
		}
	}
}
