package compaction

import (
	"fmt"

	"lcmd/store"
)

// Scope is where the drafts keep the work on a conversation.
func Scope(database string, conversation int64) string {
	return fmt.Sprintf("%d:%s", conversation, database)
}

func (r *run) scope(c store.Conversation) string { return Scope(r.Store.Path(), c.ID) }
