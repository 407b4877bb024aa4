package history

import (
	"context"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// firstPart joins the message m with the part that records its session. Another importer's message may have none.
const firstPart = `LEFT JOIN message_parts p ON p.message_id = m.message_id AND p.ordinal = 0`

// SessionsOf maps those of the given messages that exist to the sessions in which they were said.
func (h *Reader) SessionsOf(ctx context.Context, messages []int64) (map[int64]store.Session, error) {
	return conn.Get(ctx, h.db, func(tx conn.Tx) (map[int64]store.Session, error) { return readSessionsOf(tx, messages) })
}

func readSessionsOf(tx conn.Tx, messages []int64) (map[int64]store.Session, error) {
	sessions := map[int64]store.Session{}
	var id int64
	var s store.Session
	var c store.Conversation
	err := sqlite.Each(tx, `
		SELECT m.message_id, coalesce(p.session_id, ''), `+tables.PartHost+`, c.session_id, coalesce(trim(c.session_key), '')
		FROM messages m CROSS JOIN conversations c USING (conversation_id) `+firstPart+`
		WHERE m.message_id IN `+conn.Numbers(messages),
		nil, []any{&id, &s.ID, &s.Host, &c.SessionID, &c.SessionKey}, func() { sessions[id] = c.Complete(s) })
	return sessions, err
}

// FirstOfEachSession returns, of the messages that the summaries themselves stand for, the first of each session.
func (h *Reader) FirstOfEachSession(ctx context.Context, summaries []string) ([]int64, error) {
	return conn.Column[int64](ctx, h.db, `
		SELECT min(m.message_id) FROM json_each(?) wanted CROSS JOIN summary_messages m ON summary_id = wanted.value `+firstPart+`
		GROUP BY p.session_id`, conn.JSONArray(summaries))
}

// Stretch is a run of messages that one session said in a conversation, with no other's among them.
type Stretch struct {
	store.Session
	Conversation int64
	// Messages are in order.
	Messages    []int64
	First, Last time.Time
}

// Stretches divides the messages that follow p in a conversation by their sessions. With the zero Position it starts at the first.
func (h *Reader) Stretches(ctx context.Context, conversation int64, p Position) ([]Stretch, error) {
	return conn.Get(ctx, h.db, func(tx conn.Tx) (all []Stretch, err error) {
		var id int64
		var session string
		var firsts []int64
		err = sqlite.Each(tx, `
			SELECT m.message_id, coalesce(p.session_id, '') FROM messages m `+firstPart+`
			WHERE conversation_id = ? AND seq > ? ORDER BY seq`,
			[]any{conversation, p.lowerBound()}, []any{&id, &session}, func() {
				if all == nil || all[len(all)-1].ID != session {
					all = append(all, Stretch{Session: store.Session{ID: session}, Conversation: conversation})
					firsts = append(firsts, id)
				}
				last := &all[len(all)-1]
				last.Messages = append(last.Messages, id)
			})
		if err != nil {
			return nil, err
		}
		sessions, err := readSessionsOf(tx, firsts)
		if err != nil {
			return nil, err
		}
		for i := range all {
			all[i].Session = sessions[firsts[i]]
			if err := readTimes(tx, &all[i]); err != nil {
				return nil, err
			}
		}
		return all, nil
	})
}

func readTimes(tx conn.Tx, s *Stretch) error {
	timeOf := `(SELECT ` + conn.Millis("created_at") + ` FROM messages WHERE message_id = ?)`
	return tx.QueryRow(`SELECT `+timeOf+`, `+timeOf, s.Messages[0], s.Messages[len(s.Messages)-1]).
		Scan(conn.TimeFrom(&s.First), conn.TimeFrom(&s.Last))
}
