package intake

import (
	"cmp"
	"database/sql"

	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// batch is one transaction of an Appender.
type batch struct {
	tx         conn.Tx
	statements map[string]*sql.Stmt
	stored     map[string]bool
	candidates map[[2]string][]store.Titled
	routes     map[*Destination]route
	ends       map[int64]*end
	firstAdded int64
}

func newBatch(tx conn.Tx) *batch {
	return &batch{
		tx: tx, statements: map[string]*sql.Stmt{}, stored: map[string]bool{},
		candidates: map[[2]string][]store.Titled{}, routes: map[*Destination]route{}, ends: map[int64]*end{},
	}
}

// prepared compiles each statement once. They are closed with the transaction.
func (b *batch) prepared(query string) (*sql.Stmt, error) {
	if statement := b.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := b.tx.Prepare(query)
	b.statements[query] = statement
	return statement, err
}

// insert returns the new row's id, or 0 if there is none.
func (b *batch) insert(query string, args ...any) (int64, error) {
	statement, err := b.prepared(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	if added, err := result.RowsAffected(); err != nil || added == 0 {
		return 0, err
	}
	return result.LastInsertId()
}

func (b *batch) scan(query string, args []any, dest ...any) error {
	statement, err := b.prepared(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(dest...)
}

// insertFields leaves out the columns that this release lacks.
func (b *batch) insertFields(table, onConflict string, fields ...conn.Field) (int64, error) {
	statement, values := b.tx.Insertion(table, fields...)
	return b.insert(statement+onConflict, values...)
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (b *batch) add(m *NewMessage) (Receipt, error) {
	if b.stored[m.Identity] {
		return Receipt{Fate: AlreadyStored}, nil
	}
	to, err := b.route(m)
	if err != nil || to.Fate != Added {
		return to.Receipt, err
	}
	id, err := b.insertMessage(m, to, m.EntryID)
	if err == nil && id == 0 {
		// A resumed session copies its records. A record that only shares an id is stored without it.
		var isCopy bool
		err = b.scan(`
			SELECT (role, created_at, content, token_count) = (?, ?, ?, ?)
			FROM messages WHERE conversation_id = ? AND transcript_entry_id = ?`,
			[]any{m.Role, conn.RowTime(m.At), m.Content, m.Tokens, to.ID, m.EntryID}, &isCopy)
		if err != nil || isCopy {
			return Receipt{Fate: AlreadyStored}, err
		}
		id, err = b.insertMessage(m, to, "")
	}
	if err != nil {
		return Receipt{}, err
	}
	to.seq++
	b.stored[m.Identity] = true
	b.firstAdded = cmp.Or(b.firstAdded, id)
	to.added = append(to.added, store.Item{Ref: store.Ref{MessageID: id}, Ordinal: to.ordinal + len(to.added)})
	return to.Receipt, b.addDetails(m, id, to.ID)
}

// insertMessage returns 0 if the conversation has a message with this entry id.
func (b *batch) insertMessage(m *NewMessage, to route, entryID string) (int64, error) {
	canVouch := b.tx.HasTable(trustTable)
	if m.NeedsTrust && !canVouch {
		entryID = ""
	}
	id, err := b.insertFields("messages", " ON CONFLICT DO NOTHING",
		conn.Set("conversation_id", to.ID), conn.Set("seq", to.seq+1), conn.Set("role", m.Role),
		conn.Set("content", m.Content), conn.Set("token_count", m.Tokens), conn.Set("created_at", conn.RowTime(m.At)),
		conn.Set("identity_hash", tables.IdentityHash(m.Role, m.Content)),
		conn.Set("transcript_entry_id", orNull(entryID)), conn.Set("openclaw_sender_metadata", orNull(m.Sender)))
	if err != nil || id == 0 || entryID == "" || !m.IsAnchor || !canVouch {
		return id, err
	}
	_, err = b.insert(vouchQuery, id)
	return id, err
}

func (b *batch) addDetails(m *NewMessage, id, conversation int64) error {
	for i, p := range m.Parts {
		var text any = p.Text
		if p.Type != "text" {
			text = orNull(p.Text)
		}
		_, err := b.insert(`
			INSERT INTO message_parts (part_id, message_id, session_id, part_type, ordinal, text_content,
				tool_call_id, tool_name, tool_input, metadata)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			partID(m.Identity, i), id, m.SessionID, p.Type, i, text,
			orNull(p.ToolCallID), orNull(p.ToolName), orNull(p.ToolInput), p.Metadata)
		if err != nil {
			return err
		}
	}
	for _, f := range m.Files {
		if _, err := b.insertFile(f, conversation, conn.RowTime(m.At)); err != nil {
			return err
		}
	}
	return nil
}

// finish writes the search rows last and at once, as FTS5 would flush its index at each other statement.
func (b *batch) finish() error {
	for conversation, e := range b.ends {
		if len(e.added) > 0 {
			if err := guarded.ListMessages(b.tx, conversation, e.added); err != nil {
				return err
			}
		}
	}
	if b.firstAdded == 0 || !b.tx.HasTable("messages_fts_data") {
		return nil
	}
	_, err := b.tx.Exec(`
		INSERT INTO messages_fts (rowid, content)
		SELECT message_id, iif(content GLOB '[[]LCM *', replace(content, ?, char(10)), content)
		FROM messages WHERE message_id >= ? AND ltrim(content, char(9, 10, 13, 32)) <> ''`, FileSummaryHeading, b.firstAdded)
	return err
}
