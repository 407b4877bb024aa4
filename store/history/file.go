package history

import (
	"context"
	"slices"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
)

// File is a payload that is stored outside the database.
type File struct {
	ID                 string
	Conversation       int64
	Name, Type         string
	Location, Overview string
	Bytes              int
	At                 time.Time
}

// Files returns the files that pass f, and that are among ids unless that is nil.
func (h *Reader) Files(ctx context.Context, ids []string, f Filter) ([]File, error) {
	if !h.db.Schema().HasTable("large_files") {
		return nil, nil
	}
	test := f.inConversations() + " AND " + f.inPeriod("created_at") + " AND " + among("file_id", f.Files)
	// An overview is wanted only for a file that is asked for by name.
	overview := "''"
	var args []any
	if ids != nil {
		overview = "coalesce(exploration_summary, '')"
		test += " AND file_id IN (SELECT value FROM json_each(?))"
		args = []any{conn.JSONArray(ids)}
	}
	return conn.All(ctx, h.db, `
		SELECT file_id, conversation_id, coalesce(file_name, ''), coalesce(mime_type, ''), storage_uri, `+overview+`,
			CAST(coalesce(byte_size, 0) AS INTEGER), `+conn.Millis("created_at")+`
		FROM large_files WHERE `+test, args,
		func(file *File) []any {
			return []any{&file.ID, &file.Conversation, &file.Name, &file.Type,
				&file.Location, &file.Overview, &file.Bytes, conn.TimeFrom(&file.At)}
		})
}

// Mentions returns, for each of the files that has one, the first message of its conversation that names it.
func (h *Reader) Mentions(ctx context.Context, files []File) (messages map[string]int64, err error) {
	byConversation := map[int64][]string{}
	for _, file := range files {
		byConversation[file.Conversation] = append(byConversation[file.Conversation], file.ID)
	}
	messages = map[string]int64{}
	for conversation, ids := range byConversation {
		err = h.db.Read(ctx, func(tx conn.Tx) error { return readMentions(tx, conversation, ids, messages) })
		if err != nil {
			return nil, err
		}
	}
	return messages, nil
}

func readMentions(tx conn.Tx, conversation int64, ids []string, messages map[string]int64) error {
	var message int64
	var text string
	note := func() {
		var named store.FileIDs
		named.Scan(text)
		for _, id := range named.List() {
			if messages[id] == 0 && slices.Contains(ids, id) {
				messages[id] = message
			}
		}
	}
	if tx.HasIndex("messages_fts") {
		for _, id := range ids {
			err := sqlite.Each(tx, `
				SELECT message_id, ?1 FROM messages_fts CROSS JOIN messages ON message_id = messages_fts.rowid
				WHERE messages_fts MATCH '"' || replace(?1, '"', '') || '"' AND conversation_id = ?2 ORDER BY messages_fts.rowid LIMIT 1`,
				[]any{id, conversation}, []any{&message, &text}, note)
			if err != nil {
				return err
			}
		}
	}
	if !slices.ContainsFunc(ids, func(id string) bool { return messages[id] == 0 }) {
		return nil
	}
	// The stub that stands for a file is short, so long messages need not be read.
	outside := "coalesce(" + tx.ColumnOr("messages", "large_content", "NULL") + ", '')"
	return sqlite.Each(tx, `
		SELECT message_id, `+outside+` || ' ' || iif(octet_length(content) <= ?2, content, '') FROM messages
		WHERE conversation_id = ?1 AND (`+outside+` != '' OR octet_length(content) <= ?2 AND instr(content, 'file_')) ORDER BY seq`,
		[]any{conversation, HeadBytes}, []any{&message, &text}, note)
}

// FilesOf returns the ids of a conversation's externalized files.
func (h *Reader) FilesOf(ctx context.Context, conversation int64) (ids []string, err error) {
	if !h.db.Schema().HasTable("large_files") {
		return nil, nil
	}
	return conn.Column[string](ctx, h.db, `SELECT file_id FROM large_files WHERE conversation_id = ?`, conversation)
}
