package store

import (
	"cmp"
	"context"
	"database/sql"

	"lcmd/internal/sqlite"
)

// Conversation names one row of the conversations table.
type Conversation struct {
	ID         int64
	SessionID  string
	SessionKey string // may be empty
	Archived   bool
}

// Name is the session key, or the session id when there is none.
func (c Conversation) Name() string { return cmp.Or(c.SessionKey, c.SessionID) }

func (sc schema) readConversations(tx *sql.Tx) (all []Conversation, err error) {
	var c Conversation
	err = sqlite.Each(tx, `SELECT conversation_id, session_id, coalesce(trim(session_key), ''), `+sc.archived()+` FROM conversations ORDER BY 1`,
		nil, []any{&c.ID, &c.SessionID, &c.SessionKey, &c.Archived}, func() { all = append(all, c) })
	return all, err
}

// Outline is a cheap look at a conversation, enough to see that most need no snapshot.
type Outline struct {
	Conversation
	// Backlog is no less than the weight of the raw messages before the tail.
	// It and SummaryTokens are 0 for an archived conversation.
	Backlog, SummaryTokens int
	Debt                   Debt
	// MayHaveUnlisted is set for an imported conversation whose context does not end in its last message.
	MayHaveUnlisted bool
	// LastMessage is the id of the newest message, or 0.
	LastMessage int64
}

// Outlines lists every conversation, oldest first. It reads no message among the newest tail of each.
func (s *Store) Outlines(ctx context.Context, tail int) ([]Outline, error) {
	debt := "0"
	if s.schema.hasTable(debtTable) {
		debt = "conversation_id IN (SELECT conversation_id FROM " + debtTable + ")"
	}
	weight := func(rows string) string {
		return `iif(` + s.schema.archived() + `, 0, (
			SELECT CAST(total(iif(token_count > 0, token_count, octet_length(content))) AS INTEGER) FROM ` + rows + `))`
	}
	const items = `SELECT message_id, summary_id FROM context_items WHERE conversation_id = c.conversation_id`
	var all []Outline
	err := s.read(ctx, func(tx *sql.Tx) error {
		all = nil
		var o Outline
		var hasDebt bool
		var indebted []int
		err := sqlite.Each(tx, `
			SELECT conversation_id, session_id, coalesce(trim(session_key), ''), `+s.schema.archived()+`, `+debt+`,
				iif(ltrim(session_key) GLOB 'cc:*', NOT `+endsListed("c.conversation_id")+`, 0),
				`+weight(`(`+items+` AND message_id IS NOT NULL ORDER BY ordinal DESC LIMIT -1 OFFSET ?) CROSS JOIN messages USING (message_id)`)+`,
				`+weight(`(`+items+`) CROSS JOIN summaries USING (summary_id)`)+`,
				coalesce((SELECT message_id FROM messages WHERE conversation_id = c.conversation_id ORDER BY seq DESC LIMIT 1), 0)
			FROM conversations c ORDER BY conversation_id`, []any{tail},
			[]any{&o.ID, &o.SessionID, &o.SessionKey, &o.Archived, &hasDebt, &o.MayHaveUnlisted, &o.Backlog, &o.SummaryTokens, &o.LastMessage},
			func() {
				if hasDebt && !o.Archived {
					indebted = append(indebted, len(all))
				}
				all = append(all, o)
			})
		for _, i := range indebted {
			if err == nil {
				all[i].Debt, err = s.schema.readDebt(tx, all[i].ID)
			}
		}
		return err
	})
	return all, err
}

func (sc schema) archived() string { return sc.columnOr("conversations", "active", "1") + " IS 0" }
