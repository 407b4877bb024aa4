package store

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"strings"
	"time"
)

// batch is one transaction of an Appender.
type batch struct {
	tx         *sql.Tx
	schema     schema
	statements map[string]*sql.Stmt
	inserts    map[string]string
	stored     map[string]bool
	candidates map[[2]string][]Titled
	routes     map[*Destination]route
	ends       map[int64]*end
	firstAdded int64
}

type route struct {
	Receipt
	*end
}

// end is where a conversation goes on.
type end struct {
	seq     int64
	ordinal int
	added   []Item
}

func newBatch(tx *sql.Tx, sc schema) *batch {
	return &batch{
		tx: tx, schema: sc, statements: map[string]*sql.Stmt{}, inserts: map[string]string{}, stored: map[string]bool{},
		candidates: map[[2]string][]Titled{}, routes: map[*Destination]route{}, ends: map[int64]*end{},
	}
}

// prepared compiles each statement once. They are closed with the transaction.
func (b *batch) prepared(query string) (statement *sql.Stmt, err error) {
	if statement = b.statements[query]; statement == nil {
		statement, err = b.tx.Prepare(query)
		b.statements[query] = statement
	}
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

// insertFields leaves out the columns that this release lacks. A table is always given the same ones.
func (b *batch) insertFields(table, onConflict string, fields ...field) (int64, error) {
	columns, values := b.schema.present(table, fields)
	if b.inserts[table] == "" {
		b.inserts[table] = `INSERT INTO ` + table + ` (` + strings.Join(columns, ", ") + `) VALUES (?` + strings.Repeat(", ?", len(columns)-1) + `)` + onConflict
	}
	return b.insert(b.inserts[table], values...)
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
			SELECT (role, created_at, content, token_count) = (?, ?, ?, ?) FROM messages WHERE conversation_id = ? AND transcript_entry_id = ?`,
			[]any{m.Role, rowTime(m.At), m.Content, m.Tokens, to.ID, m.EntryID}, &isCopy)
		if err != nil || isCopy {
			return Receipt{Fate: AlreadyStored}, err
		}
		id, err = b.insertMessage(m, to, "")
	}
	if err != nil {
		return Receipt{}, err
	}
	to.seq++
	b.stored[m.Identity], b.firstAdded = true, cmp.Or(b.firstAdded, id)
	to.added = append(to.added, Item{Ref: Ref{MessageID: id}, Ordinal: to.ordinal + len(to.added)})
	return to.Receipt, b.addDetails(m, id, to.ID)
}

// insertMessage returns 0 if the conversation has a message with this entry id.
func (b *batch) insertMessage(m *NewMessage, to route, entryID string) (int64, error) {
	return b.insertFields("messages", " ON CONFLICT DO NOTHING",
		field{"conversation_id", to.ID}, field{"seq", to.seq + 1}, field{"role", m.Role}, field{"content", m.Content},
		field{"token_count", m.Tokens}, field{"created_at", rowTime(m.At)}, field{"identity_hash", orNull(identityHash(m))},
		field{"transcript_entry_id", orNull(entryID)}, field{"openclaw_sender_metadata", orNull(m.Sender)})
}

func (b *batch) addDetails(m *NewMessage, id, conversation int64) error {
	for i, p := range m.Parts {
		var text any = p.Text
		if p.Type != "text" {
			text = orNull(p.Text)
		}
		_, err := b.insert(`
			INSERT INTO message_parts (part_id, message_id, session_id, part_type, ordinal, text_content, tool_call_id, tool_name, tool_input, metadata)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			partID(m.Identity, i), id, m.SessionID, p.Type, i, text, orNull(p.ToolCallID), orNull(p.ToolName), orNull(p.ToolInput), p.Metadata)
		if err != nil {
			return err
		}
	}
	for _, f := range m.Files {
		if _, err := b.insertFile(f, conversation, rowTime(m.At)); err != nil {
			return err
		}
	}
	return nil
}

// identityHash is the gateway's. It first rewrites a chat's envelope, so that
// hash is left empty, and the gateway fills it in when it starts.
func identityHash(m *NewMessage) string {
	if m.Role == RoleUser && strings.Contains(m.Content, "Conversation info (untrusted metadata)") {
		return ""
	}
	hash := sha256.Sum256([]byte(m.Role + "\x00" + m.Content))
	return hex.EncodeToString(hash[:])
}

func (b *batch) route(m *NewMessage) (to route, err error) {
	to, known := b.routes[m.To]
	if known {
		return to, nil
	}
	var overtaken bool
	if m.To.Watched != 0 {
		err = b.scan(`SELECT EXISTS (SELECT 1 FROM messages m WHERE conversation_id = ? AND seq > ? AND `+isForeign+`)`,
			[]any{m.To.Watched, m.To.LastSeq}, &overtaken)
	}
	if overtaken {
		to.Fate = Overtaken
	} else if err == nil {
		to.Receipt, err = b.choose(m)
	}
	if err == nil && to.Fate == Added {
		to.end, err = b.endOf(to.Conversation)
	}
	b.routes[m.To] = to
	return to, err
}

func (b *batch) choose(m *NewMessage) (r Receipt, err error) {
	key := [2]string{m.To.SessionID, m.To.KeyPrefix}
	candidates, known := b.candidates[key]
	if !known && m.To.SessionID != "" {
		candidates, err = b.schema.readSessions(b.tx, m.To.SessionID)
	} else if !known {
		candidates, err = b.schema.readTitles(b.tx, m.To.KeyPrefix)
	}
	if err != nil {
		return r, err
	}
	defer func() { b.candidates[key] = candidates }()
	chosen := m.To.Choose(candidates)
	if chosen.ID == 0 {
		err = b.create(&chosen, m.At)
		candidates = append(candidates, chosen)
	}
	for i, c := range candidates {
		if c.ID == chosen.ID && c.Title != chosen.Title {
			candidates[i].Title = chosen.Title
			_, err = b.tx.Exec(`UPDATE conversations SET title = ? WHERE conversation_id = ?`, chosen.Title, chosen.ID)
		}
	}
	return Receipt{Added, chosen.Conversation}, err
}

// create dates a conversation by its first message, so that an import does not pass for activity.
// A key that another conversation holds stays with that one.
func (b *batch) create(c *Titled, at time.Time) (err error) {
	var taken bool
	err = b.scan(`SELECT EXISTS (SELECT 1 FROM conversations WHERE session_key = ? AND NOT `+b.schema.archived()+`)`, []any{c.SessionKey}, &taken)
	if err != nil {
		return err
	}
	if c.Started = at; taken {
		c.SessionKey = ""
	}
	c.ID, err = b.insertFields("conversations", "", field{"session_id", c.SessionID}, field{"session_key", orNull(c.SessionKey)},
		field{"title", orNull(c.Title)}, field{"created_at", rowTime(at)}, field{"updated_at", rowTime(at)})
	return err
}

func (b *batch) endOf(c Conversation) (*end, error) {
	if e := b.ends[c.ID]; e != nil {
		return e, nil
	}
	e := &end{}
	b.ends[c.ID] = e
	const lastItem = `FROM context_items WHERE conversation_id = ?1 ORDER BY ordinal DESC LIMIT 1`
	var isListed bool
	err := b.scan(`
		SELECT coalesce((SELECT max(seq) FROM messages WHERE conversation_id = ?1), 0), coalesce((SELECT ordinal + 1 `+lastItem+`), 0),
			`+endsListed("?1"),
		[]any{c.ID}, &e.seq, &e.ordinal, &isListed)
	if err != nil || isListed || !c.Imported() {
		return e, err
	}
	// Another importer's messages would never enter the context once ours stood in it.
	snap := &Snapshot{Conversation: c}
	if snap.Items, err = readItems(b.tx, nil, `SELECT * `+lastItem, c.ID); err == nil {
		err = b.schema.readUnlisted(b.tx, snap)
	}
	e.added = snap.Items[len(snap.Items)-snap.Unlisted:]
	return e, err
}

// finish writes the search rows last and at once, as FTS5 would flush its index at each other statement.
func (b *batch) finish() error {
	for conversation, e := range b.ends {
		if len(e.added) > 0 {
			if err := listMessages(b.tx, conversation, e.added); err != nil {
				return err
			}
		}
	}
	if b.firstAdded == 0 || !b.schema.hasTable("messages_fts_data") {
		return nil
	}
	_, err := b.tx.Exec(`
		INSERT INTO messages_fts (rowid, content)
		SELECT message_id, iif(content GLOB '[[]LCM *', replace(content, ?, char(10)), content)
		FROM messages WHERE message_id >= ? AND ltrim(content, char(9, 10, 13, 32)) <> ''`, FileSummaryHeading, b.firstAdded)
	return err
}

// moveWatches notes, after the commit, that the messages up to here are accounted for.
func (b *batch) moveWatches() {
	for destination, to := range b.routes {
		if to.Fate == Added && to.ID == destination.Watched {
			destination.LastSeq = to.seq
		}
	}
}
