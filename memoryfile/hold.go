package memoryfile

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
)

// Hold says why a line stays in the file.
type Hold string

// The holds that code puts on a line, whatever a model says of it.
const (
	heldByUser      Hold = "you chose to keep it"
	heldAsSecret    Hold = "it may hold a secret"
	heldAsManaged   Hold = "it belongs to another tool"
	heldAsLink      Hold = "it links to another note"
	heldAsComing    Hold = "its date is yet to come"
	heldAsOpenTask  Hold = "it is an open task"
	heldAsRule      Hold = "it reads as a rule, or stands under one"
	heldAsProcedure Hold = "it is part of a procedure"
	heldBesidePlan  Hold = "it stands beside a date that is yet to come"
)

// holdOn returns why n may not move, or "".
func (m *mover) holdOn(n *node) Hold {
	if n == m.root {
		return ""
	}
	if _, isKnown := m.holds[n]; !isKnown {
		m.findHoldsUnder(n.parent)
	}
	return m.holds[n]
}

func (m *mover) findHoldsUnder(parent *node) {
	inherited := m.holdOn(parent)
	shared := m.holdOnBody(parent)
	for _, unit := range m.unitsOf(parent) {
		hold := inherited
		if hold == "" {
			hold = m.holdOnUnit(unit, shared)
		}
		for _, n := range unit {
			m.holds[n] = hold
		}
	}
}

// holdOnUnit takes the hold that the lines around a unit share. A heading starts afresh.
func (m *mover) holdOnUnit(unit []*node, shared Hold) Hold {
	if len(unit) == 1 && unit[0].isHeading() {
		return m.holdOnHeading(unit[0])
	}
	if shared == heldAsProcedure {
		return shared
	}
	if hold := m.holdWithin(unit); hold != "" {
		return hold
	}
	return shared
}

// holdOnBody returns what holds all the lines right under a heading.
func (m *mover) holdOnBody(parent *node) Hold {
	switch {
	case m.holdsNamedSteps(parent), isBulletedProcedure(parent):
		return heldAsProcedure
	case m.holdsPlan(parent):
		return heldBesidePlan
	}
	return ""
}

// holdWithin returns the first hold that a line of the blocks has of its own.
func (m *mover) holdWithin(blocks []*node) Hold {
	for _, n := range blocks {
		if hold := m.holdOnLine(n); hold != "" {
			return hold
		}
		if hold := m.holdWithin(n.children); hold != "" {
			return hold
		}
	}
	return ""
}

var linkToNote = lazy.Compile(`\]\([^):]+\.md(?:#[^)]*)?\)|\[\[[^\]]+\]\]`)

func (m *mover) holdOnLine(n *node) Hold {
	switch {
	case n.level > 0:
		return m.holdOnHeading(n)
	case m.Protected[n.id()]:
		return heldByUser
	case m.holdsSecret(n.first, n.ownEnd):
		return heldAsSecret
	case m.managed[n.first], m.isComment(n), isPointer(n.text):
		return heldAsManaged
	case linkToNote().MatchString(n.text):
		return heldAsLink
	case m.isComing(n.statement()), m.holdsComingDay(n.statement(), n.headingDate()):
		return heldAsComing
	case n.isUnfinished() && !orderWords.In(n.text):
		return heldAsOpenTask
	case n.isRule(), negations.Starts(n.statement()), fromNowOn.In(n.text):
		return heldAsRule
	}
	return ""
}

// holdOnHeading returns what holds a heading or a label, and so all that is under it.
func (m *mover) holdOnHeading(n *node) Hold {
	switch {
	case m.isTitle(n), n.isPromotedSection():
		return ""
	case m.holdsSecret(n.first, n.ownEnd):
		return heldAsSecret
	case n.has(ruleWords), n.has(rulesHeadings), isStressed(n.text):
		return heldAsRule
	case n.kind == label && len(n.children) == 0 && n.has(openWords):
		return heldAsOpenTask
	case n.has(stepsHeadings), n.statesAim():
		return heldAsProcedure
	case m.holdsComingDate(n.text), m.holdsComingYear(n.text) && !isYearOfLog(n):
		return heldAsComing
	}
	return ""
}

// isYearOfLog recognizes a heading such as "Journal 2027", which covers the past as well.
func isYearOfLog(n *node) bool {
	return n.has(logHeadings) || !strings.ContainsFunc(n.text, unicode.IsLetter)
}

func (m *mover) holdsSecret(start, end int) bool {
	return slices.ContainsFunc(m.lines[start:end], m.IsSecret)
}

// isHeading reports whether n is a heading or a label with something under it.
func (n *node) isHeading() bool { return n.level > 0 && len(n.children) > 0 }

// isUnfinished reports whether n is a task that is not marked as done.
func (n *node) isUnfinished() bool {
	if n.kind == divider || n.isTicked() {
		return false
	}
	saysOpen := strings.Contains(n.text, "[ ]") || n.has(openWords)
	return (saysOpen || n.isInOpenList()) && !isFinishedTask(n)
}

// isInOpenList reports whether n stands in a list of tasks, with no mark of being done from there down to it.
func (n *node) isInOpenList() bool {
	list := n.parent
	for list != nil && !list.has(tasksHeadings) && !list.has(openWords) {
		list = list.parent
	}
	if list == nil {
		return false
	}
	for p := n; p != list.parent; p = p.parent {
		if doneMark().MatchString(p.text) {
			return false
		}
	}
	return true
}

// holdsPlan reports whether a line right under n has a date that is yet to come. Those around it may be its details.
func (m *mover) holdsPlan(n *node) bool {
	isComing := func(line *node) bool { return m.holdsComingDate(line.text) }
	return slices.ContainsFunc(n.children, func(child *node) bool {
		return child.level == 0 && !child.isPromoted() && child.any(isComing)
	})
}
