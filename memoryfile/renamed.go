package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/prose"
)

// renamedSections removes a section that was saved again under a longer heading, with all of its lines.
func (e *edit) renamedSections(siblings []*node) {
	const fewestLines, mostAlike = 2, 8
	// Sections by each of their lines, so that only those with a line in common are compared.
	holders := map[uint64][]*node{}
	for _, s := range siblings {
		for _, line := range s.children {
			if s.kind == section {
				holders[line.whole] = append(holders[line.whole], s)
			}
		}
	}
	for _, short := range siblings {
		lines := withoutClosingDividers(short.children)
		if short.kind != section || len(lines) < fewestLines || short.inLog || lines[0].inLog || !e.mayBeRepeated(short) {
			continue
		}
		alike := holders[lines[0].whole]
		if len(alike) > mostAlike {
			continue
		}
		isOther := func(s *node) bool { return addedWords(short, s) == nil || !holdsInOrder(s, lines) }
		longer := slices.DeleteFunc(slices.Clone(alike), isOther)
		// Two longer headings are two subjects.
		if len(longer) == 1 && !longer[0].isPromotedSection() {
			e.settle(short, longer[0], RepeatedSection, e.isSameSubject(short, longer[0], siblings))
		}
	}
}

// addedWords returns the words that long's heading has besides all of short's, or nil if it lacks one.
func addedWords(short, long *node) []string {
	own, words := headingWords(short), headingWords(long)
	if len(own) == 0 || !all(own, func(word string) bool { return slices.Contains(words, word) }) {
		return nil
	}
	var added []string
	for _, word := range words {
		if !slices.Contains(own, word) {
			added = append(added, word)
		}
	}
	return added
}

func headingWords(n *node) (words []string) {
	for start, end := range prose.Words(n.text, "") {
		words = append(words, strings.ToLower(n.text[start:end]))
	}
	return words
}

func holdsInOrder(section *node, lines []*node) bool {
	for _, n := range section.children {
		if len(lines) > 0 && n.whole == lines[0].whole {
			lines = lines[1:]
		}
	}
	return len(lines) == 0
}

// isSameSubject reports whether the longer heading cannot be a second subject with the same lines, as "Shop (north)" can.
// Either it adds only a date or a word such as "updated", or most of the lines name a subject or an identifier.
func (d *document) isSameSubject(short, long *node, siblings []*node) bool {
	const fewestLines = 3
	isNamesake := func(s *node) bool {
		return s != short && (s.identity == short.identity || s != long && addedWords(short, s) != nil)
	}
	if slices.ContainsFunc(siblings, isNamesake) || d.mayBeAnotherRound(short) {
		return false
	}
	dated := &node{text: withoutDates(long.text)}
	added := strings.Join(addedWords(short, dated), " ")
	if all(strings.Fields(without(added, updatesHeadings, latestWords, generalHeadings, genericKeys)), prose.IsLinkWord) {
		return true
	}
	lines := withoutClosingDividers(short.children)
	telling := 0
	for _, n := range lines {
		if n.isFact() && (n.read().subject >= definite || slices.ContainsFunc(n.read().words, isIdentifier)) {
			telling++
		}
	}
	mayNameAnother := environments.In(added) || namesItself(dated) || slices.ContainsFunc(lines, (*node).isRule)
	return len(lines) >= fewestLines && 2*telling > len(lines) && !mayNameAnother
}
