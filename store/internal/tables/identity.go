package tables

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"strings"
)

// ImportMark starts the id of every part that we write. The first part's id
// holds its message's identity, which makes the primary key of message_parts an
// index of all that has been imported, in every release. Stored ids depend on it.
const ImportMark = "lcmd-"

const ourFirstPart = `FROM message_parts WHERE message_id = m.message_id AND ordinal = 0 AND +part_id GLOB '` + ImportMark + `*'`

// IsForeign is SQL that tests whether another program stored message m.
const IsForeign = `NOT EXISTS (SELECT 1 ` + ourFirstPart + `)`

// ImportIdentity is SQL for the identity under which message m was imported, or NULL.
var ImportIdentity = fmt.Sprintf(`(SELECT substr(part_id, %d, length(part_id) - %d) %s)`,
	len(ImportMark)+1, len(ImportMark+"-0"), ourFirstPart)

// IdentityHash is the gateway's. It first rewrites a chat's envelope, so that
// hash is left empty, and the gateway fills it in when it starts.
func IdentityHash(role, content string) sql.NullString {
	if role == RoleUser && strings.Contains(content, "Conversation info (untrusted metadata)") {
		return sql.NullString{}
	}
	hash := sha256.Sum256([]byte(role + "\x00" + content))
	return sql.NullString{String: hex.EncodeToString(hash[:]), Valid: true}
}
