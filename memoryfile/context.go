package memoryfile

import "slices"

// withoutContext leaves out the parcels that a line which stays needs: its lead-in, or what its first word refers to.
func withoutContext(parcels []parcel) []parcel {
	goes := map[*node]bool{}
	var isGone func(n *node) bool
	isGone = func(n *node) bool { return goes[n] || n.isHeading() && all(n.children, isGone) }
	var free []parcel
	for _, p := range slices.Backward(inFileOrder(parcels)) {
		last := p.blocks[len(p.blocks)-1]
		leavesItsLike := p.isReplaced || p.reason == OldStamp
		if !leavesItsLike && !all(last.dependants(), isGone) {
			continue
		}
		for _, n := range p.blocks {
			goes[n] = true
		}
		free = append(free, p)
	}
	return inFileOrder(free)
}

func inFileOrder(parcels []parcel) []parcel {
	return slices.SortedFunc(slices.Values(parcels), func(a, b parcel) int { return a.first().start - b.first().start })
}

// dependants returns the blocks after n that cannot be understood without it.
func (n *node) dependants() []*node {
	after := n.later()
	switch {
	case len(after) == 0, after[0].isPromoted():
		return nil
	case n.kind == label && len(n.children) == 0:
		return n.labelsBelow()
	case n.leads:
		end := slices.IndexFunc(after, func(next *node) bool { return next.kind != item || next.leads })
		if end >= 0 {
			return after[:end]
		}
		return after
	case after[0].isFact() && backReferences.Starts(after[0].text):
		return after[:1]
	}
	return nil
}

// labelsBelow returns the labels that follow n, which has nothing under it and so is about them.
func (n *node) labelsBelow() []*node {
	after := n.later()
	end := slices.IndexFunc(after, func(next *node) bool { return next.kind != label || len(next.children) == 0 })
	if end < 0 {
		return after
	}
	return after[:end]
}

// later returns the siblings after n.
func (n *node) later() []*node {
	at, _ := slices.BinarySearchFunc(n.parent.children, n.start, func(other *node, start int) int { return other.start - start })
	return n.parent.children[at+1:]
}
