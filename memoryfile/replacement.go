package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/term"
)

// replacedLines returns a parcel for each line that a finding removes, where code has nothing against it.
func (m *mover) replacedLines() (parcels []parcel) {
	isPacked := map[*node]bool{}
	for _, f := range m.Review.Findings {
		survivor := m.lastSurvivor(f)
		copies := m.nodesWith(f.Remove)
		// Equal lines under one heading may be of two subjects, unless that heading is a day.
		if survivor == nil || len(copies) > 1 && !isBareDate(copies[0].parent.text) {
			continue
		}
		for _, n := range copies {
			if !isPacked[n] && m.mayGoFor(n, survivor, f.Reason) {
				isPacked[n] = true
				isReplaced := f.Reason == Outdated && m.belongsInPlaceOf(survivor, n)
				parcels = append(parcels, parcel{blocks: []*node{n}, reason: f.Reason, survivor: survivor, isReplaced: isReplaced})
			}
		}
	}
	return parcels
}

// lastSurvivor follows a chain of findings to the line that no finding removes. A circle has none.
func (m *mover) lastSurvivor(f Finding) *node {
	findings := m.Review.Findings
	for range findings {
		next := slices.IndexFunc(findings, func(other Finding) bool { return other.Remove == f.Keep })
		if next < 0 {
			survivors := m.nodesWith(f.Keep)
			if len(survivors) == 0 {
				return nil
			}
			return survivors[0]
		}
		f = findings[next]
	}
	return nil
}

func (m *mover) mayGoFor(n, survivor *node, reason Reason) bool {
	if !arePlainPair(n, survivor) {
		return false
	}
	hold := m.holdOn(n)
	isFree := hold == "" || hold == heldBesidePlan
	switch reason {
	case SaidAgain:
		return isFree && m.saysItAgain(n, survivor) || hold == heldAsRule && m.isDiaryCopyOfRule(n, survivor)
	case Outdated:
		return isFree && m.isOvertaken(n, survivor)
	case ClosedTask:
		return hold == heldAsOpenTask && m.mayClose(survivor, n)
	}
	return false
}

// arePlainPair asks for two related statements. OpenClaw may evict a promoted entry, so that is never the survivor.
func arePlainPair(n, survivor *node) bool {
	isPlain := n.isAddressable() && len(n.children) == 0 && !n.leads
	return isPlain && survivor.isAddressable() && !survivor.isPromoted() && areRelated(n, survivor)
}

// saysItAgain reports whether survivor has every value and name of n, and the same negations, in a place where it can be of n's subject.
func (m *mover) saysItAgain(n, survivor *node) bool {
	text, other := n.statement(), survivor.statement()
	for t := range term.All(text) {
		if t.Class >= term.Name && !strings.Contains(strings.ToLower(other), strings.ToLower(t.Text)) {
			return false
		}
	}
	isLoose := n.isPromoted() || m.isUnderUpdates(n)
	isOneSubject := n.parent == survivor.parent || isLoose || n.read().subject.isNamed()
	mayCount := m.mayCount(n) || startsWithTime(text) || eventStarts.Starts(text) || survivor.inLog && n.inLog
	return isOneSubject && !mayCount && n.project() == survivor.project() && negations.In(text) == negations.In(other)
}

// isDiaryCopyOfRule recognizes a day's note of a rule that stands, in the same words, among those that hold for everything.
func (m *mover) isDiaryCopyOfRule(n, survivor *node) bool {
	isInDiary := isBareDate(n.parent.text) && m.holdOn(n.parent) == ""
	return isInDiary && n.text == survivor.text && m.isGeneralHeading(survivor.parent)
}

var secondClause = lazy.Compile(`[.;!?] |[。；].`)

// isOvertaken asks for a survivor whose date shows it to be the later, and a line that holds no second fact.
func (m *mover) isOvertaken(n, survivor *node) bool {
	isOneFact := !secondClause().MatchString(n.statement())
	return isOneFact && m.lastDate(survivor) != "" && m.lastDate(n) <= m.lastDate(survivor)
}

// mayClose asks for a plain report that is no older than a one-off task. A date in the task itself is when it was due.
func (m *mover) mayClose(report, task *node) bool {
	isLater := m.lastDate(report) != "" && m.headingDate(task) <= m.lastDate(report)
	return isLater && !report.isUnfinished() && !isHedged(report.text) && !recurrences.In(task.text)
}

// isLongReplaced reports whether the change is far enough past. What is merely said again is still in the file, and need not wait.
func (m *mover) isLongReplaced(p parcel) bool {
	return p.reason == SaidAgain || m.isPast(m.lastDate(p.survivor), daysUntilPast)
}

// belongsInPlaceOf reports whether survivor should take the old line's place:
// it stands under a date or among updates, or the line after the old one refers to that.
func (m *mover) belongsInPlaceOf(survivor, old *node) bool {
	isOneBullet := func(n *node) bool { return n.kind == item && n.end == n.start+1 && !n.leads }
	standsAlone := !backReferences.Starts(survivor.text) && len(survivor.dependants()) == 0 && m.holdOn(survivor) == ""
	areAlike := isOneBullet(survivor) && isOneBullet(old) && m.indent(survivor.first) == m.indent(old.first)
	isAstray := m.isUnderUpdates(survivor) && !m.isUnderUpdates(old)
	return areAlike && standsAlone && !survivor.under(logHeadings) && (isAstray || len(old.dependants()) > 0)
}

func (m *mover) isUnderUpdates(n *node) bool {
	heading := n.parent
	return heading.level > 0 && !m.isTitle(heading) && (heading.date() != "" || heading.has(updatesHeadings))
}
