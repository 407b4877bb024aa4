package memoryfile

import (
	"regexp"
	"slices"
	"strings"
)

// list is a run of adjacent statements of one kind, with nothing between them
// that could give them another subject.
type list struct {
	nodes []*node
	// turns[i] counts the turning lines before index i, and turnsOf lists those of each topic.
	turns   []int
	turnsOf map[string][]int
}

func listsIn(siblings []*node) (lists []*list) {
	for start := 0; start < len(siblings); {
		end := start + 1
		for end < len(siblings) && continuesList(siblings[end-1], siblings[end]) {
			end++
		}
		if end-start > 1 {
			lists = append(lists, &list{nodes: siblings[start:end]})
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
	words := lowerWords(n.text)
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return polarityWords.byFirstWord[word] != nil }), " ")
}

// findTurns finds the lines whose topic has several values in this list. They
// start another record, or turn a setting over, so equal lines on either side
// of one need not be the same fact.
func (l *list) findTurns() {
	topics := make([]string, len(l.nodes))
	firstText, varies := map[string]string{}, map[string]bool{}
	for i, n := range l.nodes {
		if namedOldLines(n) != nil {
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
			!needsNeighbour(n) && l.turnsBetween(j, i, "") == 0 {
			e.remove(n, l.nodes[j], Duplicate)
		}
		if !e.isDropped(n) {
			latest[n.whole], newSubject = i, groupStart
		}
	}
}

// replaced removes struck lines and old values whose replacement is in the same list.
func (e *edit) replaced(l *list) {
	var byText map[string]int
	for i, n := range l.nodes {
		if strings.Contains(n.text, "~~") {
			if replacement := l.replacementOf(i); replacement != nil && isExpendable(n) && !n.under(tasksHeadings) {
				e.remove(n, replacement, Struck)
			}
			continue
		}
		for _, old := range namedOldLines(n) {
			if byText == nil {
				byText = map[string]int{}
				for j, sibling := range l.nodes {
					byText[sibling.text] = j
				}
			}
			if j, ok := byText[old]; ok && isExpendable(l.nodes[j]) && l.turnsBetween(i, j, topic(n)) == 0 && (!needsNeighbour(n) || max(i-j, j-i) == 1) {
				e.remove(l.nodes[j], n, NamedAsOld)
			}
		}
	}
}

// isExpendable reports whether a line may go although no other has the same text.
func isExpendable(n *node) bool {
	return n.isFact() && len(n.children) == 0 && !n.frozen && !n.leads && !n.isEvent() && !n.isRule()
}

// struckText returns a line's text if all of it, or all of its value, is struck out.
func struckText(n *node) (string, bool) {
	before, rest, _ := strings.Cut(n.text, "~~")
	struck, after, closed := strings.Cut(rest, "~~")
	key, _, hasKey := keyValue(before)
	return normalize(before + struck), closed && after == "" && struck != "" && (before == "" || hasKey && before == key+": ")
}

var (
	// What a struck line may have been kept for.
	remark = regexp.MustCompile(`[(（;；—–!]| - |, \pL+ \pL|\b(?:because|since|due to)\b`)
	copula = regexp.MustCompile(`^(.{3,}? (?:is|are|ist|sind|est|sont|es|está|é|è) )`)
)

// replacementOf returns the live line beside the struck one at index i that has the same key or subject.
func (l *list) replacementOf(i int) *node {
	text, ok := struckText(l.nodes[i])
	if !ok || remark.MatchString(text) {
		return nil
	}
	subject := ""
	if key, _, isPair := keyValue(text); isPair && !manyValuedKeys.is(key) && !timeAtStart.MatchString(key) {
		subject = key + ": "
	} else if !isPair {
		subject = copula.FindString(text)
	}
	if subject == "" {
		return nil
	}
	const longestChain = 8
	var found []*node
	for _, direction := range []int{1, -1} {
		for j := i + direction; 0 <= j && j < len(l.nodes) && max(i-j, j-i) <= longestChain; j += direction {
			neighbour, isStruck := struckText(l.nodes[j])
			if !isStruck {
				neighbour = l.nodes[j].text
			}
			if !strings.HasPrefix(neighbour, subject) {
				break
			}
			if !isStruck {
				found = append(found, l.nodes[j])
			}
		}
	}
	// A key with two live values is a list, from which the struck one was taken.
	if len(found) != 1 || strings.Contains(found[0].text, "~~") || !strings.HasSuffix(subject, ": ") && !differsOnlyAtEnd(text, found[0].text) {
		return nil
	}
	return found[0]
}

// differsOnlyAtEnd recognizes "is on Monday" and "is on Friday", but not "is red" and "is insured".
func differsOnlyAtEnd(a, b string) bool {
	x, y := strings.Fields(a[len(copula.FindString(a)):]), strings.Fields(b[len(copula.FindString(b)):])
	return len(x) == len(y) && len(x) > 0 && slices.Equal(x[:len(x)-1], y[:len(y)-1]) && typeOf(x[len(x)-1]) != noType && typeOf(x[len(x)-1]) == typeOf(y[len(y)-1])
}

var (
	// A clause in which a line says what its value used to be.
	oldValueClause = regexp.MustCompile(`(?i)(?:[(（,，;；—–]|\s-)\s*(?:(?:changed|updated|moved|switched)?\s*(?:on\s+)?\d{4}-\d\d-\d\d[,:]?\s*)?(?:it\s+)?(?:` +
		strings.Join(oldValueWords.entries, "|") + `)(?::?\s+|\b|\B)`)
	oldValueEnd = regexp.MustCompile(`(?i)[)）]|[,;]\s|[，；、]|\s(?:on|until|till|in|before|bis|jusqu'au|hasta|до)\s+\S*\d|$`)
)

// namedOldLines returns the lines that "key: new (was old)" declares out of date.
func namedOldLines(n *node) (lines []string) {
	key, value, ok := keyValue(n.text)
	if !ok || !strings.ContainsAny(value, "(（,，;；—–-") || !oldValueWords.in(value) || strings.ContainsAny(value, `?？"“”「`) {
		return nil
	}
	for _, clause := range oldValueClause.FindAllStringIndex(value, 4) {
		rest := value[clause[1]:]
		end := oldValueEnd.FindStringIndex(rest)
		old, current := strings.TrimSpace(rest[:end[0]]), strings.TrimSpace(value[:clause[0]])
		if old != "" && current != "" && old != current && !hedges.in(current) && !hedges.in(rest[end[1]:]) {
			lines = append(lines, key+": "+old)
		}
	}
	return lines
}
