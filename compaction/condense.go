package compaction

import (
	"slices"

	"lcmd/store"
)

// node is one entry of the context before the fresh tail, as a run rebuilds it.
type node struct {
	state nodeState
	depth int
	// tokens is the size of its summary, and 0 until that is known.
	tokens int
	id     string
	// messages are the sources of a new leaf, and sources those of a new condensed summary.
	messages []store.Item
	sources  []*node
	// sourceTokens is the size of what a new summary replaces.
	sourceTokens int
	// rewrites is the id of the stored summary that a repair replaces.
	rewrites string
	result
}

type nodeState int

const (
	raw     nodeState = iota // messages that stay as they are
	stored                   // a summary from before this run
	pending                  // a new summary that is not written yet
	written
	failed
)

// prefix returns the context before the tail, with a pending node for each leaf.
func (p plan) prefix() []*node {
	var nodes []*node
	leaves := p.leaves
	for i := 0; i < p.tailStart; i++ {
		switch item := p.snap.Items[i]; {
		case len(leaves) > 0 && leaves[0].start == i:
			nodes = append(nodes, &node{state: pending, messages: p.snap.Items[i:leaves[0].end], sourceTokens: leaves[0].tokens})
			i, leaves = leaves[0].end-1, leaves[1:]
		case !item.IsMessage():
			nodes = append(nodes, &node{state: stored, depth: item.Depth, tokens: item.Weight, id: item.SummaryID})
		case nodes == nil || nodes[len(nodes)-1].state != raw:
			nodes = append(nodes, &node{state: raw})
		}
	}
	return nodes
}

// nextGroup picks the next summaries to condense, by lossless-claw's rules: while
// the prefix is over its target, the oldest group at the shallowest depth, first
// at the usual fan-outs and then at the hard one, which may go to any depth.
//
// It picks a group only once no pending summary can change that choice. So the
// graph, and the answers that a rerun can use, do not depend on timing.
func (l limits) nextGroup(prefix []*node) (chunk, bool) {
	size := 0
	for _, n := range prefix {
		size += n.tokens
	}
	if size <= l.PrefixTargetTokens || l.MaxDepth == 0 {
		return chunk{}, false
	}
	leastTokens := max(l.CondensedTargetTokens, l.LeafChunkTokens/10, smallestSource)
	for _, s := range l.stages(prefix) {
		for start := 0; start < len(prefix); {
			group, decided := l.groupAt(prefix, start, s.depth)
			if !decided {
				return chunk{}, false
			}
			if group.end-start >= max(s.fanout, 2) && group.tokens >= leastTokens {
				return group, true
			}
			start = max(group.end, start+1)
		}
	}
	return chunk{}, false
}

// stage is a depth at which to look for a group, and the least that the group must have.
type stage struct{ depth, fanout int }

func (l limits) stages(prefix []*node) (stages []stage) {
	deepest := 0
	for _, n := range prefix {
		deepest = max(deepest, n.depth)
	}
	fanout := l.LeafFanout
	for depth := 0; depth <= deepest && (l.MaxDepth < 0 || depth < l.MaxDepth); depth++ {
		stages = append(stages, stage{depth, fanout})
		fanout = l.CondensedFanout
	}
	// Deep summaries outlive /new, so a failure is no reason to make them.
	if slices.ContainsFunc(prefix, func(n *node) bool { return n.state == failed }) {
		return stages
	}
	for depth := range deepest + 1 {
		stages = append(stages, stage{depth, l.HardFanout})
	}
	return stages
}

// groupAt takes adjacent summaries of one depth up to the chunk size. It takes
// the hard fan-out's worth whatever their size, so that none is stranded.
func (l limits) groupAt(prefix []*node, start, depth int) (group chunk, decided bool) {
	group = chunk{start: start, end: start}
	for _, n := range prefix[start:] {
		if n.depth != depth || n.state == raw || n.state == failed {
			break
		}
		if n.state == pending {
			return group, false
		}
		if group.end-start >= max(l.HardFanout, 2) && group.tokens+n.tokens > l.LeafChunkTokens {
			break
		}
		group.end++
		group.tokens += n.tokens
	}
	return group, true
}
