package memoryfile

import "bytes"

// MoveDebris moves to the archive what code alone can tell to be spent, until it finds no more.
func MoveDebris(content []byte, c Circumstances) Result {
	const mostPasses = 4
	result := Result{Content: content}
	for range mostPasses {
		m := newMover(result.Content, c)
		pass := m.move(m.debris(), never)
		if pass.Changes == nil {
			break
		}
		result = result.Then(pass)
	}
	return result
}

// ProposeUnrecalled offers the promoted entries that no search has recalled, but that may still hold.
func ProposeUnrecalled(content []byte, c Circumstances) (Proposal, bool) {
	if !bytes.Contains(content, []byte("openclaw-memory-")) {
		return Proposal{}, false
	}
	m := newMover(content, c)
	var parcels []parcel
	for _, n := range m.nodes {
		isInDoubt := n.isPromoted() && m.whySpent(n) == "" && (m.isNeverRecalled(n) || m.isStagingDebris(n))
		if isInDoubt && m.isFree(n) {
			parcels = append(parcels, parcel{blocks: []*node{n}, reason: NeverRecalled})
		}
	}
	result := m.move(parcels, never)
	if result.Changes == nil {
		return Proposal{}, false
	}
	return Propose(content, result), true
}

func (m *mover) debris() []parcel {
	parcels := m.oldStamps()
	taken := m.newEdit(nil)
	for _, p := range parcels {
		taken.dropLines(p.span().start, p.span().end)
	}
	for _, n := range m.nodes {
		reason := m.whySpent(n)
		if reason != "" && !taken.isDropped(n) && m.isFree(n) {
			parcels = append(parcels, parcel{blocks: []*node{n}, reason: reason})
			taken.dropLines(n.start, n.end)
		}
	}
	return parcels
}

// isFree reports whether n may move by itself. What is spent is no detail of a plan beside it.
func (m *mover) isFree(n *node) bool {
	hold := m.holdOn(n)
	return (hold == "" || hold == heldBesidePlan) && !n.holdsFrozen && !m.Protected.covers(n) && !n.any(m.isKnownLive)
}

func (m *mover) whySpent(n *node) Reason {
	switch {
	case n.kind == section && m.isEmptyHeading(n):
		return EmptyHeading
	case n.kind != item:
		return ""
	case m.isStagingDebris(n) && !isStanding(n.statement()):
		return StagingDebris
	case m.isNeverRecalled(n) && !mayStillHold(n.statement()):
		return NeverRecalled
	case len(n.children) == 0 && !n.isPromoted() && isFinishedTask(n) && m.isPast(m.lastDate(n), daysUntilPast):
		return FinishedTask
	}
	return ""
}
