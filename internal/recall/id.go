// Package recall gets history back out of the store: it searches, describes,
// expands, answers questions and assembles contexts. It never writes to the store.
package recall

import (
	"strconv"

	"lcmd/store"
)

// The types of things that have an id.
const (
	TypeMessage = "message"
	TypeSummary = "summary"
)

func messageID(id int64) string { return "msg#" + strconv.FormatInt(id, 10) }

func idOf(ref store.Ref) string {
	if ref.IsMessage() {
		return messageID(ref.MessageID)
	}
	return ref.SummaryID
}

func typeOf(ref store.Ref) string {
	if ref.IsMessage() {
		return TypeMessage
	}
	return TypeSummary
}
