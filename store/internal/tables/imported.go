package tables

import "lcmd/store/internal/conn"

// ImportMark starts the id of every part that we write. The first part's id
// holds its message's identity, which makes the primary key of message_parts an
// index of all that has been imported, in every release. Stored ids depend on it.
const ImportMark = "lcmd-"

// IsForeign is SQL that tests whether another program stored message m.
const IsForeign = `NOT EXISTS (SELECT 1 FROM message_parts WHERE message_id = m.message_id AND ordinal = 0
	AND +part_id GLOB '` + ImportMark + `*')`

// IsAdopted is SQL that tests whether the gateway has compared a conversation with its session.
func IsAdopted(sc conn.Schema) string {
	return "(" + sc.ColumnOr("conversations", "bootstrapped_at", "NULL") + " IS NOT NULL)"
}
