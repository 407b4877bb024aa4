package memoryfile

import (
	"cmp"
	"slices"
)

// ProposeArchive offers to move the oldest dated and promoted sections out of a file that is over its limit.
// A date is no proof that a line is past, so nothing but the user's word applies it.
func ProposeArchive(content []byte, c Circumstances) (Proposal, bool) {
	if load := c.Limit.Size(content); load.Size <= load.Limit {
		return Proposal{}, false
	}
	m := newMover(content, c)
	excess := c.Limit.excessOf(m.source)
	var parcels []parcel
	var protects []string
	isOffered := map[*node]bool{}
	for _, s := range m.datedSections() {
		if excess.isGone() {
			break
		}
		id := "archive:" + s.id()
		if c.Protected[id] {
			// A section that the user kept still counts, so that a newer one is not offered in its place.
			excess.remove(span{s.start, s.end})
			continue
		}
		if inSection := m.pack(s, Archived, func(n *node) bool { return !m.isKnownLive(n) }); inSection != nil {
			m.countAsMoved(excess, s, inSection)
			protects = append(protects, id)
			parcels = append(parcels, inSection...)
			isOffered[s] = true
		}
	}
	result := m.move(parcels, func(heading *node) bool {
		for heading != nil && !isOffered[heading] {
			heading = heading.parent
		}
		return heading != nil
	})
	return Proposal{Result: result, Protects: protects}, result.Changes != nil
}

// countAsMoved takes a section's parcels off the excess, and its heading too if they are all that it has.
func (m *mover) countAsMoved(x *excess, s *node, parcels []parcel) {
	left := len(m.textLines(s.ownEnd, s.end))
	for _, p := range parcels {
		x.remove(p.span())
		left -= len(m.textLines(p.span().start, p.span().end))
	}
	if left == 0 {
		x.remove(span{s.start, s.ownEnd})
	}
}

// excess is how much must go for a file to have a tenth of each limit to spare, which also leaves room for the pointer.
type excess struct {
	units, lines int
	// counted has the part of each line that the host counts.
	counted []string
}

func (l Limit) excessOf(s source) *excess {
	x := &excess{units: -l.Units * 9 / 10, lines: -l.Lines * 9 / 10, counted: s.lines}
	if l.Lines > 0 {
		x.counted = countedByClaudeCode(s.lines)
	}
	for _, line := range x.counted {
		x.units += units(line)
		if l.Lines > 0 && line != "" {
			x.lines++
		}
	}
	return x
}

func (x *excess) remove(lines span) {
	for _, line := range x.counted[lines.start:lines.end] {
		if line != "" {
			x.units -= units(line)
			x.lines--
		}
	}
}

func (x *excess) isGone() bool { return x.units <= 0 && x.lines <= 0 }

// ArchivedIDs returns the ids that keep content's dated sections from being offered for the archive.
func ArchivedIDs(content []byte, lost []string) (ids []string) {
	isLost := func(n *node) bool {
		_, found := slices.BinarySearch(lost, n.id())
		return found
	}
	for _, s := range parse(content).datedSections() {
		if s.any(isLost) {
			ids = append(ids, "archive:"+s.id())
		}
	}
	return ids
}

// datedSections returns the outermost sections with a date in their heading, oldest first.
func (d *document) datedSections() []*node {
	var sections []*node
	end := 0
	for _, n := range d.nodes {
		if n.kind != section || n.start < end || d.isTitle(n) {
			continue
		}
		if n.date() != "" && !n.has(stillCurrent) || n.isPromotedSection() {
			sections = append(sections, n)
			end = n.end
		}
	}
	slices.SortStableFunc(sections, func(a, b *node) int { return cmp.Compare(a.date(), b.date()) })
	return sections
}
