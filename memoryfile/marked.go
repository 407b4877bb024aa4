package memoryfile

import (
	"cmp"
	"slices"
	"time"
)

// Allowance is what a night may still do on a model's word.
type Allowance struct {
	// Changes bounds the lines that go in favour of others.
	Changes int
	// MovedLines is how many lines of history have moved already.
	MovedLines int
}

// MoveMarked moves what both answers of a model that has passed the exam agree on, as far as the night's cap allows.
func MoveMarked(content []byte, c Circumstances, allowance Allowance) Result {
	if !c.Review.Trusted || len(c.Review.Released) == 0 {
		return Result{Content: content}
	}
	m := newMover(content, c)
	replaced, history := m.due()
	replaced = replaced[:min(len(replaced), max(allowance.Changes, 0))]
	return m.move(slices.Concat(replaced, m.withinCap(history, allowance.MovedLines)), m.isAgreed)
}

// ProposeMarked offers all that a model has marked and that may move, for when it cannot move unattended.
func ProposeMarked(content []byte, c Circumstances) (Proposal, bool) {
	if len(c.Review.Past)+len(c.Review.Released) == 0 {
		return Proposal{}, false
	}
	m := newMover(content, c)
	result := m.move(slices.Concat(m.due()), m.isAgreed)
	if result.Changes == nil {
		return Proposal{}, false
	}
	return Propose(content, result), true
}

// due returns the lines that others replace, and the history, which nothing holds and which are long enough past.
func (m *mover) due() (replaced, history []parcel) {
	if m.Review.Trusted && m.Review.KeepWhole {
		return nil, nil
	}
	isTaken := map[*node]bool{}
	for _, p := range m.replacedLines() {
		if m.Review.Released[p.first().id()] && m.isLongReplaced(p) {
			p.isReplaced = p.isReplaced && !isTaken[p.survivor]
			replaced = append(replaced, p)
			isTaken[p.first()] = true
			isTaken[p.survivor] = isTaken[p.survivor] || p.isReplaced
		}
	}
	isDue := func(n *node) bool { return !isTaken[n] && m.isAgreed(n) && m.isLongPast(n) }
	return replaced, m.pack(m.root, History, isDue)
}

// isAgreed reports whether each answer that was asked for lets n go. A model that failed the exam is not asked twice.
func (m *mover) isAgreed(n *node) bool {
	return m.isMarked(n) && (m.Review.Released[n.id()] || !m.Review.Trusted)
}

// isLongPast goes by a marked line's date or, if it has none, by how long it is known to have stood in the file.
func (m *mover) isLongPast(n *node) bool { return m.isPast(m.dateOfMarked(n), daysUntilPast) }

func (m *mover) dateOfMarked(n *node) string {
	return cmp.Or(m.lastDate(n), m.Review.Past[n.id()].Format(time.DateOnly))
}

// withinCap takes the oldest history first: up to half of the file in one night, and more only while it is over its limit.
func (m *mover) withinCap(history []parcel, movedLines int) []parcel {
	const smallestCap = 40
	lines := len(m.textLines(0, len(m.lines))) + movedLines
	for _, n := range m.nodes {
		if n.isHeading() {
			lines--
		}
	}
	room := max(lines/2, smallestCap) - movedLines
	dates := map[*node]string{}
	for _, p := range history {
		dates[p.first()] = m.dateOfMarked(p.first())
	}
	slices.SortStableFunc(history, func(a, b parcel) int { return cmp.Compare(dates[a.first()], dates[b.first()]) })
	excess := m.Limit.excessOf(m.source)
	for i, p := range history {
		// A night does not stop in the middle of a short section.
		section := p.first().section()
		isInSection := i > 0 && section == history[i-1].first().section() && section.end-section.start <= smallestCap
		if room <= 0 && excess.isGone() && !isInSection {
			return history[:i]
		}
		room -= len(m.textLines(p.span().start, p.span().end))
		excess.remove(p.span())
	}
	return history
}
