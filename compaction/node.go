package compaction

import (
	"errors"

	"lcmd/internal/model"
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
	// covers is the size of all the messages below it.
	covers int
	// target is the length to ask for in a new condensed summary.
	target int
	// earlier are summaries before it in the context.
	earlier []earlierSummary
	// rewrites is the id of the stored summary that a repair replaces.
	rewrites  string
	isAdopted bool
	// isPostponed is set for a deferred summary that no condensation is to wait for.
	isPostponed bool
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

// isDeferred reports whether a summary waits for a batch. It cannot be stored, but is planned with as one that will come.
func (n *node) isDeferred() bool { return errors.Is(n.err, model.ErrDeferred) }

func (n *node) isAwaited() bool { return n.state == pending || n.isDeferred() && !n.isPostponed }

func hasFailed(n *node) bool { return n.state == failed && !n.isDeferred() }

// prefix returns the context before the tail, with a node for each leaf.
func (p plan) prefix() []*node {
	var nodes, storedNodes []*node
	leaves := p.leaves
	for i := 0; i < p.tailStart; i++ {
		switch item := p.snap.Items[i]; {
		case len(leaves) > 0 && leaves[0].start == i:
			leaf := p.leafNode(leaves[0])
			leaf.earlier = summariesIn(storedNodes)
			nodes = append(nodes, leaf)
			i, leaves = leaves[0].end-1, leaves[1:]
		case !item.IsMessage():
			n := &node{state: stored, depth: item.Depth, tokens: item.Weight, covers: item.Covers, id: item.SummaryID}
			n.notes = p.notes[n.id]
			nodes = append(nodes, n)
			storedNodes = append(storedNodes, n)
		case nodes == nil || nodes[len(nodes)-1].state != raw:
			nodes = append(nodes, &node{state: raw})
		}
	}
	return nodes
}

func (p plan) leafNode(leaf chunk) *node {
	n := &node{state: pending, messages: p.snap.Items[leaf.start:leaf.end], sourceTokens: leaf.tokens, covers: leaf.tokens}
	if prepared, isAdopted := p.adopted[leaf.start]; isAdopted {
		n.finish(prepared)
		n.id, n.isAdopted = prepared.summary.ID, true
	}
	return n
}
