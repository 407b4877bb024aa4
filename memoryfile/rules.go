package memoryfile

import "slices"

// Result is a file after some changes.
type Result struct {
	Content []byte
	Changes []Change
	// Archive is the text to add to the archive, if lines have moved.
	Archive string
}

// Then returns the whole of r and next, which was planned from r's content.
func (r Result) Then(next Result) Result {
	return Result{Content: next.Content, Changes: slices.Concat(r.Changes, next.Changes), Archive: r.Archive + next.Archive}
}

// Clean applies the rules, which need no model, until none finds more.
func Clean(content []byte, protected Protected) Result {
	// One removal can uncover another, but only by making blocks equal a level further up.
	const mostPasses = 16
	result := Result{Content: content}
	d := parse(content)
	for range mostPasses {
		e := d.newEdit(protected)
		e.applyRules()
		if e.changes == nil {
			break
		}
		d = e.apply()
		if d == nil {
			break
		}
		result = result.Then(Result{Content: d.with(d.lines), Changes: e.changes})
	}
	return result
}

// applyRules makes one pass over the file.
func (e *edit) applyRules() {
	e.repeatedFile()
	if e.changes == nil {
		e.tidy(e.root)
		e.repeatedPromotions()
	}
}

// tidy applies the rules to the children of parent, and then to theirs.
func (e *edit) tidy(parent *node) {
	if len(parent.children) > 1 {
		e.repeatedSections(parent.children)
		e.renamedSections(parent.children)
		e.repeatedRuns(parent.children)
		for _, list := range e.listsIn(parent.children) {
			e.duplicates(list)
			e.replaced(list)
		}
	}
	for _, n := range parent.children {
		if !e.isDropped(n) && (!n.frozen || n.kind == section) {
			e.tidy(n)
		}
	}
}

// textLines returns the indexes of the lines in [start, end) that are not blank.
func (d *document) textLines(start, end int) (indexes []int) {
	for i := start; i < end; i++ {
		if !isBlank(d.lines[i]) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (d *document) sameLines(a, b []int) bool {
	return slices.EqualFunc(a, b, func(i, j int) bool { return trimEnd(d.lines[i]) == trimEnd(d.lines[j]) })
}

// repeatedFile finds a file with headings that was written several times over.
func (e *edit) repeatedFile() {
	lines := e.textLines(0, len(e.lines))
	heading := slices.IndexFunc(e.nodes, (*node).isSection)
	for period := 2; heading >= 0 && period <= len(lines)/2; period++ {
		second := lines[period]
		if len(lines)%period != 0 || second <= e.nodes[heading].first || !e.sameLines(lines[period:], lines[:len(lines)-period]) {
			continue
		}
		firstCopy := slices.IndexFunc(e.nodes, func(n *node) bool { return n.start == second })
		if firstCopy >= 0 && !slices.ContainsFunc(e.nodes[firstCopy:], e.protected.covers) {
			e.note(&node{parent: e.root, start: second, first: second, end: len(e.lines)}, e.nodes[0], RepeatedFile)
			e.dropLines(second, len(e.lines))
		}
		return
	}
}

// repeatedPromotions removes an entry whose markers and text stand earlier too.
// The markers must survive: they stop OpenClaw from promoting the text again.
func (e *edit) repeatedPromotions() {
	type entry struct{ markers, text, project string }
	first := map[entry]*node{}
	for _, n := range e.nodes {
		if !n.isPromoted() || n.holdsFrozen || len(n.children) > 0 || e.isDropped(n) {
			continue
		}
		key := entry{e.verbatim(n.start, n.first), scoreSuffix().ReplaceAllString(n.text, ""), n.project()}
		if original, ok := first[key]; ok {
			e.remove(n, original, RepeatedEntry)
		} else {
			first[key] = n
		}
	}
}
