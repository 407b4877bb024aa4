package store

import (
	"context"
	"database/sql"
	"time"

	"lcmd/internal/sqlite"
)

// Titled is a conversation with its title, which may be empty.
type Titled struct {
	Conversation
	Title string
	// Started is when it was created, and LastSaid the time of its last message.
	Started, LastSaid time.Time
}

// Titles lists the conversations whose session key starts with prefix, the one with the newest last message first.
func (s *Store) Titles(ctx context.Context, prefix string) (all []Titled, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		all, err = s.schema.readTitles(tx, prefix)
		return err
	})
	return all, err
}

func (sc schema) readTitles(tx *sql.Tx, prefix string) ([]Titled, error) {
	return sc.readTitled(tx, `session_key >= ?1 AND session_key < ?1 || char(0x10FFFF)`, prefix)
}

func (sc schema) readSessions(tx *sql.Tx, sessionID string) ([]Titled, error) {
	return sc.readTitled(tx, `session_id = ?1`, sessionID)
}

func (sc schema) readTitled(tx *sql.Tx, condition string, args ...any) (all []Titled, err error) {
	var c Titled
	err = sqlite.Each(tx, `
		SELECT conversation_id, session_id, coalesce(session_key, ''), `+sc.archived()+`,
			coalesce(`+sc.columnOr("conversations", "title", "NULL")+`, ''), `+millis(sc.columnOr("conversations", "created_at", "NULL"))+`,
			(SELECT `+millis("created_at")+` FROM messages WHERE conversation_id = c.conversation_id ORDER BY seq DESC LIMIT 1) AS last_said
		FROM conversations c WHERE `+condition+` ORDER BY last_said DESC, conversation_id DESC`,
		args, []any{&c.ID, &c.SessionID, &c.SessionKey, &c.Archived, &c.Title, timeFrom(&c.Started), timeFrom(&c.LastSaid)},
		func() { all = append(all, c) })
	return all, err
}

// Retitle gives conversations new titles, by their ids.
func (s *Store) Retitle(ctx context.Context, titles map[int64]string) error {
	if s.schema.columnOr("conversations", "title", "") == "" {
		return nil
	}
	return s.write(ctx, func(tx *sql.Tx) error {
		for id, title := range titles {
			if _, err := tx.Exec(`UPDATE conversations SET title = ? WHERE conversation_id = ?`, title, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// KeyOf returns the session key of the conversation that holds an imported message. It is empty if there is none.
func (s *Store) KeyOf(ctx context.Context, identity string) (key string, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		return sqlite.Each(tx, `
			SELECT coalesce(session_key, '') FROM message_parts JOIN messages USING (message_id) JOIN conversations USING (conversation_id)
			WHERE part_id = ?`, []any{partID(identity, 0)}, []any{&key}, func() {})
	})
	return key, err
}
