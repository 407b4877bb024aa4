package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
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
	// holds remembers which word lists its text has been searched for.
	holds map[*prose.List]bool
	// knownDate is set by date.
	knownDate *string
	// reading is set by read.
	reading *reading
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
	inLog := parent.inLog || parent != d.root && len(parent.children) > 0 && d.introducesLog(parent)
	for i, n := range parent.children {
		d.nodes = append(d.nodes, n)
		n.parent = parent
		n.inLog = inLog
		n.text = d.textOf(n)
		n.identity = hash(parent.identity, n.text)
		n.frozen = d.isFrozen(n) || d.hasCommentAbove(parent.children, i)
		n.leads = d.leadsNextBlock(parent.children, i) || d.isLabelBullet(n)
		if n.kind == paragraph && n.leads && n.has(logHeadings) {
			inLog = true
		}
		d.describe(n)
		n.whole = d.ownHash(n)
		n.holdsFrozen = n.frozen
		for _, child := range withoutClosingDividers(n.children) {
			n.whole = mix(n.whole, child.whole)
			n.holdsFrozen = n.holdsFrozen || child.holdsFrozen
		}
	}
}

func (d *document) isFrozen(n *node) bool {
	return n.kind == opaque || n.kind == step || d.managed[n.first] || n.parent.frozen && n.parent.kind != section
}

// A comment that we do not know may belong to the line under it.
func (d *document) hasCommentAbove(siblings []*node, i int) bool {
	if i == 0 || siblings[i].kind == section {
		return false
	}
	above := siblings[i-1]
	return above.end == siblings[i].start && d.isComment(above) && !d.managed[above.start]
}

// leadsNextBlock reports whether steps or code follow the block at index i, or a list follows its prose.
func (d *document) leadsNextBlock(siblings []*node, i int) bool {
	if i+1 == len(siblings) {
		return false
	}
	next := siblings[i+1]
	isCode := next.kind == opaque && !d.isComment(next)
	isListAfterProse := siblings[i].kind == paragraph && next.kind == item
	return next.kind == step || isCode || isListAfterProse
}

// isLabelBullet recognizes a bullet that heads those after it. A rule in bold is only stressed.
func (d *document) isLabelBullet(n *node) bool {
	if n.kind != item || len(n.children) > 0 || n.isPromoted() || !isLabel(prose.WithoutBullet(d.lines[n.ownEnd-1])) {
		return false
	}
	return strings.HasSuffix(n.text, ":") || !n.has(ruleWords)
}

// ownHash is equal for two blocks only if their own texts differ in nothing that could matter.
func (d *document) ownHash(n *node) uint64 {
	h := hash(uint64(n.kind)<<8|uint64(n.level), n.text)
	if n.frozen || n.inLog || n.isPromoted() {
		return hash(h, d.verbatim(n.start, n.ownEnd))
	}
	if d.hasPlusMarker(n) {
		h = hash(h, "+")
	}
	if strings.HasSuffix(trimEnd(d.lines[n.ownEnd-1]), ".") && endsInExactValue(n.text) {
		h = hash(h, ".")
	}
	return h
}

// Beside a minus, a plus means "for" or "added". Before a key and its value it is only a bullet.
func (d *document) hasPlusMarker(n *node) bool {
	return n.kind == item && strings.HasPrefix(strings.TrimSpace(d.lines[n.first]), "+") && !strings.Contains(n.text, ": ")
}

var secretKey = lazy.Compile(`(?i)pass|secret|token|kennwort|пароль|密码`)

// endsInExactValue reports whether a dot after text could be part of a host, a path, a pattern or a secret.
func endsInExactValue(text string) bool {
	if strings.ContainsAny(lastWord(text), `./\@=_*$^`) {
		return true
	}
	key, _, isPair := keyValue(text)
	return isPair && secretKey().MatchString(key)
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
	return normalize(prose.WithoutBullet(own))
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

// introducesLog recognizes a date, a heading such as "Expenses" or "How to", and the label "To restart it:".
func (d *document) introducesLog(n *node) bool {
	if d.isTitle(n) || n.isPromotedSection() {
		return false
	}
	return n.statesAim() || startsWithTime(n.text) || n.has(logHeadings) || n.has(stepsHeadings)
}

func (n *node) statesAim() bool { return n.kind == label && strings.HasPrefix(n.text, "To ") }

var fileTitle = lazy.Compile(`(?i)memor|mémoire|gedächtnis|память|记忆|記憶|메모리`)

// isTitle reports whether n is a top heading that names the file, not a subject.
func (d *document) isTitle(n *node) bool {
	if n.level != 1 {
		return false
	}
	top := d.root.children
	spansFile := n == top[0] && n.end == top[len(top)-1].end
	return fileTitle().MatchString(n.text) || spansFile && slices.ContainsFunc(n.children, (*node).isSection)
}

func (n *node) isSection() bool { return n.kind == section }

// isPromoted reports whether n is a bullet under OpenClaw's promotion markers.
func (n *node) isPromoted() bool { return n.start < n.first }

func (n *node) isPromotedSection() bool {
	if !n.isSection() {
		return false
	}
	return strings.HasPrefix(n.text, "Promoted From Short-Term Memory") || strings.HasPrefix(n.text, "Consolidated Memory")
}

// isFact reports whether n is a statement: a bullet or prose.
func (n *node) isFact() bool { return n.kind == item || n.kind == paragraph }

var datedAmount = lazy.Compile(`\d.* \(\d{4}-\d\d-\d\d\)$`)

// isEvent reports whether a second copy of n could mean that it happened again.
func (n *node) isEvent() bool {
	if n.inLog || startsWithTime(n.text) || n.isTicked() {
		return true
	}
	if n.isPair() {
		return false
	}
	return eventStarts.Starts(n.text) || n.has(eventWords) || datedAmount().MatchString(n.text) || n.isShortDatedEntry()
}

// isShortDatedEntry recognizes "4 units" under "Insulin (2026-05-11)".
func (n *node) isShortDatedEntry() bool {
	const mostWords, longestHeading = 4, 200
	heading := n.parent.text[:min(len(n.parent.text), longestHeading)]
	return strings.Count(n.text, " ") < mostWords && n.parent.level > 1 && dateIn(heading) != ""
}

// date returns the first date in n's own text, or "". It remembers, as each line under a heading asks.
func (n *node) date() string {
	if n.knownDate == nil {
		date := dateIn(n.text)
		n.knownDate = &date
	}
	return *n.knownDate
}

func (n *node) isPair() bool {
	_, _, isPair := keyValue(n.text)
	return isPair
}

func (n *node) isOpenTask() bool { return strings.HasPrefix(n.text, "[ ]") }

// isTicked reports whether n has a checkbox with any mark in it.
func (n *node) isTicked() bool {
	return strings.HasPrefix(n.text, "[") && !n.isOpenTask() && checkbox().MatchString(n.text+" ")
}

// has reports whether n's own text holds an entry of list. A heading remembers, as each line under it asks.
func (n *node) has(list *prose.List) bool {
	if len(n.children) == 0 {
		return list.In(n.text)
	}
	found, isKnown := n.holds[list]
	if isKnown {
		return found
	}
	if n.holds == nil {
		n.holds = map[*prose.List]bool{}
	}
	n.holds[list] = list.In(n.text)
	return n.holds[list]
}

// under reports whether one of n's headings, labels or parents holds a word of v.
func (n *node) under(v *prose.List) bool {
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
