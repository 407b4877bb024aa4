package history

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Conversations lists the conversations that pass f, oldest first.
func (h *Reader) Conversations(ctx context.Context, f Filter) ([]store.Conversation, error) {
	query := `SELECT ` + tables.ConversationColumns(h.db.Schema()) + ` FROM conversations WHERE ` + f.inConversations() + ` ORDER BY 1`
	return conn.All(ctx, h.db, query, nil, tables.ConversationFields)
}

// Titles lists the conversations whose session key starts with prefix, the one with the newest last message first.
func (h *Reader) Titles(ctx context.Context, prefix string) ([]store.Titled, error) {
	return conn.Get(ctx, h.db, func(tx conn.Tx) ([]store.Titled, error) { return tables.ReadTitles(tx, prefix) })
}

// Identity tells a conversation from one with the same number in another database.
// The session id will not do for that, as /new changes it.
type Identity struct {
	Name      string
	CreatedAt string
}

// Identify returns the zero Identity if the database has no conversation of that number.
func (h *Reader) Identify(ctx context.Context, conversation int64) (Identity, error) {
	var c store.Conversation
	var createdAt string
	err := h.db.Scan(ctx, `
		SELECT session_id, coalesce(trim(session_key), ''), coalesce(CAST(created_at AS TEXT), '')
		FROM conversations WHERE conversation_id = ?`, []any{conversation}, &c.SessionID, &c.SessionKey, &createdAt)
	if errors.Is(err, sql.ErrNoRows) {
		return Identity{}, nil
	}
	return Identity{Name: c.Name(), CreatedAt: createdAt}, err
}

// Activity is a conversation with the times of its first and last message.
type Activity struct {
	store.Conversation
	First, Last time.Time
}

// Activities lists the conversations that pass f, the one that was last used first.
func (h *Reader) Activities(ctx context.Context, f Filter) ([]Activity, error) {
	times := `SELECT ` + conn.Millis("created_at") + ` FROM messages WHERE conversation_id = c.conversation_id`
	return conn.All(ctx, h.db, `
		SELECT `+tables.ConversationColumns(h.db.Schema())+`,
			(`+times+` ORDER BY seq LIMIT 1), (`+times+` ORDER BY seq DESC LIMIT 1) AS last
		FROM conversations c WHERE `+f.inConversations()+` ORDER BY last DESC, conversation_id DESC`, nil,
		func(a *Activity) []any {
			return append(tables.ConversationFields(&a.Conversation), conn.TimeFrom(&a.First), conn.TimeFrom(&a.Last))
		})
}

// Census counts what some conversations hold.
type Census struct {
	Messages, MessageTokens, Summaries, SummaryTokens, Depth, Files int
}

// Census counts what passes f, at any time.
func (h *Reader) Census(ctx context.Context, f Filter) (c Census, err error) {
	where := " WHERE 1"
	if f.Conversations != nil {
		where = " WHERE conversation_id IN " + conn.Numbers(f.Conversations)
	}
	files := "0"
	if h.db.Schema().HasTable("large_files") {
		files = "(SELECT count(*) FROM large_files" + where + " AND " + among("file_id", f.Files) + ")"
	}
	const size = "count(*), CAST(total(token_count) AS INTEGER)"
	err = h.db.Scan(ctx, `
		SELECT *, `+files+` FROM (SELECT `+size+` FROM messages`+where+` AND `+f.amongMessages()+`),
			(SELECT `+size+`, coalesce(max(depth), 0) FROM summaries`+where+` AND `+among("summary_id", f.Summaries)+`)`,
		nil, &c.Messages, &c.MessageTokens, &c.Summaries, &c.SummaryTokens, &c.Depth, &c.Files)
	return c, err
}
