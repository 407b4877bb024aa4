package compaction

import "slices"

// The newest summaries are what the agent works from next, so they are condensed last.
const sparedSummaries = 2

// group is a run of the prefix to condense.
type group struct {
	chunk
	// covers is the size of the messages below it, and target the length of its summary.
	covers, target int
}

func (g group) members() int { return g.end - g.start }
func (g group) saving() int  { return g.tokens - g.target }

// node returns the summary that is to replace the group.
func (g group) node(prefix []*node) *node {
	sources := slices.Clone(prefix[g.start:g.end])
	return &node{
		state: pending, depth: sources[0].depth + 1, sources: sources, earlier: summariesIn(prefix[:g.start]),
		sourceTokens: g.tokens, covers: g.covers, target: g.target,
	}
}

// pressure is how a prefix stands against its target.
type pressure struct {
	// excess is what must go. It may still grow while hasPending is set.
	excess     int
	hasPending bool
	// covered is the size of the messages below all of the prefix.
	covered int
}

func (l limits) pressureOn(prefix []*node) pressure {
	p := pressure{excess: -l.PrefixTargetTokens}
	for _, n := range prefix {
		p.excess += n.tokens
		if n.isPostponed {
			p.excess += n.target
		}
		p.covered += n.covers
		p.hasPending = p.hasPending || n.isAwaited()
	}
	return p
}

// nextGroup picks the next summaries to condense while the prefix is over its target:
// the oldest at the shallowest depth, and no more of them than the target needs.
//
// It picks a group only once no pending summary can change that choice. So the
// graph, and the answers that a rerun can use, do not depend on timing.
func (l limits) nextGroup(prefix []*node) (group, bool) {
	p := l.pressureOn(prefix)
	if p.excess <= 0 || l.MaxDepth == 0 {
		return group{}, false
	}
	stages := l.stages(prefix)
	older := prefix[:max(len(prefix)-sparedSummaries, 0)]
	g, isCertain := l.bestGroup(older, stages, p)
	// Sparing the newest is not worth halving the room of over a quarter of the history.
	if isCertain && (g.members() == 0 || g.covers > p.covered/4) {
		g, isCertain = l.bestGroup(prefix, stages, p)
	}
	return g, isCertain && g.members() > 0
}

// bestGroup returns the oldest group of the first stage that has one, or an empty group.
func (l limits) bestGroup(nodes []*node, stages []stage, p pressure) (_ group, isCertain bool) {
	for _, s := range stages {
		g, isCertain := l.oldestGroup(nodes, s, p)
		// Eight full leaves are nearly the whole prefix, so the usual fan-out must not cut much more than is needed.
		isCliff := !s.isHard && g.saving()-p.excess > l.PrefixTargetTokens/10
		if !isCertain || g.members() > 0 && !isCliff {
			return g, isCertain
		}
	}
	return group{}, true
}

// stage is a depth at which to look for a group, and the least that the group must have.
type stage struct {
	depth, fanout int
	isHard        bool
}

// stages are lossless-claw's: the usual fan-outs down to the depth setting, and then the hard one at any depth.
func (l limits) stages(prefix []*node) (stages []stage) {
	deepest := 0
	for _, n := range prefix {
		deepest = max(deepest, n.depth)
	}
	fanout := l.LeafFanout
	for depth := 0; depth <= deepest && (l.MaxDepth < 0 || depth < l.MaxDepth); depth++ {
		stages = append(stages, stage{depth: depth, fanout: max(fanout, 2)})
		fanout = l.CondensedFanout
	}
	// Deep summaries outlive /new, so a failure is no reason to make them.
	if slices.ContainsFunc(prefix, hasFailed) {
		return stages
	}
	for depth := range deepest + 1 {
		stages = append(stages, stage{depth: depth, fanout: max(l.HardFanout, 2), isHard: true})
	}
	return stages
}

// oldestGroup returns the first group that a stage allows, or an empty one.
func (l limits) oldestGroup(nodes []*node, s stage, p pressure) (_ group, isCertain bool) {
	for start := 0; start < len(nodes); {
		g, isAllowed, isCertain := l.groupAt(nodes, start, s, p)
		if isAllowed || !isCertain {
			return g, isCertain
		}
		start = max(g.end, start+1)
	}
	return group{}, true
}

// groupAt takes adjacent summaries of one depth until they save enough or fill a chunk.
// It takes the hard fan-out's worth whatever their size, so that none is stranded.
func (l limits) groupAt(nodes []*node, start int, s stage, p pressure) (g group, isAllowed, isCertain bool) {
	leastTokens := max(l.CondensedTargetTokens, l.LeafChunkTokens/10, smallestSource)
	g.start, g.end = start, start
	for _, n := range nodes[start:] {
		if n.depth != s.depth || n.state == raw || hasFailed(n) || n.isPostponed {
			break
		}
		if n.isAwaited() {
			return g, false, false
		}
		isFull := g.members() >= max(l.HardFanout, 2) && g.tokens+n.tokens > l.LeafChunkTokens
		if isFull {
			return g, g.tokens >= leastTokens, true
		}
		g.end++
		g.tokens += n.tokens
		g.covers += n.covers
		g.target = l.condensedSize(g.tokens, g.covers, p.covered)
		isAllowed = g.members() >= s.fanout && g.tokens >= leastTokens
		if isAllowed && g.saving() >= p.excess {
			return g, true, !p.hasPending
		}
	}
	return g, isAllowed, true
}

// condensedSize is the length to ask for in a summary of summaries. With one length for all, half a year
// would get no more room than two days. So each gets its share of the target, by the history that it covers.
func (l limits) condensedSize(sourceTokens, covers, covered int) int {
	// The gateway cuts its own summaries at this many times their target.
	const overage = 3
	configured := max(l.CondensedTargetTokens, smallestCondensedTarget)
	least := min(configured, max(sourceTokens*35/100, smallestCondensedTarget))
	// A quarter of the target is left for the newest summaries.
	share := int(0.75 * float64(l.PrefixTargetTokens) * float64(covers) / float64(max(covered, covers, 1)))
	return min(max(least, share), overage*configured, sourceTokens/2)
}
