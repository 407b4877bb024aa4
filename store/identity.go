package store

import (
	"context"
	"database/sql"
	"errors"
)

// Identity tells a conversation from one with the same number in another database.
// The session id will not do for that, as /new changes it.
type Identity struct {
	Name      string
	CreatedAt string
}

// Identify returns the zero Identity if the database has no conversation of that number.
func (s *Store) Identify(ctx context.Context, conversation int64) (Identity, error) {
	var c Conversation
	var createdAt string
	err := s.read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRow(`
			SELECT session_id, coalesce(trim(session_key), ''), coalesce(CAST(created_at AS TEXT), '')
			FROM conversations WHERE conversation_id = ?`, conversation).Scan(&c.SessionID, &c.SessionKey, &createdAt)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return Identity{}, nil
	}
	return Identity{Name: c.Name(), CreatedAt: createdAt}, err
}
