package intake

import (
	"context"
	"strconv"
	"strings"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Foreign is a message that another program stored, with what tells it from others.
type Foreign struct {
	// Message has its id, role, time, and the first ForeignHead characters of its content.
	store.Message
	// SessionID is the session in which it was said, if its parts record that.
	SessionID, EntryID string
	// Text joins that of the text parts, and stops after ForeignHead characters too.
	Text      string
	ToolCalls []string
	Seq       int64
}

// ForeignHead is how many characters of a foreign message are read.
const ForeignHead = 2000

// Sessions returns the conversations of a session id.
func (d *DB) Sessions(ctx context.Context, sessionID string) ([]store.Titled, error) {
	// An import asks for each of its files, and most have none. That takes no transaction to see.
	var exists bool
	err := d.db.Readers().QueryRow(`SELECT EXISTS (SELECT 1 FROM conversations WHERE session_id = ?)`, sessionID).Scan(&exists)
	if err == nil && !exists {
		return nil, nil
	}
	return conn.Get(ctx, d.db.Reader, func(tx conn.Tx) ([]store.Titled, error) { return readSessions(tx, sessionID) })
}

func readSessions(tx conn.Tx, sessionID string) ([]store.Titled, error) {
	return tables.ReadTitled(tx, `session_id = ?1`, sessionID)
}

// EachForeign visits the messages that other programs stored in a conversation,
// in order, up to limit if that is positive. It returns the conversation's highest seq.
func (d *DB) EachForeign(ctx context.Context, conversation int64, limit int, visit func(Foreign)) (lastSeq int64, err error) {
	if limit <= 0 {
		limit = -1
	}
	err = d.db.Read(ctx, func(tx conn.Tx) error {
		err := tx.QueryRow(`SELECT coalesce(max(seq), 0) FROM messages WHERE conversation_id = ?`, conversation).Scan(&lastSeq)
		if err != nil {
			return err
		}
		return eachMessage(tx, visit, `conversation_id = ?1 AND `+tables.IsForeign+` ORDER BY seq LIMIT ?2`, conversation, limit)
	})
	return lastSeq, err
}

// EachAlike visits the messages, whoever stored them, whose identity has one of the starts or that have one of the entry ids.
func (d *DB) EachAlike(ctx context.Context, starts, entryIDs []string, visit func(Foreign)) error {
	return d.db.Read(ctx, func(tx conn.Tx) error {
		entry := tx.ColumnOr("messages", "transcript_entry_id", "NULL")
		return eachMessage(tx, visit, `message_id IN (
			SELECT message_id FROM json_each(?1) CROSS JOIN message_parts ON part_id BETWEEN ?3 || value AND ?3 || value || '~'
			UNION SELECT message_id FROM messages WHERE `+entry+` IS NOT NULL AND `+entry+` IN (SELECT value FROM json_each(?2)))`,
			conn.JSONArray(starts), conn.JSONArray(entryIDs), tables.ImportMark)
	})
}

func eachMessage(tx conn.Tx, visit func(Foreign), where string, args ...any) error {
	var f Foreign
	var calls string
	head := strconv.Itoa(ForeignHead)
	return sqlite.Each(tx, `
		SELECT coalesce((SELECT session_id FROM message_parts WHERE message_id = m.message_id), ''),
			coalesce(`+tx.ColumnOr("messages", "transcript_entry_id", "NULL")+`, ''),
			message_id, seq, role, `+conn.Millis("created_at")+`, substr(content, 1, `+head+`), octet_length(content),
			coalesce((SELECT substr(group_concat(substr(text_content, 1, `+head+`), char(10) ORDER BY ordinal), 1, `+head+`)
				FROM message_parts WHERE message_id = m.message_id AND +part_type = 'text' AND text_content <> ''), ''),
			coalesce(`+tables.ToolCallIDs+`, '')
		FROM messages m WHERE `+where, args,
		[]any{&f.SessionID, &f.EntryID, &f.ID, &f.Seq, &f.Role, conn.TimeFrom(&f.At), &f.Content.Head, &f.Content.Size, &f.Text, &calls},
		func() {
			f.ToolCalls = strings.Fields(calls)
			visit(f)
		})
}

// These are SQL that tests whether another program stored the first or the last message of conversation c.
const (
	firstIsForeign = `(SELECT ` + tables.IsForeign + ` FROM messages m WHERE conversation_id = c.conversation_id ORDER BY seq LIMIT 1)`
	lastIsForeign  = `(SELECT ` + tables.IsForeign + ` FROM messages m WHERE conversation_id = c.conversation_id ORDER BY seq DESC LIMIT 1)`
)

// Holder is a conversation in which another program stored messages.
type Holder struct {
	store.Titled
	// Sessions are those in which the messages were said. The gateway carries a
	// conversation over into a new session, and then only the parts name the old one.
	Sessions []string
}

// Holders lists the conversations that another program began or ended. It reads a part of each of their messages.
func (d *DB) Holders(ctx context.Context) (all []Holder, err error) {
	var begun []store.Titled
	err = d.db.Read(ctx, func(tx conn.Tx) error {
		begun, err = tables.ReadTitled(tx, firstIsForeign+` OR `+lastIsForeign)
		return err
	})
	for i := 0; i < len(begun) && err == nil; i++ {
		holder := Holder{Titled: begun[i]}
		err = d.db.Read(ctx, func(tx conn.Tx) error {
			holder.Sessions, err = sqlite.Column[string](tx, `
				SELECT DISTINCT p.session_id FROM messages m CROSS JOIN message_parts p USING (message_id)
				WHERE conversation_id = ? AND p.ordinal = 0`, holder.ID)
			return err
		})
		all = append(all, holder)
	}
	return all, err
}
