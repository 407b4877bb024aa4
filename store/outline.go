package store

import (
	"context"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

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
	// HasSummaries also counts those that have left the context.
	HasSummaries bool
}

// Outlines lists every conversation, oldest first. It reads no message among the newest tail of each.
func (s *Store) Outlines(ctx context.Context, tail int) ([]Outline, error) {
	debt := "0"
	if s.db.Schema().HasTable(conn.DebtTable) {
		debt = "conversation_id IN (SELECT conversation_id FROM " + conn.DebtTable + ")"
	}
	weight := func(rows string) string {
		return `iif(` + s.db.Schema().Archived() + `, 0, (
			SELECT CAST(total(iif(token_count > 0, token_count, octet_length(content))) AS INTEGER) FROM ` + rows + `))`
	}
	const items = `SELECT message_id, summary_id FROM context_items WHERE conversation_id = c.conversation_id`
	const beforeTail = items + ` AND message_id IS NOT NULL ORDER BY ordinal DESC LIMIT -1 OFFSET ?`
	var all []Outline
	err := s.db.Read(ctx, func(tx conn.Tx) error {
		all = nil
		var o Outline
		var hasDebt bool
		var indebted []int
		err := sqlite.Each(tx, `
			SELECT `+tables.ConversationColumns(tx.Schema)+`, `+debt+`,
				iif(`+tables.IsImported+`, NOT `+tables.EndsListed("c.conversation_id")+`, 0),
				`+weight(`(`+beforeTail+`) CROSS JOIN messages USING (message_id)`)+`,
				`+weight(`(`+items+`) CROSS JOIN summaries USING (summary_id)`)+`,
				coalesce((SELECT message_id FROM messages WHERE conversation_id = c.conversation_id ORDER BY seq DESC LIMIT 1), 0),
				conversation_id IN (SELECT conversation_id FROM summaries WHERE conversation_id IS NOT NULL)
			FROM conversations c ORDER BY conversation_id`, []any{tail},
			append(tables.ConversationFields(&o.Conversation), &hasDebt, &o.MayHaveUnlisted,
				&o.Backlog, &o.SummaryTokens, &o.LastMessage, &o.HasSummaries),
			func() {
				if hasDebt && !o.Archived {
					indebted = append(indebted, len(all))
				}
				all = append(all, o)
			})
		for _, i := range indebted {
			if err == nil {
				all[i].Debt, err = tables.ReadDebt(tx, all[i].ID)
			}
		}
		return err
	})
	return all, err
}
