package memoryfile

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// move sorts one dated section into history and what is still in force.
type move struct {
	*document
	calendar
	// moved has the lines that leave the file. The archive gets copied: the same, and the headings over them.
	moved, copied map[int]bool
}

// sort marks the lines of a section or a label that are history, and reports whether any others stay.
func (m *move) sort(n *node) (stays bool) {
	if m.isLiveHeading(n) || m.holdsProcedure(n) || m.holdsPlan(n) {
		return true
	}
	if isBulletedProcedure(n) && slices.ContainsFunc(n.children, m.holdsWhatStays) {
		return true
	}
	before := len(m.moved)
	stays = m.managed[n.first]
	for _, unit := range m.unitsOf(n.children) {
		switch {
		case len(unit) == 1 && unit[0].level > 0:
			stays = m.sort(unit[0]) || stays
		case slices.ContainsFunc(unit, m.holdsWhatStays):
			stays = true
		default:
			for _, block := range unit {
				m.take(block)
			}
		}
	}
	if len(m.moved) > before {
		mark(m.copied, n.start, n.ownEnd)
	}
	if !stays {
		m.take(n)
	}
	return stays
}

func (m *move) take(n *node) {
	mark(m.moved, n.start, n.end)
	mark(m.copied, n.start, n.end)
}

func mark(lines map[int]bool, start, end int) {
	for i := start; i < end; i++ {
		lines[i] = true
	}
}

// unitsOf groups the blocks that move or stay together: a procedure from its lead-in to
// its last step and what that leads, and a rule or a comment with all that it introduces.
func (m *move) unitsOf(blocks []*node) (units [][]*node) {
	lastStep := -1
	for i, n := range blocks {
		if isStep(n) {
			lastStep = i
		}
	}
	for start := 0; start < len(blocks); {
		end := start + 1
		for end < len(blocks) && m.continuesUnit(blocks[start:end], blocks[end]) {
			end++
		}
		if slices.ContainsFunc(blocks[start:end], isStep) {
			end = max(end, lastStep+1)
			for end < len(blocks) && blocks[end].kind == opaque {
				end++
			}
		}
		units = append(units, blocks[start:end])
		start = end
	}
	return units
}

func (m *move) continuesUnit(unit []*node, next *node) bool {
	isLed := unit[len(unit)-1].leads && next.kind != item
	return next.level == 0 && (isLed || m.governs(unit[0]))
}

// governs reports whether n stays, and keeps the blocks after it up to the next heading.
func (m *move) governs(n *node) bool {
	return n.level == 0 && (n.leads || m.isComment(n)) && m.holdsWhatStays(n)
}

func (m *move) holdsWhatStays(n *node) bool { return n.any(m.mustStay) }

func (m *move) mustStay(n *node) bool {
	if n.level > 0 {
		return m.isLiveHeading(n)
	}
	return n.isRule() || n.isOpenTask() || m.managed[n.first] || m.isComment(n) || m.isComing(n.statement())
}

func (m *move) isComing(text string) bool { return m.holdsComingDate(text) || m.holdsComingYear(text) }

// isLiveHeading reports whether a heading or a label is over a rule, a procedure, or something yet to come.
func (m *move) isLiveHeading(n *node) bool {
	return n.has(ruleWords) || n.has(rulesHeadings) || n.has(stepsHeadings) || isStressed(n.text) || m.isComing(n.text)
}

func (m *move) isUnderLiveHeading(n *node) bool {
	for p := n.parent; p != m.root; p = p.parent {
		// A heading such as "Journal 2027" covers the past as well.
		isYearOnly := !m.holdsComingDate(p.text) && (p.has(logHeadings) || !strings.ContainsFunc(p.text, unicode.IsLetter))
		if !m.isTitle(p) && !isYearOnly && m.isLiveHeading(p) {
			return true
		}
	}
	return false
}

var (
	doneMark = lazy.Compile(`(?i)[✅✔✓☑]|\b(?:done|completed?|finished)\b|完成|完了`)
	stress   = lazy.Compile(`[!！❗‼🔴🛑📌]|\p{Lu}{6}|\p{Lu}{3} \p{Lu}{4}`)
	// The ways to number a step that Markdown does not know.
	stepNumber = lazy.Compile(`(?i)^(?:\d\d?[.)] |\d\d?[、）]|[(（]\d\d?[)）]|[①-⑳]|\d\x{FE0F}|\pL+ \d\d?[:.] |第.{1,2}步)`)
)

// isStressed recognizes a warning in any language by its capitals or its marks.
func isStressed(heading string) bool {
	return stress().MatchString(heading) && !doneMark().MatchString(heading)
}

func isStep(n *node) bool {
	return n.kind == step || n.kind != opaque && stepNumber().MatchString(n.text) && !monthName().MatchString(strings.Fields(n.text)[0])
}

// holdsProcedure reports whether n has numbered steps under a name. Its date then says when they were laid down.
// Under a bare date, or a heading that says "done", they are a day's work.
func (m *move) holdsProcedure(n *node) bool {
	hasName := slices.ContainsFunc(prose.LowerWords(n.text), func(word string) bool {
		return strings.ContainsFunc(word, unicode.IsLetter) && !isDatePart(word) && !weekdays.Is(word)
	})
	hasSteps := slices.ContainsFunc(n.children, isStep)
	return hasName && hasSteps && !doneMark().MatchString(n.text) && !n.isPromotedSection()
}

// isBulletedProcedure recognizes steps without numbers: a list after a colon, or several bullets that give an order.
func isBulletedProcedure(n *node) bool {
	orders := 0
	for _, child := range n.children {
		if child.kind == item && (imperatives.Starts(child.text) || directives.Starts(child.text)) {
			orders++
		}
	}
	return orders > 1 || n.kind == label && strings.HasSuffix(n.text, ":")
}

// holdsPlan reports whether a line right under n has a date that is yet to come. Those around it may be its details.
func (m *move) holdsPlan(n *node) bool {
	isComing := func(line *node) bool { return m.holdsComingDate(line.text) }
	return slices.ContainsFunc(n.children, func(child *node) bool {
		return child.level == 0 && !child.isPromoted() && child.any(isComing)
	})
}
