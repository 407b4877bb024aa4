package memoryfile

import (
	"slices"
	"strings"
)

// Result is a file after some changes.
type Result struct {
	Content []byte
	Changes []Change
}

// Clean applies the rules, which need no model, until none finds more.
func Clean(content []byte, protected Protected) Result {
	// One removal can uncover another, but only by making blocks equal a level further up.
	const mostPasses = 16
	result, d := Result{Content: content}, parse(content)
	for range mostPasses {
		e := d.newEdit(protected)
		if e.repeatedFile(); e.changes == nil {
			e.tidy(d.root)
			e.repeatedPromotions()
		}
		if e.changes == nil {
			break
		}
		if d = e.apply(); d == nil {
			break
		}
		result = Result{d.with(d.lines), append(result.Changes, e.changes...)}
	}
	return result
}

// tidy applies the rules to the children of parent, and then to theirs.
func (e *edit) tidy(parent *node) {
	if len(parent.children) > 1 {
		e.repeatedSections(parent.children)
		e.repeatedRuns(parent.children)
		for _, list := range e.listsIn(parent.children) {
			e.duplicates(list)
			e.replaced(list)
		}
	}
	for _, n := range parent.children {
		if !e.isDropped(n) && (!n.frozen || n.kind == section) {
			e.tidy(n)
		}
	}
}

// textLines returns the indexes of the lines in [start, end) that are not blank.
func (d *document) textLines(start, end int) (indexes []int) {
	for i := start; i < end; i++ {
		if !isBlank(d.lines[i]) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (d *document) sameLines(a, b []int) bool {
	return slices.EqualFunc(a, b, func(i, j int) bool { return trimEnd(d.lines[i]) == trimEnd(d.lines[j]) })
}

// repeatedFile finds a file with headings that was written several times over.
func (e *edit) repeatedFile() {
	lines := e.textLines(0, len(e.lines))
	heading := slices.IndexFunc(e.nodes, (*node).isSection)
	for period := 2; heading >= 0 && period <= len(lines)/2; period++ {
		second := lines[period]
		if len(lines)%period != 0 || second <= e.nodes[heading].first || !e.sameLines(lines[period:], lines[:len(lines)-period]) {
			continue
		}
		copies := e.nodes[slices.IndexFunc(append(e.nodes, &node{start: second}), func(n *node) bool { return n.start >= second }):]
		if len(copies) > 0 && copies[0].start == second && !slices.ContainsFunc(copies, e.protected.covers) {
			e.note(&node{start: second, first: second, end: len(e.lines)}, e.nodes[0], RepeatedFile)
			e.dropLines(second, len(e.lines))
		}
		return
	}
}

// repeatedSections removes a section or a labelled block that a sibling of the
// same name repeats, whole or as its beginning.
func (e *edit) repeatedSections(siblings []*node) {
	byWhole, byName := map[uint64]int{}, map[uint64]int{}
	// Where headings of one level stand for a hierarchy, an empty one names a new subject.
	lastSubject := -1
	for i, n := range siblings {
		if n.level == 0 {
			continue
		}
		if len(n.children) == 0 && !n.has(tasksHeadings) || n.kind == label && i > 0 && !e.followsOn(siblings[i-1], n) {
			lastSubject = i
		}
		if len(n.children) == 0 || e.managed[n.start] || e.managed[n.end-1] && e.managed[n.end] && !isBlank(e.verbatim(n.end, min(n.end+1, len(e.lines)))) ||
			n.inLog && (n.kind == label || dateIn(n.text) == "") || n.kind == label && n.holdsFrozen {
			continue
		}
		isSameSubject := func(j int) bool {
			isSlight := len(n.children) == 1 && n.children[0].end-n.children[0].start == 1
			isGeneric := genericKeys.is(n.text)
			dependsOnPlace := isGeneric && isSlight || n.kind == label && (isGeneric || isSlight) ||
				j > 0 && isSeries(siblings[j-1], siblings[i-1]) && !isSeries(siblings[i-1], n) && siblings[j-1].text != n.text && siblings[i-1].text != n.text
			return j == i-1 || j >= lastSubject && !dependsOnPlace
		}
		if j, ok := byWhole[n.whole]; ok && byName[n.identity] == j && isSameSubject(j) && e.remove(n, siblings[j], RepeatedSection) {
			continue
		}
		if j, ok := byName[n.identity]; ok && n.kind == section && isSameSubject(j) && !n.children[0].inLog {
			if e.begins(siblings[j], n) && e.remove(n, siblings[j], RepeatedSection) {
				continue
			}
			if e.begins(n, siblings[j]) {
				e.remove(siblings[j], n, RepeatedSection)
			}
		}
		byWhole[n.whole], byName[n.identity] = i, i
	}
}

// followsOn reports whether a label is of the same rank as the one before it,
// and not below it: written alike, with no prose between them that names a subject.
func (d *document) followsOn(previous, n *node) bool {
	style := func(n *node) [2]bool {
		return [2]bool{strings.Contains(d.lines[n.first], "**"), strings.HasSuffix(n.text, ":")}
	}
	return previous.kind == label && style(previous) == style(n) && len(previous.children) > 0 && previous.children[len(previous.children)-1].kind == item
}

// isSeries recognizes headings such as "Server A" and "Server B", or two dates.
func isSeries(a, b *node) bool {
	first, _, isPhrase := strings.Cut(a.text, " ")
	return a.text != b.text && (isPhrase && strings.HasPrefix(b.text, first+" ") || dateIn(a.text) != "" && dateIn(b.text) != "")
}

// begins reports whether long starts with all the lines of short, of which there are enough to be no chance.
func (d *document) begins(long, short *node) bool {
	const fewest = 3
	content := withoutClosingDividers(short.children)
	if len(content) == 0 {
		return false
	}
	a, b := d.textLines(long.start, long.end), d.textLines(short.start, content[len(content)-1].end)
	return len(b) >= fewest && len(a) > len(b) && d.sameLines(a[:len(b)], b)
}

// repeatedRuns removes statements that repeat, one for one, those just before them.
func (e *edit) repeatedRuns(siblings []*node) {
	last := map[uint64]int{}
	// kept is the run as it will remain, so that a third copy is compared with the first.
	var kept []*node
	for i := 0; i < len(siblings); {
		if j, ok := last[siblings[i].whole]; ok && i+len(kept)-j <= len(siblings) {
			original := kept[j:]
			if repeat := siblings[i : i+len(original)]; slices.EqualFunc(original, repeat, e.isCopy) && !repeat[len(repeat)-1].introduces() &&
				(len(repeat) == 1 || !slices.ContainsFunc(repeat, (*node).isImperative)) {
				for k, n := range repeat {
					e.remove(n, original[k], Duplicate)
				}
				i += len(repeat)
				continue
			}
		}
		last[siblings[i].whole], kept = len(kept), append(kept, siblings[i])
		i++
	}
}

func (e *edit) isCopy(original, n *node) bool {
	return original.whole == n.whole && n.isFact() && n.text != "" && !n.holdsFrozen && !n.isPromoted() && !n.any((*node).isEvent) && !e.protected.covers(n)
}

// introduces reports whether n is a bullet that labels the bullets after it.
func (n *node) introduces() bool { return n.leads && n.kind == item && isLabel(n.text) }

// repeatedPromotions removes an entry whose markers and text stand earlier too.
// The markers must survive: they stop OpenClaw from promoting the text again.
func (e *edit) repeatedPromotions() {
	first := map[[3]string]*node{}
	for _, n := range e.nodes {
		if !n.isPromoted() || n.holdsFrozen || len(n.children) > 0 || e.isDropped(n) {
			continue
		}
		key := [3]string{e.verbatim(n.start, n.first), scoreSuffix().ReplaceAllString(n.text, ""), n.project()}
		if original, ok := first[key]; ok {
			e.remove(n, original, RepeatedEntry)
		} else {
			first[key] = n
		}
	}
}
