package compaction

import "fmt"

// Scope is where the Ledger keeps the work on a conversation.
func Scope(database string, conversation int64) string {
	return fmt.Sprintf("%d:%s", conversation, database)
}
