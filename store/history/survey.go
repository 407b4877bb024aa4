package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Size is how large a conversation's context is.
type Size struct {
	store.Conversation
	Debt store.Debt
	// Tokens is all of it, and Backlog the raw messages before the tail.
	Tokens, Backlog int
}

// Survey is a look at the whole database that takes little time at any size.
type Survey struct {
	Conversations int
	// Sizes are those of the active conversations, largest first. Unmeasured counts the ones that time did not allow.
	Sizes      []Size
	Unmeasured int
}

// LastIngested returns the time of the message that the gateway stored last, or zero.
func (h *Reader) LastIngested(ctx context.Context) (time.Time, error) {
	return conn.Get(ctx, h.db, func(tx conn.Tx) (last time.Time, err error) {
		const newest = `FROM messages m WHERE conversation_id = c.conversation_id`
		// The test of the conversation saves reading all of one that only imports have written.
		err = tx.QueryRow(`
			SELECT (SELECT ` + conn.Millis("created_at") + ` FROM messages WHERE message_id = (
				SELECT max((SELECT message_id ` + newest + ` AND ` + tables.IsForeign + ` ORDER BY seq DESC LIMIT 1))
				FROM conversations c WHERE NOT ` + tables.IsImported + ` AND (` + tables.IsAdopted(tx.Schema) + ` OR
					(SELECT ` + tables.IsForeign + ` ` + newest + ` ORDER BY seq LIMIT 1) OR
					(SELECT ` + tables.IsForeign + ` ` + newest + ` ORDER BY seq DESC LIMIT 1))))`).Scan(conn.TimeFrom(&last))
		return last, err
	})
}

// SetUp returns when the gateway first brought the database up to its own schema, or zero if it has not noted that.
func (h *Reader) SetUp(ctx context.Context) (time.Time, error) {
	return conn.Get(ctx, h.db, func(tx conn.Tx) (at time.Time, err error) {
		if tx.HasTable("lcm_migration_state") {
			err = tx.QueryRow(`SELECT ` + conn.Millis("min(completed_at)") + ` FROM lcm_migration_state`).Scan(conn.TimeFrom(&at))
		}
		return at, err
	})
}

// Survey measures contexts, those with the most items first, until the deadline.
func (h *Reader) Survey(ctx context.Context, tail int, deadline time.Time) (Survey, error) {
	return conn.Get(ctx, h.db, func(tx conn.Tx) (survey Survey, err error) {
		err = tx.QueryRow(`SELECT count(*) FROM conversations`).Scan(&survey.Conversations)
		if err != nil {
			return survey, err
		}
		var active []store.Conversation
		var c store.Conversation
		var items int
		err = sqlite.Each(tx, `
			SELECT `+tables.ConversationColumns(tx.Schema)+`,
				(SELECT count(*) FROM context_items WHERE conversation_id = c.conversation_id) AS items
			FROM conversations c WHERE NOT `+tx.Archived()+` ORDER BY items DESC, conversation_id`,
			nil, append(tables.ConversationFields(&c), &items), func() {
				if items > 0 {
					active = append(active, c)
				}
			})
		if err != nil {
			return survey, err
		}
		err = measure(tx, &survey, active, tail, deadline)
		slices.SortStableFunc(survey.Sizes, func(a, b Size) int { return cmp.Compare(b.Tokens, a.Tokens) })
		return survey, err
	})
}

// contextRows is SQL for the items in the context of conversation ?1, and contextTokens for their size.
const (
	contextRows = `FROM context_items i LEFT JOIN messages m USING (message_id) LEFT JOIN summaries s USING (summary_id)
		WHERE i.conversation_id = ?1`
	contextTokens = `CAST(total(coalesce(m.token_count, s.token_count)) AS INTEGER)`
)

func measure(tx conn.Tx, survey *Survey, all []store.Conversation, tail int, deadline time.Time) error {
	query, err := tx.Prepare(`
		SELECT ` + contextTokens + `,
			CAST(total(m.token_count) FILTER (WHERE ordinal <= (
				SELECT ordinal FROM context_items WHERE conversation_id = ?1 AND message_id IS NOT NULL
				ORDER BY ordinal DESC LIMIT 1 OFFSET ?2)) AS INTEGER)
		` + contextRows)
	if err != nil {
		return err
	}
	defer query.Close()
	for i, c := range all {
		if i > 0 && time.Now().After(deadline) {
			survey.Unmeasured = len(all) - i
			break
		}
		size := Size{Conversation: c}
		if err := query.QueryRow(c.ID, tail).Scan(&size.Tokens, &size.Backlog); err != nil {
			return err
		}
		size.Debt, err = tables.ReadDebt(tx, c.ID)
		if err != nil {
			return err
		}
		survey.Sizes = append(survey.Sizes, size)
	}
	return nil
}
