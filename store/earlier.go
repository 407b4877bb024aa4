package store

import (
	"context"
	"slices"
	"strings"

	"lcmd/store/internal/conn"
)

// before selects, as m, the messages of a conversation that come before message ?1.
const before = `messages m JOIN messages next ON next.message_id = ?1 AND m.conversation_id = next.conversation_id AND m.seq < next.seq`

// UserMessagesBefore returns up to limit messages in the user's role that come before a message, oldest first.
// It does not reach back past one that /new has removed from the context, nor past one of another session, which may be forgotten alone.
func (s *Store) UserMessagesBefore(ctx context.Context, message int64, limit int) (messages []Message, err error) {
	type row struct {
		id        int64
		isInReach bool
	}
	// /new removes all the raw items, so a message is in the context if the oldest raw item is no newer.
	const oldestRaw = `SELECT seq FROM context_items i CROSS JOIN messages USING (message_id)
		WHERE i.conversation_id = m.conversation_id ORDER BY i.ordinal LIMIT 1`
	const sessionOf = `SELECT session_id FROM message_parts WHERE ordinal = 0 AND message_id = `
	rows, err := conn.All(ctx, s.db.Reader, `SELECT m.message_id, (`+sessionOf+`m.message_id) IS (`+sessionOf+`?1)
			AND (EXISTS (SELECT 1 FROM summary_messages WHERE message_id = m.message_id) OR (m.seq >= (`+oldestRaw+`)) IS 1)
		FROM `+before+` WHERE m.role = 'user' ORDER BY m.seq DESC LIMIT ?2`,
		[]any{message, limit}, func(r *row) []any { return []any{&r.id, &r.isInReach} })
	if err != nil {
		return nil, err
	}
	var ids []int64
	for _, r := range rows {
		if !r.isInReach {
			break
		}
		ids = append(ids, r.id)
	}
	slices.Reverse(ids)
	_, err = s.eachExisting(ctx, ids, func(m Message) { messages = append(messages, m) })
	return messages, err
}

// TextBefore returns how each of the last messages before a message starts, newest first. Nothing in it is masked.
func (s *Store) TextBefore(ctx context.Context, message int64) (string, error) {
	const messages, charactersEach = 2000, 1000
	texts, err := conn.Column[string](ctx, s.db.Reader, `SELECT substr(m.content, 1, ?2) FROM `+before+` ORDER BY m.seq DESC LIMIT ?3`,
		message, charactersEach, messages)
	return strings.Join(texts, "\n"), err
}
