package store

import (
	"context"
	"database/sql"
	"time"

	"lcmd/internal/sqlite"
)

// Conversations lists the conversations that pass f.
func (s *Store) Conversations(ctx context.Context, f Filter) (all []Conversation, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		all = nil
		var c Conversation
		return sqlite.Each(tx, `SELECT `+s.schema.conversationColumns()+` FROM conversations WHERE `+f.inConversations(),
			nil, c.fields(), func() { all = append(all, c) })
	})
	return all, err
}

func (sc schema) conversationColumns() string {
	return `conversation_id, session_id, coalesce(trim(session_key), ''), ` + sc.archived()
}

func (c *Conversation) fields() []any { return []any{&c.ID, &c.SessionID, &c.SessionKey, &c.Archived} }

// Activity is a conversation with the times of its first and last message.
type Activity struct {
	Conversation
	First, Last time.Time
}

// Activities lists the conversations that pass f, the one that was last used first.
func (s *Store) Activities(ctx context.Context, f Filter) (all []Activity, err error) {
	end := func(direction string) string {
		return `(SELECT ` + millis("created_at") + ` FROM messages WHERE conversation_id = c.conversation_id ORDER BY seq ` + direction + ` LIMIT 1)`
	}
	err = s.read(ctx, func(tx *sql.Tx) error {
		all = nil
		var a Activity
		return sqlite.Each(tx, `
			SELECT `+s.schema.conversationColumns()+`, `+end("ASC")+`, `+end("DESC")+` AS last
			FROM conversations c WHERE `+f.inConversations()+` ORDER BY last DESC, conversation_id DESC`,
			nil, append(a.fields(), timeFrom(&a.First), timeFrom(&a.Last)), func() { all = append(all, a) })
	})
	return all, err
}

// Census counts what some conversations hold.
type Census struct {
	Messages, MessageTokens, Summaries, SummaryTokens, Depth, Files int
}

// Census counts the conversations that pass f.
func (s *Store) Census(ctx context.Context, f Filter) (c Census, err error) {
	where := ""
	if f.Conversations != nil {
		where = " WHERE conversation_id IN " + numbers(f.Conversations)
	}
	files := "0"
	if s.schema.hasTable("large_files") {
		files = "(SELECT count(*) FROM large_files" + where + ")"
	}
	const size = "count(*), CAST(total(token_count) AS INTEGER)"
	err = s.read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRow(`
			SELECT *, `+files+` FROM (SELECT `+size+` FROM messages`+where+`), (SELECT `+size+`, coalesce(max(depth), 0) FROM summaries`+where+`)`).
			Scan(&c.Messages, &c.MessageTokens, &c.Summaries, &c.SummaryTokens, &c.Depth, &c.Files)
	})
	return c, err
}
