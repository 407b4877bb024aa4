package memoryfile

import (
	"slices"
	"strings"
	"unicode"
)

// isEmptyHeading recognizes a section with nothing in it. The last may be about to be filled.
func (m *mover) isEmptyHeading(n *node) bool {
	if len(withoutClosingDividers(n.children)) > 0 || m.isTitle(n) || !m.isMereName(n) {
		return false
	}
	if n.isPromotedSection() {
		return true
	}
	isLast := all(m.lines[n.end:], isBlank)
	return !isLast && n.level > 1 && !m.mayHeadSiblings(n)
}

// mayHeadSiblings recognizes a subject whose sections have the same level as itself: "Anna", "Contact", "Bram", "Contact".
func (m *mover) mayHeadSiblings(n *node) bool {
	later := n.later()
	if len(later) == 0 || len(n.children) > 0 {
		return false
	}
	next := later[0]
	isNamed := slices.ContainsFunc(bareWords(n.text), isGivenName) || environments.In(n.text) || m.holdsName(n)
	datesNext := dateIn(n.text) != "" && dateIn(next.text) == ""
	needsSubject := genericKeys.Is(next.text) || attributes.Is(next.text) || len(m.nodesWith(next.id())) > 1
	return isNamed || datesNext || needsSubject || next.start == n.end
}

// holdsName recognizes "Project Falcon", in a file whose other headings do not give every word a capital.
func (d *document) holdsName(heading *node) bool {
	hasInnerCapital := func(n *node) bool {
		words := bareWords(n.text)
		return n.isSection() && len(words) > 1 && isCapitalized(words[len(words)-1])
	}
	isStyle := func(n *node) bool { return n.isHeading() && hasInnerCapital(n) }
	isPlural := endsInS(lastWord(heading.text))
	return hasInnerCapital(heading) && !isPlural && !slices.ContainsFunc(heading.parent.children, isStyle)
}

// isMereName reports whether a heading only names what is under it, and states nothing of its own.
func (m *mover) isMereName(n *node) bool {
	const mostWords = 4
	if n.isPromotedSection() || n.parent.isPromotedSection() || isBareDate(n.text) {
		return true
	}
	name := strings.TrimFunc(withoutDates(n.text), func(r rune) bool { return !isInWord(r) })
	r := readText(name)
	isStatement := r.form != caption && r.form != fragment && r.form != phrase || strings.ContainsAny(n.text, "?？")
	hasDetail := strings.ContainsFunc(name, unicode.IsDigit) || exactValue().MatchString(name) || apposition().MatchString(name)
	return !isStatement && !hasDetail && len(r.words) <= mostWords && !slices.ContainsFunc(r.words, isVerbOrPreposition)
}

func isVerbOrPreposition(word string) bool {
	return isVerb(word) || changeVerb().MatchString(word) || prepositions.Is(word) && !strings.EqualFold(word, "and")
}
