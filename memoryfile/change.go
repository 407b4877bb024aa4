package memoryfile

import (
	"slices"
	"strconv"
	"strings"
)

// Change is one removal or update, with the line that justifies it.
type Change struct {
	Reason Reason `json:"reason"`
	// Removed is the first line of what goes, and Lines the number of lines that hold text.
	Removed string `json:"removed"`
	Lines   int    `json:"lines"`
	// Survivor is the line that still says it, or says what holds now.
	Survivor string `json:"survivor"`
	// Moved is set if the lines go to the archive. They then need no survivor.
	Moved bool `json:"moved,omitempty"`
	// Section is the nearest heading.
	Section string `json:"section,omitempty"`
	// Message is the id of the message that asks for the change, if one does.
	Message string `json:"message,omitempty"`
}

// Reason says why a change is right.
type Reason string

// The reasons. Those from SaidAgain on need a model to point at the lines.
const (
	Duplicate       Reason = "duplicate"
	RepeatedSection Reason = "repeated section"
	RepeatedFile    Reason = "repeated file"
	RepeatedEntry   Reason = "repeated promotion"
	Struck          Reason = "struck out and replaced"
	NamedAsOld      Reason = "named as the old value"
	NeverRecalled   Reason = "promoted, never recalled"
	StagingDebris   Reason = "staging debris"
	FinishedTask    Reason = "finished task"
	OldStamp        Reason = "a job's old stamp"
	EmptyHeading    Reason = "empty heading"
	// These three are only ever proposed.
	Archived       Reason = "moved to the archive"
	MaybeDuplicate Reason = "possible duplicate"
	MaybeReplaced  Reason = "possibly replaced"

	SaidAgain     Reason = "said again"
	Outdated      Reason = "outdated"
	Merged        Reason = "merged into the fact"
	Contradiction Reason = "contradicted"
	ClosedTask    Reason = "closed task"
	History       Reason = "finished history"
)

// Protected holds the ids of lines that the user wants left alone, having
// rejected or reverted their removal.
type Protected map[string]bool

func (n *node) id() string { return strconv.FormatUint(n.identity, 36) }

// nodesWith returns the lines that have an id. Equal lines under one heading share theirs.
func (d *document) nodesWith(id string) []*node {
	if d.byID == nil {
		d.byID = map[string][]*node{}
		for _, n := range d.nodes {
			d.byID[n.id()] = append(d.byID[n.id()], n)
		}
	}
	return d.byID[id]
}

func (p Protected) covers(n *node) bool {
	return len(p) > 0 && n.any(func(n *node) bool { return p[n.id()] })
}

// Lost returns the ids of the lines of which after has fewer than before.
func Lost(before, after []byte) []string {
	counts := map[string]int{}
	for _, n := range parse(before).nodes {
		if n.kind != divider {
			counts[n.id()]++
		}
	}
	for _, n := range parse(after).nodes {
		counts[n.id()]--
	}
	var ids []string
	for id, count := range counts {
		if count > 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// edit collects changes to one document. A survivor is never removed by the same edit.
type edit struct {
	*document
	protected Protected
	changes   []Change
	drop      []bool
	needed    map[*node]bool
	rewritten map[int]string
	// mayChangeParent has the lines that stand under a label only because nothing ends it.
	mayChangeParent map[*node]bool
	// doubts are the removals that the rules could not prove.
	doubts []doubt
}

func (d *document) newEdit(protected Protected) *edit {
	return &edit{
		document: d, protected: protected, drop: make([]bool, len(d.lines)),
		needed: map[*node]bool{}, rewritten: map[int]string{}, mayChangeParent: map[*node]bool{},
	}
}

func (e *edit) isDropped(n *node) bool { return e.drop[n.first] }

// remove drops n, which survivor makes needless, and reports whether it could.
func (e *edit) remove(n, survivor *node, reason Reason) bool {
	holdsSurvivor := n.any(func(n *node) bool { return e.needed[n] })
	if holdsSurvivor || e.isDropped(n) || e.isDropped(survivor) || e.protected.covers(n) {
		return false
	}
	e.needed[survivor] = true
	e.note(n, survivor, reason)
	e.dropLines(n.start, n.end)
	return true
}

// settle removes n if that is proven right, and otherwise leaves it for the user to decide.
func (e *edit) settle(n, survivor *node, reason Reason, isProven bool) {
	if isProven {
		e.remove(n, survivor, reason)
		return
	}
	doubted := MaybeDuplicate
	if reason == Struck || reason == NamedAsOld {
		doubted = MaybeReplaced
	}
	e.doubts = append(e.doubts, doubt{n, survivor, doubted})
}

func (e *edit) note(n, survivor *node, reason Reason) {
	lines := len(e.textLines(n.start, n.end))
	change := Change{Reason: reason, Removed: e.quote(n), Lines: lines, Survivor: e.quote(survivor), Section: n.section().text}
	e.changes = append(e.changes, change)
}

// section returns the nearest section over n, which may be the root.
func (n *node) section() *node {
	p := n.parent
	for p.kind != section {
		p = p.parent
	}
	return p
}

func (d *document) quote(n *node) string { return strings.TrimSpace(d.lines[n.first]) }

func (e *edit) dropLines(start, end int) {
	for i := start; i < end; i++ {
		e.drop[i] = true
	}
}

// dropEmptiedPromotions removes the heading that OpenClaw wrote over entries which are all gone.
func (e *edit) dropEmptiedPromotions() {
	for _, n := range slices.Backward(e.nodes) {
		isOpenClaws := n.isSection() && (n.isPromotedSection() || n.parent.isPromotedSection())
		if isOpenClaws && len(n.children) > 0 && all(n.children, e.isDropped) {
			e.dropLines(n.start, n.end)
		}
	}
}

// result returns the edited file. Where a removal leaves blank lines on both
// sides, one side goes with it.
func (e *edit) result() []byte {
	var kept []string
	for i := 0; i < len(e.lines); {
		if !e.drop[i] {
			line, ok := e.rewritten[i]
			if !ok {
				line = e.lines[i]
			}
			kept = append(kept, line)
			i++
			continue
		}
		for i < len(e.lines) && e.drop[i] {
			i++
		}
		if len(kept) == 0 || isBlank(kept[len(kept)-1]) {
			for i < len(e.lines) && isBlank(e.lines[i]) {
				i++
			}
			for i == len(e.lines) && len(kept) > 0 && isBlank(kept[len(kept)-1]) {
				kept = kept[:len(kept)-1]
			}
		}
	}
	return e.with(kept)
}

// apply returns the edited file, parsed. It returns nil if a remaining line would
// change its meaning, by coming under another heading or joining a neighbour.
func (e *edit) apply() *document {
	e.dropEmptiedPromotions()
	after := parse(e.result())
	remaining := slices.DeleteFunc(slices.Clone(e.nodes), e.isDropped)
	isSame := slices.EqualFunc(remaining, after.nodes, func(was, is *node) bool {
		_, isRewritten := e.rewritten[was.first]
		if e.mayChangeParent[was] {
			return was.text == is.text && was.section().identity == is.section().identity
		}
		return was.kind == is.kind && was.parent.identity == is.parent.identity && (was.identity == is.identity || isRewritten)
	})
	if !isSame {
		return nil
	}
	return after
}
