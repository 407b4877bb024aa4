package memoryfile

import (
	"slices"
	"time"
)

// Circumstances are all that a move depends on besides the file.
type Circumstances struct {
	Now       time.Time
	Protected Protected
	Limit     Limit
	// Archive is the archive's path from the file's folder. It is empty if nothing may move.
	Archive string
	// IsSecret reports whether a line of the file may hold a secret.
	IsSecret func(line string) bool
	// Note returns the text of a note beside the file, or "".
	Note func(path string) string
	// Review is what a model has said of the file.
	Review Review
}

// mover plans moves to the archive from one version of a file.
type mover struct {
	*document
	Circumstances
	calendar
	// The maps are filled when they are first needed.
	holds        map[*node]Hold
	headingDates map[*node]string
	notes        map[string]string
	survivors    map[string]bool
	askedAgain   map[*node]bool
}

func newMover(content []byte, c Circumstances) *mover {
	return &mover{
		document: parse(content), Circumstances: c, calendar: calendarAt(c.Now),
		holds: map[*node]Hold{}, headingDates: map[*node]string{}, notes: map[string]string{},
	}
}

// parcel is blocks, one after another, that move together.
type parcel struct {
	blocks []*node
	reason Reason
	// survivor is the line that says what holds now, if there is one.
	survivor *node
	// isReplaced is set if the survivor leaves its own place for the parcel's.
	isReplaced bool
}

func (p parcel) first() *node { return p.blocks[0] }

func (p parcel) span() span {
	last := p.blocks[len(p.blocks)-1]
	if p.reason == OldStamp {
		// Its blocks are listed down to the last line, and a label among them runs on over the next stamp.
		return span{p.first().start, last.ownEnd}
	}
	return span{p.first().start, last.end}
}

// pack returns a parcel for each unit under parent that nothing holds, and of which every line is wanted.
func (m *mover) pack(parent *node, reason Reason, isWanted func(*node) bool) (parcels []parcel) {
	if !parent.any(isWanted) {
		return nil
	}
	stays := func(n *node) bool { return n.kind != divider && !isWanted(n) }
	for _, unit := range m.unitsOf(parent) {
		first := unit[0]
		isWhole := !slices.ContainsFunc(unit, func(n *node) bool { return n.any(stays) })
		isSingle := len(unit) == 1
		switch {
		case first.kind == divider, m.holdOn(first) != "":
		case isSingle && first.isHeading(), isSingle && !isWhole && first.kind == item:
			parcels = append(parcels, m.pack(first, reason, isWanted)...)
		case isWhole:
			parcels = append(parcels, parcel{blocks: unit, reason: reason})
		}
	}
	return parcels
}

// move takes the parcels out of the file, with the headings that they leave empty and that mayTakeHeading allows.
// It leaves a parcel without which the lines around it would read differently.
func (m *mover) move(parcels []parcel, mayTakeHeading func(*node) bool) Result {
	unchanged := Result{Content: m.with(m.lines)}
	if m.Archive == "" {
		return unchanged
	}
	var taken []parcel
	var best *edit
	// Each try parses the file.
	triesLeft := 64
	var try func(more []parcel)
	try = func(more []parcel) {
		if len(more) == 0 || triesLeft == 0 {
			return
		}
		triesLeft--
		together := withoutContext(slices.Concat(taken, more))
		e := m.editOf(together, mayTakeHeading)
		switch {
		case e.apply() != nil:
			taken, best = together, e
		case len(more) > 1:
			try(more[len(more)/2:])
			try(more[:len(more)/2])
		}
	}
	try(inFileOrder(parcels))
	if len(taken) == 0 {
		return unchanged
	}
	result := Result{Content: best.result(), Changes: m.changesOf(taken, best), Archive: m.archiveText(taken, best)}
	if slices.ContainsFunc(taken, func(p parcel) bool { return p.reason != EmptyHeading }) {
		result.Content = WithPointer(result.Content, m.Archive)
	}
	if !losesNothing(unchanged.Content, result) {
		return unchanged
	}
	return result
}

func (m *mover) editOf(parcels []parcel, mayTakeHeading func(*node) bool) *edit {
	e := m.newEdit(m.Protected)
	runsOn := map[*node]bool{}
	for _, p := range parcels {
		if p.isReplaced {
			e.rewritten[p.first().first] = m.lines[p.survivor.first]
			e.dropLines(p.survivor.start, p.survivor.end)
			continue
		}
		e.dropLines(p.span().start, p.span().end)
		if p.reason == OldStamp {
			e.mayChangeParent[p.survivor] = true
			runsOn[p.first().parent] = true
		}
	}
	isGone := func(n *node) bool { return e.isDropped(n) || n.kind == divider }
	for _, n := range slices.Backward(m.nodes) {
		isEmptied := n.isHeading() && !runsOn[n] && slices.ContainsFunc(n.children, e.isDropped) && all(n.children, isGone)
		if isEmptied && m.mayLoseHeading(n) && (m.isMereName(n) || mayTakeHeading(n)) {
			e.dropLines(n.start, n.end)
		}
	}
	return e
}

func (m *mover) mayLoseHeading(n *node) bool {
	return !m.isTitle(n) && !m.managed[n.first] && !m.Protected[n.id()] && m.holdOn(n) == "" && !m.isKnownLive(n)
}

func never(*node) bool { return false }

// changesOf tells of the parcels in one place as one change.
func (m *mover) changesOf(parcels []parcel, e *edit) (changes []Change) {
	var previous *node
	for _, p := range parcels {
		shown, place := p.placeIn(e)
		lines := len(m.textLines(p.span().start, p.span().end))
		if last := len(changes) - 1; place == previous && changes[last].Reason == p.reason {
			changes[last].Lines += lines
			continue
		}
		change := Change{Reason: p.reason, Moved: true, Removed: m.quote(shown), Lines: lines, Section: shown.section().text}
		if p.survivor != nil {
			change.Survivor = m.quote(p.survivor)
		}
		changes = append(changes, change)
		previous = place
	}
	return changes
}

// placeIn returns the line that a report shows for p, and what it shares with the parcels that are told along with it.
func (p parcel) placeIn(e *edit) (shown, place *node) {
	shown = p.first()
	switch {
	case p.reason == OldStamp:
		return shown, p.survivor
	case p.survivor != nil, p.reason == EmptyHeading:
		return shown, shown
	}
	place = shown.section()
	for shown.parent != e.root && e.isDropped(shown.parent) {
		shown, place = shown.parent, shown.parent
	}
	return shown, place
}
