package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"lcmd/internal/sqlite"
)

// Size is how large a conversation's context is.
type Size struct {
	Conversation
	Debt Debt
	// Tokens is all of it, and Backlog the raw messages before the tail.
	Tokens, Backlog int
}

// Survey is a look at the whole database that takes little time at any size.
type Survey struct {
	Conversations int
	// Sizes are those of the active conversations, largest first. Unmeasured counts the ones that time did not allow.
	Sizes      []Size
	Unmeasured int
	// LastIngested is the time of the message that the gateway stored last.
	LastIngested time.Time
}

// Survey measures contexts, those with the most items first, until the deadline.
func (s *Store) Survey(ctx context.Context, tail int, deadline time.Time) (survey Survey, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		all, err := s.schema.readConversations(tx)
		if err != nil {
			return err
		}
		survey = Survey{Conversations: len(all)}
		if err := tx.QueryRow(`
			SELECT (SELECT ` + millis("created_at") + ` FROM messages WHERE message_id = (
				SELECT max((SELECT message_id FROM messages WHERE conversation_id = c.conversation_id ORDER BY seq DESC LIMIT 1))
				FROM conversations c WHERE coalesce(session_key, '') NOT GLOB 'cc:*'))`).Scan(timeFrom(&survey.LastIngested)); err != nil {
			return err
		}
		items := map[int64]int{}
		var id int64
		var count int
		err = sqlite.Each(tx, `
			SELECT conversation_id, (SELECT count(*) FROM context_items WHERE conversation_id = c.conversation_id)
			FROM conversations c WHERE NOT `+s.schema.archived(), nil, []any{&id, &count}, func() { items[id] = count })
		if err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(c Conversation) bool { return items[c.ID] == 0 })
		slices.SortStableFunc(all, func(a, b Conversation) int { return cmp.Compare(items[b.ID], items[a.ID]) })
		return s.schema.measure(tx, &survey, all, tail, deadline)
	})
	slices.SortStableFunc(survey.Sizes, func(a, b Size) int { return cmp.Compare(b.Tokens, a.Tokens) })
	return survey, err
}

func (sc schema) measure(tx *sql.Tx, survey *Survey, all []Conversation, tail int, deadline time.Time) error {
	measure, err := tx.Prepare(`
		SELECT CAST(total(coalesce(m.token_count, s.token_count)) AS INTEGER), CAST(total(m.token_count) FILTER (WHERE ordinal <= (
			SELECT ordinal FROM context_items WHERE conversation_id = ?1 AND message_id IS NOT NULL ORDER BY ordinal DESC LIMIT 1 OFFSET ?2)) AS INTEGER)
		FROM context_items i LEFT JOIN messages m USING (message_id) LEFT JOIN summaries s USING (summary_id) WHERE i.conversation_id = ?1`)
	if err != nil {
		return err
	}
	defer measure.Close()
	for i, c := range all {
		if i > 0 && time.Now().After(deadline) {
			survey.Unmeasured = len(all) - i
			break
		}
		size := Size{Conversation: c}
		if err := measure.QueryRow(c.ID, tail).Scan(&size.Tokens, &size.Backlog); err != nil {
			return err
		}
		if size.Debt, err = sc.readDebt(tx, c.ID); err != nil {
			return err
		}
		survey.Sizes = append(survey.Sizes, size)
	}
	return nil
}

// Branch is a summary with those that it was condensed from.
type Branch struct {
	Written
	Depth int
	// Messages counts all that it leads to.
	Messages int
	Sources  []*Branch
}

// Tree returns the summaries of a context, and how many raw messages it has beside them.
func (s *Store) Tree(ctx context.Context, conversation int64) (roots []*Branch, raw int, err error) {
	var g *graph
	texts := map[string]Written{}
	err = s.read(ctx, func(tx *sql.Tx) (err error) {
		g, err = readGraph(tx, conversation)
		return err
	})
	if err == nil {
		err = s.EachSummary(ctx, conversation, true, func(w Written) { texts[w.ID] = w })
	}
	if err != nil {
		return nil, 0, err
	}
	var grow func(ids []string) []*Branch
	grow = func(ids []string) (branches []*Branch) {
		for _, id := range ids {
			// Each is shown once, whatever the lineage says.
			if text, v := texts[id], g.byID[id]; text.ID != "" && v != nil {
				delete(texts, id)
				b := &Branch{Written: text, Depth: v.depth, Messages: len(v.messages), Sources: grow(v.sources)}
				for _, source := range b.Sources {
					b.Messages += source.Messages
				}
				branches = append(branches, b)
			}
		}
		return branches
	}
	var ids []string
	for _, r := range g.context {
		if r.IsMessage() {
			raw++
		} else {
			ids = append(ids, r.SummaryID)
		}
	}
	return grow(ids), raw, nil
}
