package memoryfile

import (
	"slices"
	"strings"
	"unicode"
)

// repeatedSections removes a section or a labelled block that a sibling of the
// same name repeats, whole or as its beginning.
func (e *edit) repeatedSections(siblings []*node) {
	byName := map[uint64]int{}
	lastSubject := -1
	for i, n := range siblings {
		if n.level == 0 {
			continue
		}
		if e.startsSubject(siblings, i) {
			lastSubject = i
		}
		if !e.mayBeRepeated(n) {
			continue
		}
		j, seen := byName[n.identity]
		if seen && (j == i-1 || j >= lastSubject) {
			e.settleSections(siblings, stretch{j, i})
		}
		if !e.isDropped(n) {
			byName[n.identity] = i
		}
	}
}

// startsSubject recognizes, where headings of one level stand for a hierarchy, one that is above those after it.
func (d *document) startsSubject(siblings []*node, i int) bool {
	n := siblings[i]
	isEmpty := len(n.children) == 0 && !n.has(tasksHeadings)
	return isEmpty || n.kind == label && i > 0 && !d.followsOn(siblings[i-1], n)
}

// followsOn reports whether a label is of the same rank as the one before it,
// and not below it: written alike, with no prose between them that names a subject.
func (d *document) followsOn(previous, n *node) bool {
	isBold := func(n *node) bool { return strings.Contains(d.lines[n.first], "**") }
	hasColon := func(n *node) bool { return strings.HasSuffix(n.text, ":") }
	areWrittenAlike := isBold(previous) == isBold(n) && hasColon(previous) == hasColon(n)
	endsInBullet := len(previous.children) > 0 && previous.children[len(previous.children)-1].kind == item
	return previous.kind == label && areWrittenAlike && endsInBullet
}

func (d *document) mayBeRepeated(n *node) bool {
	isUndatedEntry := n.inLog && (n.kind == label || dateIn(n.text) == "") && !isTimestampedEntry(n)
	labelsCode := n.kind == label && n.holdsFrozen
	return len(n.children) > 0 && !isUndatedEntry && !labelsCode && !d.cutsManagedBlock(n)
}

// cutsManagedBlock reports whether another tool's block reaches past either end of n.
func (d *document) cutsManagedBlock(n *node) bool {
	goesOn := d.managed[n.end-1] && d.managed[n.end] && !isBlank(d.verbatim(n.end, min(n.end+1, len(d.lines))))
	return d.managed[n.start] || goesOn
}

// settleSections deals with two siblings of one name, if one says all that the other does.
func (e *edit) settleSections(siblings []*node, s stretch) {
	earlier, later := siblings[s.first], siblings[s.second]
	mayGrow := later.kind == section && !later.children[0].inLog
	switch {
	case earlier.whole == later.whole, mayGrow && e.begins(earlier, later):
		e.settle(later, earlier, RepeatedSection, e.isSameSection(siblings, s, later))
	case mayGrow && e.begins(later, earlier):
		e.settle(earlier, later, RepeatedSection, e.isSameSection(siblings, s, earlier))
	}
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

// isSameSection reports whether the section n is proven to be about the same thing at both places.
func (d *document) isSameSection(siblings []*node, s stretch, n *node) bool {
	if isTimestampedEntry(n) && siblings[s.first].whole == siblings[s.second].whole && !genericKeys.Is(n.text) {
		return true
	}
	if d.mayBeAnotherRound(n) {
		return false
	}
	// Step back over the sections that are repeated along with it, to those that could be two subjects.
	a, b := s.first-1, s.second-1
	for a >= 0 && b > s.first && s.first-a < reach && siblings[a].identity == siblings[b].identity {
		a, b = a-1, b-1
	}
	if b == s.first {
		return true
	}
	if needsSubject(n) {
		return false
	}
	if a < 0 || namesItself(n) {
		return true
	}
	return !areParallelSections(siblings[a], siblings[b], n) && d.standsByItself(n, siblings[a], siblings[b])
}

// mayBeAnotherRound reports whether n, which has no date, holds only amounts or has a place in a sequence.
func (d *document) mayBeAnotherRound(n *node) bool {
	return dateIn(n.text) == "" && (d.isInSequence(n) || all(n.children, givesAmount))
}

// needsSubject recognizes a block such as "Status" with one line, which says nothing out of its place.
func needsSubject(n *node) bool {
	isSlight := len(n.children) == 1 && n.children[0].end-n.children[0].start == 1
	if n.kind == label {
		return isSlight || genericKeys.Is(n.text)
	}
	return isSlight && genericKeys.Is(n.text)
}

// namesItself reports whether a heading has a date, a number or a host in it.
func namesItself(n *node) bool {
	isNumbered := strings.IndexFunc(n.text, unicode.IsDigit) == 0 && dateIn(n.text) == ""
	return !isNumbered && (strings.ContainsFunc(n.text, unicode.IsDigit) || slices.ContainsFunc(bareWords(n.text), isIdentifier))
}

// standsByItself reports whether a line of n gives a subject, or n is too long to be equal by chance.
// Length shows nothing where the blocks above both copies are shorter, and may only introduce it.
func (d *document) standsByItself(n, aboveOne, aboveOther *node) bool {
	const fewestLines = 3
	length := func(block *node) int { return len(d.textLines(block.ownEnd, block.end)) }
	isIntroduced := max(length(aboveOne), length(aboveOther)) < min(length(n), fewestLines) && !aboveOne.has(factsHeadings)
	hasSubject := func(line *node) bool { return line.isFact() && line.read().subject >= definite }
	return length(n) >= fewestLines && !isIntroduced || n.any(hasSubject)
}

// areParallelSections reports whether the blocks above two copies of n look like two subjects of one kind.
func areParallelSections(a, b, n *node) bool {
	if isSeries(a, b) {
		return !isSeries(b, n)
	}
	if len(a.children) == 0 || len(b.children) == 0 {
		return false
	}
	x, y := a.children[0], b.children[0]
	key, _, isPair := keyValue(x.text)
	sharesKey := isPair && strings.HasPrefix(y.text, key+": ") && !strings.HasPrefix(n.children[0].text, key+": ")
	// A line of prose under a heading says who or what it is, and leaves the details to what follows.
	areIntroductions := x.kind == paragraph && y.kind == paragraph && n.children[0].kind != paragraph
	areRoles := isRole(a.text+" "+x.text) && isRole(b.text+" "+y.text)
	return sharesKey || areIntroductions || areRoles || areParallel(x.read(), y.read())
}

// isSeries recognizes headings such as "Server A" and "Server B", "edge-1" and "edge-2", or two dates.
func isSeries(a, b *node) bool {
	first, _, isPhrase := strings.Cut(a.text, " ")
	sharesFirstWord := isPhrase && strings.HasPrefix(b.text, first+" ")
	return a.text != b.text && (sharesFirstWord || namesItself(a) && namesItself(b))
}
