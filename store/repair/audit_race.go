package repair

import (
	"slices"

	"lcmd/store"
)

// By default /new keeps the summaries of this depth and more, and removes all else from the context.
const depthKeptByNew = 2

// stale finds the summaries that the gateway stored after its range had moved: each has a source that an
// older summary also has, or that is still in the context. Those condensed from them count too.
func (g *graph) stale(reached map[*vertex]bool) map[*vertex]bool {
	stale := map[*vertex]bool{}
	if !slices.ContainsFunc(g.nodes, func(v *vertex) bool { return reached[v] && !v.IsOurs() }) {
		return stale
	}
	taken := map[store.Ref]bool{}
	for _, r := range g.context {
		taken[r.Ref] = true
	}
	for _, v := range g.nodes {
		// What a stopped pass left behind has taken nothing.
		if !reached[v] && !v.IsOurs() {
			continue
		}
		for _, ref := range v.refs() {
			if reached[v] && (taken[ref] && !v.IsOurs() || stale[g.byID[ref.SummaryID]]) {
				stale[v] = true
			}
			taken[ref] = true
		}
	}
	return stale
}

// tops returns, for each message, the summary that last stood for it in the context, among the given number of oldest ones.
// A summary of the gateway's with a source that one of ours has taken is stale, and does not count.
func (g *graph) tops(count int) []*vertex {
	tops := make([]*vertex, len(g.messages))
	ours := map[store.Ref]bool{}
	for _, v := range g.nodes[:count] {
		refs := v.refs()
		if !v.IsOurs() && slices.ContainsFunc(refs, func(ref store.Ref) bool { return ours[ref] }) {
			continue
		}
		for _, ref := range refs {
			ours[ref] = v.IsOurs()
		}
		for _, at := range g.under(store.Ref{SummaryID: v.ID}) {
			if depthOf(tops[at]) <= v.Depth {
				tops[at] = v
			}
		}
	}
	return tops
}

// depthOf gives a raw message, which has no summary, the depth -1.
func depthOf(v *vertex) int {
	if v == nil {
		return -1
	}
	return v.Depth
}

// place returns the positions of the messages that the context leads to just before and just after a summary.
// Where there is none, it returns the position past that end. top is the item that leads to the summary.
func (g *graph) place(v *vertex) (before, after int, top *vertex) {
	before, after = -1, len(g.messages)
	entered := map[*vertex]bool{}
	for _, r := range g.context {
		g.walk(r.Ref, entered, func(ref store.Ref) bool {
			at, isMessage := g.find(ref.MessageID)
			switch {
			case ref.SummaryID == v.ID:
				top = g.byID[r.SummaryID]
			case isMessage && top == nil:
				before = at
			case isMessage && after == len(g.messages):
				after = at
			}
			return ref.SummaryID != v.ID
		})
		if after < len(g.messages) {
			break
		}
	}
	return before, after, top
}

// overwritten returns the positions of the messages that stood where a stale summary now stands.
//
// An earlier /new may have left a hole in that stretch, but only after sources that it kept, and so only of
// items shallower than those. The write removed as many items as it has sources, which says how many of them it took.
func (g *graph) overwritten(v *vertex, isLog map[int]bool) (positions []int) {
	before, after, top := g.place(v)
	under := g.under(store.Ref{SummaryID: v.ID})
	if top != v && depthOf(top) >= depthKeptByNew && after > slices.Max(g.under(store.Ref{SummaryID: top.ID})) {
		return nil // a later /new would have left the same hole
	}
	tops := g.tops(v.age)
	first := max(before+1, slices.Min(under))
	var shallow [][]int
	spare := len(v.refs())
	for at := first; at < after; at++ {
		isNewItem := at == first || tops[at] == nil || tops[at] != tops[at-1]
		switch {
		case isLog[at]:
		case depthOf(tops[at]) >= v.Depth-1:
			positions = append(positions, at)
			if isNewItem {
				spare--
			}
		case isNewItem || shallow == nil:
			shallow = append(shallow, []int{at})
		default:
			shallow[len(shallow)-1] = append(shallow[len(shallow)-1], at)
		}
	}
	taken := min(max(spare, 0), len(shallow))
	return append(positions, slices.Concat(shallow[len(shallow)-taken:]...)...)
}

// allOverwritten marks the positions that the lowest stale summaries have overwritten.
func (g *graph) allOverwritten(stale map[*vertex]bool, isLog map[int]bool) map[int]bool {
	overwritten := map[int]bool{}
	for v := range stale {
		if slices.ContainsFunc(v.Sources, func(id string) bool { return stale[g.byID[id]] }) {
			continue
		}
		for _, at := range g.overwritten(v, isLog) {
			overwritten[at] = true
		}
	}
	return overwritten
}
