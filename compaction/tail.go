package compaction

import (
	"cmp"
	"slices"

	"lcmd/store"
)

// The tail grows by at most this many messages to hold a whole turn.
const tailReach = 64

// freshTail returns the index at which the fresh tail starts. It holds what lossless-claw's would,
// and starts with a turn if one starts near enough.
func (p plan) freshTail() int {
	start := p.protected()
	for p.seams[start] == closed {
		start--
	}
	// A small budget, or a limit on the tail, leaves less room for raw messages.
	room := min(p.LeafChunkTokens, p.thresholdTokens/4)
	room = min(room, cmp.Or(p.FreshTailMaxTokens, room))
	if at, found := p.seamBefore(start, betweenTurns, room/4); found {
		return at
	}
	if at, found := p.seamBefore(start, beforeFollowUp, room); found {
		return at
	}
	return start
}

// seamBefore returns the nearest seam of a kind, or a better one, that is at most room tokens before start.
func (p plan) seamBefore(start int, kind seam, room int) (at int, found bool) {
	for at = start; p.seams[at] < kind; at-- {
		room -= p.snap.Items[at-1].Weight
		if room < 0 || start-at >= tailReach {
			return 0, false
		}
	}
	return at, true
}

// protected returns the index from which lossless-claw keeps messages raw: the newest user message and all after it,
// and more up to the count and token limits. The gateway compacts while a turn may be running. We come later,
// and give a long turn that is finished only what the limits do.
func (p plan) protected() int {
	items := p.snap.Items
	if p.FreshTailCount <= 0 {
		return len(items)
	}
	start := p.newestWithinLimits()
	request := lastIndex(items, func(item store.Item) bool { return item.Role == store.RoleUser })
	if request < 0 || request >= start {
		return start
	}
	isLong := start-request > tailReach || weight(items[request:start]) > p.LeafChunkTokens
	if isLong && endsInReply(items) {
		return start
	}
	return request
}

// newestWithinLimits returns the index of the oldest message that the tail's count and token limits take. They take at least one.
func (p plan) newestWithinLimits() int {
	start := len(p.snap.Items)
	count, size := 0, 0
	for i, item := range slices.Backward(p.snap.Items) {
		if !item.IsMessage() {
			continue
		}
		isTooLarge := count > 0 && p.FreshTailMaxTokens > 0 && size+item.Weight > p.FreshTailMaxTokens
		if count >= p.FreshTailCount || isTooLarge {
			break
		}
		start = i
		count++
		size += item.Weight
	}
	return start
}

// endsInReply passes over what the host has noted since.
func endsInReply(items []store.Item) bool {
	last := lastIndex(items, func(item store.Item) bool { return item.IsMessage() && item.Role != store.RoleSystem })
	return last >= 0 && isReply(items[last])
}

func lastIndex(items []store.Item, matches func(store.Item) bool) int {
	for i, item := range slices.Backward(items) {
		if matches(item) {
			return i
		}
	}
	return -1
}

func weight(items []store.Item) (tokens int) {
	for i := range items {
		tokens += items[i].Weight
	}
	return tokens
}
