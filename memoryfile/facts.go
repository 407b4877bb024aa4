package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/lazy"
)

// facts are what the rules know of a node beyond its place.
type facts struct {
	// identity covers its text and that of its headings, label and parents.
	identity uint64
	// whole covers its text and that of all its children.
	whole uint64
	// frozen is set on and in code, tables, steps and other tools' blocks, and
	// holdsFrozen on all that has such a thing inside.
	frozen, holdsFrozen bool
	// inLog is set where lines are events or steps, so that a repeat means "again".
	inLog bool
	// leads is set on a line that introduces the blocks after it.
	leads bool
	// holds remembers which vocabularies its text has been searched for.
	holds map[*vocabulary]bool
}

// hash is FNV-1a. Identities are stored, so it must not change.
func hash(seed uint64, text string) uint64 {
	h := seed ^ 14695981039346656037
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	return mix(h, uint64(len(text)))
}

func mix(h, next uint64) uint64 {
	h = (h ^ h>>29 ^ next*0x9E3779B97F4A7C15) * 0xBF58476D1CE4E5B9
	return h ^ h>>32
}

// describe fills in the text and facts of all that is under parent.
func (d *document) describe(parent *node) {
	childrenInLog := parent.inLog || parent != d.root && len(parent.children) > 0 && d.introducesLog(parent)
	for i, n := range parent.children {
		n.parent, d.nodes = parent, append(d.nodes, n)
		n.inLog = childrenInLog
		n.frozen = parent.frozen && parent.kind != section || n.kind == opaque || n.kind == step || d.managed[n.first] ||
			i > 0 && n.kind != section && d.isCommentAbove(parent.children[i-1], n)
		if i+1 < len(parent.children) {
			next := parent.children[i+1]
			isExhibit := next.kind == step || next.kind == opaque && !d.isComment(next)
			n.leads = isExhibit || n.kind == paragraph && next.kind == item
		}
		n.text = d.textOf(n)
		if n.kind == item && len(n.children) == 0 && !n.isPromoted() && isLabel(withoutBullet(d.lines[n.ownEnd-1])) {
			// A rule in bold is only stressed.
			n.leads = n.leads || strings.HasSuffix(n.text, ":") || !n.has(ruleWords)
		}
		childrenInLog = childrenInLog || n.kind == paragraph && n.leads && n.has(logHeadings)
		n.identity = hash(parent.identity, n.text)
		n.whole = hash(uint64(n.kind)<<8|uint64(n.level), n.text)
		if n.frozen || n.inLog || n.isPromoted() {
			n.whole = hash(n.whole, d.verbatim(n.start, n.ownEnd))
		}
		n.holdsFrozen = n.frozen
		d.describe(n)
		for _, child := range withoutClosingDividers(n.children) {
			n.whole, n.holdsFrozen = mix(n.whole, child.whole), n.holdsFrozen || child.holdsFrozen
		}
	}
}

func withoutClosingDividers(nodes []*node) []*node {
	for len(nodes) > 0 && nodes[len(nodes)-1].kind == divider {
		nodes = nodes[:len(nodes)-1]
	}
	return nodes
}

func (d *document) textOf(n *node) string {
	own := d.verbatim(n.first, n.ownEnd)
	switch n.kind {
	case opaque, step, divider:
		return own
	case section:
		return normalize(strings.TrimLeft(own, "# "))
	}
	return normalize(withoutBullet(own))
}

// verbatim returns lines [start, end) without their endings.
func (d *document) verbatim(start, end int) string {
	if end == start+1 {
		return trimEnd(d.lines[start])
	}
	lines := make([]string, 0, end-start)
	for _, line := range d.lines[start:end] {
		lines = append(lines, trimEnd(line))
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

func (d *document) isComment(n *node) bool {
	return n.kind == opaque && strings.HasPrefix(strings.TrimSpace(d.lines[n.start]), "<!--")
}

// A comment that we do not know may belong to the line under it.
func (d *document) isCommentAbove(above, n *node) bool {
	return above.end == n.start && d.isComment(above) && !d.managed[above.start]
}

func (d *document) introducesLog(n *node) bool {
	return !d.isTitle(n) && !n.isPromotedSection() &&
		(startsWithTime(n.text) || n.has(logHeadings) || n.has(stepsHeadings) || n.kind == label && strings.HasPrefix(n.text, "To "))
}

var fileTitle = lazy.Compile(`(?i)memor|mémoire|gedächtnis|память|记忆|記憶|메모리`)

// isTitle reports whether n is a top heading that names the file, not a subject.
func (d *document) isTitle(n *node) bool {
	return n.level == 1 && (fileTitle().MatchString(n.text) ||
		n == d.root.children[0] && n.end == d.root.children[len(d.root.children)-1].end && slices.ContainsFunc(n.children, (*node).isSection))
}

func (n *node) isSection() bool { return n.kind == section }

// isPromoted reports whether n is a bullet under OpenClaw's promotion markers.
func (n *node) isPromoted() bool { return n.start < n.first }

func (n *node) isPromotedSection() bool {
	return n.kind == section && (strings.HasPrefix(n.text, "Promoted From Short-Term Memory") || strings.HasPrefix(n.text, "Consolidated Memory"))
}

// isFact reports whether n is a statement: a bullet or prose.
func (n *node) isFact() bool { return n.kind == item || n.kind == paragraph }

var datedAmount = lazy.Compile(`\d.* \(\d{4}-\d\d-\d\d\)$`)

// isEvent reports whether a second copy of n could mean that it happened again.
func (n *node) isEvent() bool {
	const longestEntry = 4
	if n.inLog || startsWithTime(n.text) || strings.HasPrefix(strings.ToLower(n.text[:min(len(n.text), 3)]), "[x]") {
		return true
	}
	if _, _, isPair := keyValue(n.text); isPair {
		return false
	}
	return eventStarts.starts(n.text) || n.has(eventWords) || datedAmount().MatchString(n.text) ||
		strings.Count(n.text, " ") < longestEntry && n.parent.level > 1 && dateIn(n.parent.text[:min(len(n.parent.text), 200)]) != ""
}

func (n *node) has(v *vocabulary) bool {
	found, known := n.holds[v]
	if !known {
		if found = v.in(n.text); len(n.children) > 0 {
			if n.holds == nil {
				n.holds = map[*vocabulary]bool{}
			}
			n.holds[v] = found
		}
	}
	return found
}

// under reports whether one of n's headings, labels or parents holds a word of v.
func (n *node) under(v *vocabulary) bool {
	return n.parent != nil && (n.parent.has(v) || n.parent.under(v))
}

// isRule reports whether n may be a rule or a hard constraint. It errs towards yes.
func (n *node) isRule() bool {
	for p := n.parent; p != nil && p.kind != section; p = p.parent {
		if p.has(ruleWords) {
			return true
		}
	}
	return n.kind != divider && (n.has(ruleWords) || strings.HasPrefix(n.text, "No ") || n.under(rulesHeadings))
}

// any reports whether n, or a node under it, passes test.
func (n *node) any(test func(*node) bool) bool {
	return test(n) || slices.ContainsFunc(n.children, func(child *node) bool { return child.any(test) })
}
