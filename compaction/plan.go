package compaction

import (
	"slices"
	"strings"

	"lcmd/store"
)

// plan is the work that a snapshot calls for. Condensations depend on how long
// the leaves turn out, so nextGroup picks them as those are finished.
type plan struct {
	limits
	snap *store.Snapshot
	// tailStart is the index of the first item that stays as it is.
	tailStart int
	leaves    []chunk
}

// chunk is a run of items, [start, end), with their total weight.
type chunk struct{ start, end, tokens int }

// A speaker's label and a share of the time lines.
const tokensPerLabel = 4

// newPlan chunks the raw messages before the fresh tail. An earlier run's chunks,
// given as their first and last message ids, keep their bounds, so that its
// answers still fit after the conversation has grown.
func newPlan(snap *store.Snapshot, l limits, earlier [][2]int64) plan {
	items := snap.Items
	joined := joinedToPrevious(items)
	p := plan{limits: l, snap: snap, tailStart: l.freshTail(items)}
	for joined[p.tailStart] {
		p.tailStart--
	}
	starts, ends := map[int64]bool{}, map[int64]bool{}
	for _, bounds := range earlier {
		starts[bounds[0]], ends[bounds[1]] = true, true
	}
	wasCutBefore := func(i int) bool { return starts[items[i].MessageID] || i > 0 && ends[items[i-1].MessageID] }

	// A stretch is a run of raw units.
	var stretch []chunk
	for start := firstInView(snap, joined); start < p.tailStart; {
		unit, isRaw := unitAt(items, joined, start)
		if !isRaw || wasCutBefore(start) {
			p.addLeaves(stretch, starts, ends)
			stretch = nil
		}
		if isRaw {
			stretch = append(stretch, unit)
		}
		start = unit.end
	}
	p.addLeaves(stretch, starts, ends)
	resumes := slices.ContainsFunc(p.leaves, func(c chunk) bool { return starts[items[c.start].MessageID] })
	if !resumes && total(p.leaves) < max(l.MinBacklog, smallestSource) {
		p.leaves = nil
	}
	return p
}

// firstInView is where the leaves may start. The first items of a partial snapshot
// may answer calls that it does not have, so they wait for the next pass.
func firstInView(snap *store.Snapshot, joined []bool) int {
	if !snap.IsPartial {
		return 0
	}
	start := len(snap.Items) / 24
	for joined[start] {
		start++
	}
	return start
}

// unitAt returns the items from start that no cut may divide, and whether all of them are messages.
func unitAt(items []store.Item, joined []bool, start int) (unit chunk, isRaw bool) {
	unit, isRaw = chunk{start: start, end: start}, true
	for unit.end == start || joined[unit.end] {
		isRaw = isRaw && items[unit.end].IsMessage()
		unit.tokens += items[unit.end].Weight
		unit.end++
	}
	return unit, isRaw
}

// addLeaves packs a stretch of raw units into leaves. starts and ends are the bounds of an earlier run's chunks.
func (p *plan) addLeaves(stretch []chunk, starts, ends map[int64]bool) {
	if len(stretch) == 0 {
		return
	}
	leaves := p.chunks(stretch)
	first, last := stretch[0].start, stretch[len(stretch)-1].end-1
	hasGap := p.snap.Items[last].Ordinal-p.snap.Items[first].Ordinal > last-first
	// The guard covers the closing of a gap among the oldest messages only if they are absorbed.
	mustAbsorb := p.leaves == nil && hasGap
	// A chunk that was cut for a smaller model may be a scrap for this one, and would stay raw between two summaries.
	wasChunk := starts[p.snap.Items[first].MessageID] || ends[p.snap.Items[last].MessageID]
	if leaves == nil && (mustAbsorb || wasChunk && total(stretch) >= smallestSource) {
		leaves = []chunk{{first, last + 1, total(stretch)}}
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
		all[i] = [2]int64{p.snap.Items[leaf.start].MessageID, p.snap.Items[leaf.end-1].MessageID}
	}
	return all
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

// freshTail returns the index at which lossless-claw's fresh tail starts: the newest
// user message and all after it, and then more up to the count and token limits.
func (l limits) freshTail(items []store.Item) int {
	start := len(items)
	if l.FreshTailCount <= 0 {
		return start
	}
	seekingUser := slices.ContainsFunc(items, func(item store.Item) bool { return item.Role == store.RoleUser })
	count, size := 0, 0
	for i, item := range slices.Backward(items) {
		if !item.IsMessage() {
			continue
		}
		tooLarge := count > 0 && l.FreshTailMaxTokens > 0 && size+item.Weight > l.FreshTailMaxTokens
		if !seekingUser && (count >= l.FreshTailCount || tooLarge) {
			break
		}
		start = i
		count++
		size += item.Weight
		seekingUser = seekingUser && item.Role != store.RoleUser
	}
	return start
}

// joinedToPrevious marks each index before which a cut would part a tool call
// from a result. The gateway drops a raw result whose call has been summarized.
// The slice has one more entry than items, for the cut after the last.
func joinedToPrevious(items []store.Item) []bool {
	lastResult := make([]int, len(items))
	calls := map[string]int{}
	for i, item := range items {
		if item.Role == store.RoleTool && i > 0 && items[i-1].IsMessage() {
			lastResult[i-1] = i // holds even where the ids are missing
		}
		for id := range strings.FieldsFuncSeq(item.ToolCalls, func(r rune) bool { return r == '\n' }) {
			// Some providers use an id again, so a result answers the latest call.
			if call, ok := calls[id]; ok && item.Role != store.RoleAssistant {
				lastResult[call] = i
			} else {
				calls[id] = i
			}
		}
	}
	joined := make([]bool, len(items)+1)
	reach := 0
	for i, last := range lastResult {
		reach = max(reach, last)
		joined[i+1] = reach > i
	}
	return joined
}

// chunks packs adjacent units into leaves that fit lossless-claw's chunk size and
// the model. No leaf is too small to be worth a call: a scrap joins its
// neighbour or, if it has none, stays raw.
func (l limits) chunks(units []chunk) []chunk {
	least := min(max(min(l.LeafChunkTokens, l.inputTokens)/4, smallestSource), 1000)
	left := total(units)
	var leaves []chunk
	for left >= least {
		leaf := chunk{start: units[0].start}
		fits := func(next chunk) bool {
			size := leaf.tokens + next.tokens
			return size <= l.LeafChunkTokens && size+tokensPerLabel*(next.end-leaf.start) <= l.inputTokens
		}
		isLast := fits(chunk{end: units[len(units)-1].end, tokens: left})
		for len(units) > 0 {
			next := units[0]
			leavesScrap := left-next.tokens < least
			if !isLast && leaf.tokens >= least && left >= least && (!fits(next) || leavesScrap) {
				break
			}
			leaf.end = next.end
			leaf.tokens += next.tokens
			left -= next.tokens
			units = units[1:]
		}
		leaves = append(leaves, leaf)
	}
	return leaves
}
