package compaction

import (
	"cmp"
	"fmt"
	"strconv"

	"lcmd/store"
)

// Scope is where the drafts keep the work on a conversation.
func Scope(database string, conversation int64) string {
	return fmt.Sprintf("%d:%s", conversation, database)
}

func (r *run) scope(c store.Conversation) string { return Scope(r.Store.Path(), c.ID) }

// sourceIDs is how the drafts name the sources of an answer.
func sourceIDs(sources []store.Ref) []string {
	ids := make([]string, len(sources))
	for i, source := range sources {
		ids[i] = cmp.Or(source.SummaryID, strconv.FormatInt(source.MessageID, 10))
	}
	return ids
}

// Source returns the message or summary that the drafts name by an id.
func Source(id string) store.Ref {
	if message, err := strconv.ParseInt(id, 10, 64); err == nil {
		return store.Ref{MessageID: message}
	}
	return store.Ref{SummaryID: id}
}
