package compaction

import "lcmd/internal/summarize"

// keeping says how much of a summary's notes is worth holding in memory for the summary above it.
type keeping struct {
	// isNeedless is set if the context is so far below its target that nothing will be condensed.
	isNeedless bool
	// leafTokens is the room for a leaf's notes.
	leafTokens int
	// isTight is set if several depths are to come, so that the user's words get no room beyond that either.
	isTight bool
}

// keeping gives a leaf's notes three times the room that it will have in the summary above. In a great backlog that is little.
func (p plan) keeping() keeping {
	const choice, manySummaries = 3, 200
	count, size := len(p.leaves), 0
	for _, leaf := range p.leaves {
		size += p.target(0, leaf.tokens) * 3 / 2 // a model may run over
	}
	for _, item := range p.snap.Items {
		if !item.IsMessage() {
			count++
			size += item.Weight
		}
	}
	share := max(p.PrefixTargetTokens/max(len(p.leaves), 1), p.CondensedTargetTokens/max(p.LeafFanout, 1))
	return keeping{
		isNeedless: !p.snap.IsPartial && size <= p.PrefixTargetTokens,
		leafTokens: choice * share,
		isTight:    p.snap.IsPartial || count > manySummaries,
	}
}

// shorten cuts notes down from the room that their summary had.
func (k keeping) shorten(notes *summarize.Notes, depth int, room summarize.Size) {
	if depth == 0 {
		room.Target = min(room.Target, k.leafTokens)
	}
	if k.isTight {
		room.Ceiling = room.Target
	}
	notes.Shorten(room)
}

// keepNotes holds on to the notes of new leaves while another pass is to come, which will condense them.
func (c *candidate) keepNotes(nodes []*node, goesOn bool) {
	// So many take about 12 MB. The messages under any more are read again.
	const most = 1000
	if !goesOn || c.notes == nil {
		c.notes = map[string]*summarize.Notes{}
	}
	for _, n := range nodes {
		if goesOn && len(c.notes) < most {
			c.notes[n.id] = n.notes
		}
	}
}
