package memoryfile

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// ProposeArchive plans to move the oldest dated and promoted sections out of a
// file that is over its limit, word for word, until it has a tenth to spare.
// Rules, open tasks and what is yet to come stay, under their headings. Nothing but the user's word applies it.
func ProposeArchive(content []byte, limit Limit, protected Protected) (Proposal, bool) {
	return proposeArchive(content, limit, protected, time.Now())
}

func proposeArchive(content []byte, limit Limit, protected Protected, now time.Time) (Proposal, bool) {
	load, _ := limit.measure(readSource(content))
	if load.Size <= load.Limit {
		return Proposal{}, false
	}
	d := parse(content)
	e := d.newEdit(nil)
	excess := limit.excessOf(d.source)
	var archive, protects []string
	for _, s := range d.datedSections() {
		if excess.isGone() {
			break
		}
		m := move{document: d, calendar: calendarAt(now), moved: map[int]bool{}, copied: map[int]bool{}}
		if !m.isUnderLiveHeading(s) {
			m.sort(s)
		}
		// A section that the user kept still counts, so that a newer one is not offered in its place.
		for i := range m.moved {
			excess.remove(i)
		}
		id := "archive:" + s.id()
		if len(m.moved) == 0 || protected[id] {
			continue
		}
		protects = append(protects, id)
		archive = append(archive, d.excerpt(s, m.copied)...)
		for i := range m.moved {
			e.drop[i] = true
		}
		e.changes = append(e.changes, Change{Reason: Archived, Removed: d.quote(s), Lines: len(m.moved), Survivor: "the archive"})
	}
	if protects == nil || e.apply() == nil {
		return Proposal{}, false
	}
	return Proposal{Result{e.result(), e.changes}, strings.Join(archive, ""), protects}, true
}

// excess is how much must go for a file to have a tenth of each limit to spare.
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

func (x *excess) remove(line int) {
	if x.counted[line] != "" {
		x.units -= units(x.counted[line])
		x.lines--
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
	dates := map[*node]string{}
	end := 0
	for _, n := range d.nodes {
		if n.kind != section || n.start < end || d.isTitle(n) {
			continue
		}
		dates[n] = dateIn(n.text)
		if dates[n] != "" && !n.has(stillCurrent) || n.isPromotedSection() {
			sections = append(sections, n)
			end = n.end
		}
	}
	slices.SortStableFunc(sections, func(a, b *node) int { return cmp.Compare(dates[a], dates[b]) })
	return sections
}

// excerpt returns a section's copied lines under its outer headings, and a blank line.
func (d *document) excerpt(s *node, copied map[int]bool) (lines []string) {
	for p := s.parent; p != d.root && !d.isTitle(p); p = p.parent {
		lines = slices.Concat(d.lines[p.first:p.ownEnd], []string{d.lineEnd}, lines)
	}
	for i := s.start; i < s.end; i++ {
		if copied[i] || isBlank(d.lines[i]) && !isBlank(lines[len(lines)-1]) {
			lines = append(lines, d.lines[i])
		}
	}
	if !isBlank(lines[len(lines)-1]) {
		lines = append(lines, d.lineEnd)
	}
	return lines
}
