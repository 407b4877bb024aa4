package compaction

import (
	"slices"

	"lcmd/internal/summarize"
	"lcmd/store"
)

// plan is the work that a snapshot calls for. Condensations depend on how long
// the leaves turn out, so nextGroup picks them as those are finished.
type plan struct {
	limits
	snap  *store.Snapshot
	seams []seam
	// viewStart is the index at which leaves may start, and tailStart that of the first item that stays as it is.
	viewStart, tailStart int
	leaves               []chunk
	// adopted has the leaves that are written already, by their start. parted marks their edges where we would not have cut.
	adopted map[int]result
	parted  map[int]bool
	// notes spare reading the messages under some stored summaries again.
	notes map[string]*summarize.Notes
	// asked are the condensations that have been sent in a batch.
	asked []askedGroup
	// isBehind is set if an earlier run left work unfinished. Where batches outlast
	// every run there are always new leaves on their way, so condensation cannot wait for them.
	isBehind bool
}

// chunk is a run of items, [start, end), with their total weight.
type chunk struct{ start, end, tokens int }

// A speaker's label and a share of the time lines.
const tokensPerLabel = 4

// newPlan chunks the raw messages before the fresh tail. An earlier run's chunks,
// given as their first and last message ids, keep their bounds, so that its
// answers still fit after the conversation has grown.
func newPlan(snap *store.Snapshot, l limits, earlier [][2]int64, adoptions []adoption) plan {
	p := plan{limits: l, snap: snap, seams: seamsOf(snap.Items)}
	p.viewStart, p.tailStart = p.firstInView(), p.freshTail()
	cuts := newEarlierCuts(snap.Items, earlier)
	p.adopt(adoptions, cuts)
	for _, stretch := range p.stretches(cuts) {
		p.addLeaves(stretch, cuts)
	}
	resumes := slices.ContainsFunc(p.leaves, func(leaf chunk) bool { return cuts.startedAt(leaf.start) })
	if !resumes && total(p.leaves) < max(l.MinBacklog, smallestSource) {
		p.leaves = nil
	}
	return p
}

// earlierCuts tells where an earlier run's chunks lie among the items.
type earlierCuts struct {
	items         []store.Item
	firsts, lasts map[int64]bool
}

func newEarlierCuts(items []store.Item, earlier [][2]int64) earlierCuts {
	cuts := earlierCuts{items: items, firsts: map[int64]bool{}, lasts: map[int64]bool{}}
	for _, bounds := range earlier {
		cuts.add(bounds)
	}
	return cuts
}

func (c earlierCuts) add(bounds [2]int64) { c.firsts[bounds[0]], c.lasts[bounds[1]] = true, true }

func (c earlierCuts) startedAt(i int) bool { return c.firsts[c.items[i].MessageID] }
func (c earlierCuts) endedAt(i int) bool   { return i > 0 && c.lasts[c.items[i-1].MessageID] }

// stretches returns the runs of raw messages before the tail, divided where an earlier run cut them.
func (p plan) stretches(cuts earlierCuts) (all []chunk) {
	for start := p.viewStart; start < p.tailStart; {
		unit, isRaw := p.unitAt(start)
		last := len(all) - 1
		continuesLast := last >= 0 && all[last].end == start && !cuts.startedAt(start) && !cuts.endedAt(start)
		switch {
		case isRaw && continuesLast:
			all[last].end = unit.end
			all[last].tokens += unit.tokens
		case isRaw:
			all = append(all, unit)
		}
		start = unit.end
	}
	return all
}

// firstInView is where the leaves may start. The first items of a partial snapshot
// may answer calls that it does not have, so they wait for the next pass.
func (p plan) firstInView() int {
	if !p.snap.IsPartial {
		return 0
	}
	margin := len(p.snap.Items) / 24
	near := p.seams[margin : 2*margin+1]
	start := margin + slices.Index(near, slices.Max(near))
	for p.seams[start] == closed {
		start++
	}
	return start
}

// unitAt returns the items from start that no cut may divide, and whether all of them are messages.
func (p plan) unitAt(start int) (unit chunk, isRaw bool) {
	unit, isRaw = chunk{start: start, end: start}, true
	for unit.end == start || p.seams[unit.end] == closed {
		isRaw = isRaw && p.snap.Items[unit.end].IsMessage()
		unit = p.grown(unit)
	}
	return unit, isRaw
}

// grown returns a chunk with one more item.
func (p plan) grown(c chunk) chunk {
	return chunk{start: c.start, end: c.end + 1, tokens: c.tokens + p.snap.Items[c.end].Weight}
}

// addLeaves packs a stretch into leaves.
func (p *plan) addLeaves(stretch chunk, cuts earlierCuts) {
	leaves := p.leavesOf(stretch)
	first, last := stretch.start, stretch.end-1
	hasGap := p.snap.Items[last].Ordinal-p.snap.Items[first].Ordinal > last-first
	// The guard covers the closing of a gap among the oldest messages only if they are absorbed.
	mustAbsorb := p.leaves == nil && hasGap
	// A scrap that the gateway has cut off an adopted leaf must not stay raw beside it.
	_, precedesAdopted := p.adopted[stretch.end]
	mustAbsorb = mustAbsorb || precedesAdopted || p.parted[stretch.start]
	// A chunk that was cut for a smaller model may be a scrap for this one, and would stay raw between two summaries.
	wasChunk := cuts.startedAt(stretch.start) || cuts.endedAt(stretch.end)
	if leaves == nil && (mustAbsorb || wasChunk && stretch.tokens >= smallestSource) {
		leaves = []chunk{stretch}
	}
	p.leaves = append(p.leaves, leaves...)
}

// dropLeavesAfter leaves raw what has come out of the tail since an earlier plan. With a heartbeat during
// every model call, a plan that kept growing would never be stored.
func (p *plan) dropLeavesAfter(earlier [][2]int64) {
	if len(earlier) == 0 {
		return
	}
	lastID := earlier[len(earlier)-1][1]
	last := slices.IndexFunc(p.leaves, func(leaf chunk) bool { return p.snap.Items[leaf.end-1].MessageID == lastID })
	if last >= 0 {
		p.leaves = p.leaves[:last+1]
	}
}

func total(chunks []chunk) (tokens int) {
	for _, c := range chunks {
		tokens += c.tokens
	}
	return tokens
}

// isLong reports whether renumbering the whole context would hold the write lock too long.
func (p plan) isLong() bool { return len(p.snap.Items) > 8000 }

// bounds returns the leaves as newPlan takes an earlier run's.
func (p plan) bounds() [][2]int64 {
	all := make([][2]int64, len(p.leaves))
	for i, leaf := range p.leaves {
		all[i] = p.boundsOf(leaf)
	}
	return all
}

func (p plan) boundsOf(c chunk) [2]int64 {
	return [2]int64{p.snap.Items[c.start].MessageID, p.snap.Items[c.end-1].MessageID}
}

// gain estimates the tokens that the plan saves. It is 0 if there is nothing to do.
func (p plan) gain() int {
	gain := 0
	for _, leaf := range p.leaves {
		gain += leaf.tokens - p.target(0, leaf.tokens)
	}
	if gain == 0 {
		if group, ok := p.nextGroup(p.prefix()); ok {
			gain = group.tokens - group.target
		}
	}
	return gain
}
