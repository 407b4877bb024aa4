package compaction

// leavesOf cuts a stretch into leaves that fit lossless-claw's chunk size and the model.
// No leaf is too small to be worth a call: a scrap joins its neighbour or, if it has none, stays raw.
func (p plan) leavesOf(stretch chunk) (leaves []chunk) {
	for stretch.tokens >= p.smallestLeaf() {
		leaf := p.firstLeaf(stretch)
		leaves = append(leaves, leaf)
		stretch.start = leaf.end
		stretch.tokens -= leaf.tokens
	}
	return leaves
}

func (l limits) smallestLeaf() int {
	return min(max(min(l.LeafChunkTokens, l.inputTokens)/4, smallestSource), 1000)
}

func (l limits) fitsLeaf(c chunk) bool {
	return c.tokens <= l.LeafChunkTokens && c.tokens+tokensPerLabel*(c.end-c.start) <= l.inputTokens
}

// firstLeaf ends with the last whole turn that fits. Only a turn that is too long for a leaf is cut inside.
func (p plan) firstLeaf(stretch chunk) chunk {
	// longest has, for each kind of seam, the longest leaf that ends at such a seam or a better one.
	var longest [betweenTurns + 1]chunk
	leaf := p.toNextCut(chunk{start: stretch.start, end: stretch.start}, stretch)
	if !p.fitsLeaf(leaf) {
		return leaf
	}
	for ; p.fitsLeaf(leaf); leaf = p.toNextCut(leaf, stretch) {
		if leaf.end == stretch.end {
			return leaf
		}
		for kind := range p.seams[leaf.end] + 1 {
			longest[kind] = leaf
		}
	}
	switch {
	// Keeping the assistant's question with the user's answer is worth half a leaf.
	case longest[betweenTurns].tokens > longest[beforeFollowUp].tokens/2:
		return longest[betweenTurns]
	case longest[beforeFollowUp].tokens > 0:
		return longest[beforeFollowUp]
	}
	return longest[betweenSteps]
}

// toNextCut grows a leaf to the next place where it may end, with no scrap on either side.
func (p plan) toNextCut(leaf, stretch chunk) chunk {
	for {
		leaf = p.grown(leaf)
		leavesScrap := min(leaf.tokens, stretch.tokens-leaf.tokens) < p.smallestLeaf()
		if leaf.end == stretch.end || p.seams[leaf.end] != closed && !leavesScrap {
			return leaf
		}
	}
}
