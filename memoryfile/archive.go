package memoryfile

import (
	"cmp"
	"slices"
	"strings"
)

// ProposeArchive plans to move the oldest dated and promoted sections out of a
// file that is over its limit, word for word, until it has a tenth to spare.
// Rules and open tasks stay, under their headings. Nothing but the user's word applies it.
func ProposeArchive(content []byte, limit Limit, protected Protected) (Proposal, bool) {
	load, _ := limit.measure(readSource(content))
	if load.Size <= load.Limit {
		return Proposal{}, false
	}
	d := parse(content)
	e, excess := d.newEdit(nil), load.Size-load.Limit*9/10
	var archive []string
	var protects []string
	for _, s := range d.datedSections() {
		if excess <= 0 {
			break
		}
		moved, copied := map[int]bool{}, map[int]bool{}
		d.sortForArchive(s, moved, copied)
		for i := range moved {
			excess -= map[string]int{"characters": units(d.lines[i]), "bytes": len(d.lines[i]), "lines": 1}[load.Unit]
		}
		// A section that the user kept still counts, so that a newer one is not offered in its place.
		if id := "archive:" + s.id(); len(moved) > 0 && !protected[id] {
			protects, archive = append(protects, id), append(archive, d.excerpt(s, copied)...)
			for i := range moved {
				e.drop[i] = true
			}
			e.changes = append(e.changes, Change{Reason: Archived, Removed: d.quote(s), Lines: len(moved), Survivor: "the archive"})
		}
	}
	if protects == nil || e.apply() == nil {
		return Proposal{}, false
	}
	return Proposal{Result{e.result(), e.changes}, strings.Join(archive, ""), protects}, true
}

// ArchivedIDs returns the ids that keep content's dated sections from being offered for the archive.
func ArchivedIDs(content []byte, lost []string) (ids []string) {
	for _, s := range parse(content).datedSections() {
		if s.any(func(n *node) bool { _, found := slices.BinarySearch(lost, n.id()); return found }) {
			ids = append(ids, "archive:"+s.id())
		}
	}
	return ids
}

// datedSections returns the outermost sections with a date in their heading, oldest first.
func (d *document) datedSections() []*node {
	var sections []*node
	dates, end := map[*node]string{}, 0
	for _, n := range d.nodes {
		if n.kind == section && n.start >= end && !d.isTitle(n) {
			if dates[n] = dateIn(n.text); dates[n] != "" && !n.has(stillCurrent) || n.isPromotedSection() {
				sections, end = append(sections, n), n.end
			}
		}
	}
	slices.SortStableFunc(sections, func(a, b *node) int { return cmp.Compare(dates[a], dates[b]) })
	return sections
}

func (d *document) mustStay(n *node) bool {
	return n.isRule() || strings.HasPrefix(n.text, "[ ]") || d.managed[n.first] || d.isComment(n)
}

// sortForArchive marks the lines under n that move, and those that the archive
// gets: the same, and the headings over them. It reports whether any stay.
func (d *document) sortForArchive(n *node, moved, copied map[int]bool) (stays bool) {
	mark := func(set map[int]bool, end int) {
		for i := n.start; i < end; i++ {
			set[i] = true
		}
	}
	if n.level == 0 {
		if stays = n.any(d.mustStay); !stays {
			mark(moved, n.end)
			mark(copied, n.end)
		}
		return stays
	}
	before := len(moved)
	stays = d.managed[n.first] || ruleWords.in(n.text)
	for i := 0; i < len(n.children); i++ {
		// A rule keeps the code or list that it introduces, and a comment the line under it.
		child := n.children[i]
		if steps := n.children[i:]; child.kind == step && (i == 0 || n.children[i-1].kind != step) {
			// A procedure moves or stays whole.
			steps = steps[:slices.IndexFunc(append(slices.Clone(steps), n), func(s *node) bool { return s.kind != step })]
			if slices.ContainsFunc(steps, func(s *node) bool { return s.any(d.mustStay) }) {
				stays, i = true, i+len(steps)-1
				continue
			}
		}
		childStays := d.sortForArchive(child, moved, copied)
		for stays = stays || childStays; childStays && (child.leads || d.isComment(child)) && i+1 < len(n.children) && n.children[i+1].level == 0; {
			i++
		}
	}
	if len(moved) > before {
		mark(copied, n.ownEnd)
	}
	if !stays {
		mark(moved, n.end)
		mark(copied, n.end)
	}
	return stays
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
