package compaction

import (
	"slices"
	"strings"

	"lcmd/store"
)

// seam says how good the place before an item is for a cut. Later ones are better.
type seam uint8

const (
	// closed would part a tool call from a result, or a user's message from the reply.
	closed seam = iota
	// betweenSteps lies inside a turn.
	betweenSteps
	// beforeFollowUp is before a user's message that answers the assistant or interrupts it.
	beforeFollowUp
	betweenTurns
)

// seamsOf has one more entry than items, for the place after the last.
func seamsOf(items []store.Item) []seam {
	seams := make([]seam, len(items)+1)
	for i, isJoined := range joinedToPrevious(items) {
		switch {
		case isJoined:
			seams[i] = closed
		case i == 0 || i == len(items):
			seams[i] = betweenTurns
		default:
			seams[i] = seamBetween(items[i-1], items[i:])
		}
	}
	return seams
}

func seamBetween(before store.Item, rest []store.Item) seam {
	after := rest[0]
	switch {
	case !before.IsMessage() || !after.IsMessage():
		return betweenTurns
	case isRequest(before) && after.Role == store.RoleAssistant:
		return closed
	case !isRequest(after), isRequest(before) && isAnsweredSoon(rest):
		return betweenSteps
	case isRequest(before), isReply(before) && !before.Asks:
		return betweenTurns
	}
	return beforeFollowUp
}

// isAnsweredSoon tells one request in a few messages, as with what a host attaches, from people who talk among themselves.
func isAnsweredSoon(items []store.Item) bool {
	const soon = 5
	return slices.ContainsFunc(items[:min(len(items), soon)], func(item store.Item) bool { return item.Role == store.RoleAssistant })
}

// isRequest is false for the tool results that some hosts store under the user's role.
func isRequest(item store.Item) bool { return item.Role == store.RoleUser && item.ToolCalls == "" }

// isReply reports whether an item is what the assistant ends a turn with.
func isReply(item store.Item) bool { return item.Role == store.RoleAssistant && item.ToolCalls == "" }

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
