package store

import (
	"context"
	"database/sql"
	"math"

	"lcmd/internal/sqlite"
)

// Position is where a reader stands in a conversation. It tells a message from one that
// has the same id in a restored or replaced database, and says nothing of its text.
type Position struct {
	Message int64 `json:"message"`
	Seq     int64 `json:"seq"`
	Millis  int64 `json:"millis"`
	Bytes   int64 `json:"bytes"`
}

// PositionOf returns the zero Position if the conversation has no such message.
func (s *Store) PositionOf(ctx context.Context, conversation, message int64) (p Position, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		return sqlite.Each(tx, `
			SELECT message_id, seq, coalesce(`+millis("created_at")+`, 0), octet_length(content) FROM messages
			WHERE message_id = ? AND conversation_id = ?`,
			[]any{message, conversation}, []any{&p.Message, &p.Seq, &p.Millis, &p.Bytes}, func() {})
	})
	return p, err
}

// MessagesAfter returns up to limit messages that follow p in a conversation. With the zero Position it starts at the first.
func (s *Store) MessagesAfter(ctx context.Context, conversation int64, p Position, limit int) (ids []int64, err error) {
	if p == (Position{}) {
		p.Seq = math.MinInt64
	}
	err = s.read(ctx, func(tx *sql.Tx) error {
		ids, err = sqlite.Column[int64](tx,
			`SELECT message_id FROM messages WHERE conversation_id = ? AND seq > ? ORDER BY seq LIMIT ?`, conversation, p.Seq, limit)
		return err
	})
	return ids, err
}

// FilesOf returns the ids of a conversation's externalized files.
func (s *Store) FilesOf(ctx context.Context, conversation int64) (ids []string, err error) {
	if !s.schema.hasTable("large_files") {
		return nil, nil
	}
	err = s.read(ctx, func(tx *sql.Tx) error {
		ids, err = sqlite.Column[string](tx, `SELECT file_id FROM large_files WHERE conversation_id = ?`, conversation)
		return err
	})
	return ids, err
}
