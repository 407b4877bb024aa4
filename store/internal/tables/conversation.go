// Package tables reads the rows of lossless-claw's tables that more than one part of store needs. It writes nothing.
// Package store gives its types their public names.
package tables

import (
	"cmp"
	"database/sql"
	"errors"
	"strings"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
)

// Causes that concern one conversation.
var (
	// ErrChanged means that another program wrote to a conversation after its snapshot was taken.
	ErrChanged = errors.New("the conversation changed while it was being summarized")
	// ErrDamaged means that a context names a missing row, or the same row twice, or has an ordinal out of range.
	ErrDamaged = errors.New("its context is damaged")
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

// ImportedPrefix starts the session key of each conversation that a Claude Code importer wrote.
const ImportedPrefix = "cc:"

// Imported reports whether a Claude Code importer wrote the conversation.
// Such a writer may store messages without context rows.
func (c Conversation) Imported() bool { return strings.HasPrefix(c.SessionKey, ImportedPrefix) }

// IsImported is Conversation.Imported as SQL, for a row of conversations.
const IsImported = `(coalesce(trim(session_key), '') GLOB '` + ImportedPrefix + `*')`

// ConversationColumns is SQL for the values that ConversationFields takes.
func ConversationColumns(sc conn.Schema) string {
	return `conversation_id, session_id, coalesce(trim(session_key), ''), ` + sc.Archived()
}

// ConversationFields returns the places to scan ConversationColumns into.
func ConversationFields(c *Conversation) []any {
	return []any{&c.ID, &c.SessionID, &c.SessionKey, &c.Archived}
}

// Titled is a conversation with its title, which may be empty.
type Titled struct {
	Conversation
	Title string
	// Started is when it was created, and LastSaid the time of its last message.
	Started, LastSaid time.Time
}

// ReadTitles is ReadTitled for the conversations whose session key starts with prefix.
func ReadTitles(tx conn.Tx, prefix string) ([]Titled, error) {
	return ReadTitled(tx, `session_key >= ?1 AND session_key < ?1 || char(0x10FFFF)`, prefix)
}

// ReadTitled returns the conversations c that meet a condition, the one with the newest last message first.
func ReadTitled(tx conn.Tx, condition string, args ...any) (all []Titled, err error) {
	var c Titled
	err = sqlite.Each(tx, `
		SELECT conversation_id, session_id, coalesce(session_key, ''), `+tx.Archived()+`,
			coalesce(`+tx.ColumnOr("conversations", "title", "NULL")+`, ''),
			`+conn.Millis(tx.ColumnOr("conversations", "created_at", "NULL"))+`,
			(SELECT `+conn.Millis("created_at")+` FROM messages
				WHERE conversation_id = c.conversation_id ORDER BY seq DESC LIMIT 1) AS last_said
		FROM conversations c WHERE `+condition+` ORDER BY last_said DESC, conversation_id DESC`,
		args, []any{&c.ID, &c.SessionID, &c.SessionKey, &c.Archived, &c.Title, conn.TimeFrom(&c.Started), conn.TimeFrom(&c.LastSaid)},
		func() { all = append(all, c) })
	return all, err
}

// Debt is the gateway's record of compaction that it owes a conversation, with
// the settings then in force. A value that it did not record is 0.
type Debt struct {
	Pending                         bool
	TokenBudget                     int
	Threshold                       float64
	FreshTailCount, LeafChunkTokens int
}

// ReadDebt returns the zero Debt if there is no record.
func ReadDebt(tx conn.Tx, conversation int64) (Debt, error) {
	var d Debt
	if !tx.HasTable(conn.DebtTable) {
		return d, nil
	}
	columns := []string{"pending OR running"}
	for _, column := range []string{"token_budget", "context_threshold", "context_fresh_tail_count", "context_leaf_chunk_tokens"} {
		columns = append(columns, "coalesce("+tx.ColumnOr(conn.DebtTable, column, "NULL")+", 0)")
	}
	err := tx.QueryRow("SELECT "+strings.Join(columns, ", ")+" FROM "+conn.DebtTable+" WHERE conversation_id = ?", conversation).
		Scan(&d.Pending, &d.TokenBudget, &d.Threshold, &d.FreshTailCount, &d.LeafChunkTokens)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return d, err
}

// IsAdopted is SQL that tests whether the gateway has compared a conversation with its session.
func IsAdopted(sc conn.Schema) string {
	return "(" + sc.ColumnOr("conversations", "bootstrapped_at", "NULL") + " IS NOT NULL)"
}
