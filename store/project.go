package store

import (
	"context"
	"database/sql"

	"lcmd/internal/sqlite"
)

// Titled is a conversation with its title, which may be empty.
type Titled struct {
	Conversation
	Title string
}

// Titles lists the conversations whose session key starts with prefix, the one with the newest last message first.
func (s *Store) Titles(ctx context.Context, prefix string) (all []Titled, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		all, err = s.schema.readTitles(tx, prefix)
		return err
	})
	return all, err
}

func (sc schema) readTitles(tx *sql.Tx, prefix string) (all []Titled, err error) {
	var c Titled
	err = sqlite.Each(tx, `
		SELECT conversation_id, session_id, session_key, `+sc.archived()+`, coalesce(`+sc.columnOr("conversations", "title", "NULL")+`, '')
		FROM conversations c WHERE session_key >= ?1 AND session_key < ?1 || char(0x10FFFF)
		ORDER BY (SELECT `+millis("created_at")+` FROM messages WHERE conversation_id = c.conversation_id ORDER BY seq DESC LIMIT 1) DESC,
			conversation_id DESC`,
		[]any{prefix}, []any{&c.ID, &c.SessionID, &c.SessionKey, &c.Archived, &c.Title}, func() { all = append(all, c) })
	return all, err
}
