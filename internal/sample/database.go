// Package sample makes databases like lossless-claw's, filled with generated
// conversations, for the demo and for tests.
package sample

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/tokens"
	"lcmd/store"
	"lcmd/store/intake"
)

//go:embed gateway.sql
var gatewayTables string

// Database is a sample database, written to as the gateway would.
type Database struct{ *sql.DB }

// Create makes an empty database at path, which must not exist.
func Create(path string) (Database, error) {
	if _, err := intake.Create(context.Background(), path, store.Options{}); err != nil {
		return Database{}, err
	}
	db, err := sqlite.Open(path, sqlite.Write)
	if err != nil {
		return Database{}, err
	}
	if _, err := db.Exec(gatewayTables); err != nil {
		return Database{}, errors.Join(err, db.Close())
	}
	return Database{db}, nil
}

// Message is a message to store. An assistant's with a CallID makes that tool
// call, with JSON Arguments; a tool's answers it.
type Message struct {
	Role, Text, Reasoning   string
	CallID, Tool, Arguments string
	At                      time.Time
}

func rowTime(t time.Time) string { return t.UTC().Format(time.DateTime) }

// AddConversation stores a conversation with its messages, and returns its id.
func (db Database) AddConversation(key string, messages []Message) (id int64, err error) {
	started := rowTime(messages[0].At)
	err = db.QueryRow(`
		INSERT INTO conversations (session_id, session_key, created_at, updated_at)
		VALUES (lower(hex(randomblob(16))), nullif(?, ''), ?, ?) RETURNING conversation_id`, key, started, started).Scan(&id)
	if err != nil {
		return 0, err
	}
	return id, db.Append(id, messages...)
}

// Append stores messages with their parts and search rows, and puts them at the end of the context.
func (db Database) Append(conversation int64, messages ...Message) error {
	return sqlite.InTx(context.Background(), db.DB, func(tx *sql.Tx) error {
		for _, m := range messages {
			if err := appendMessage(tx, conversation, m); err != nil {
				return err
			}
		}
		_, err := tx.Exec(`
			INSERT INTO messages_fts (rowid, content) SELECT * FROM (
				SELECT message_id, content FROM messages ORDER BY message_id DESC LIMIT ?) WHERE content <> '' ORDER BY message_id`,
			len(messages))
		return err
	})
}

func appendMessage(tx *sql.Tx, conversation int64, m Message) error {
	var id int64
	err := tx.QueryRow(`
		INSERT INTO messages (conversation_id, seq, role, content, token_count, created_at)
		VALUES (?1, (SELECT coalesce(max(seq), 0) + 1 FROM messages WHERE conversation_id = ?1), ?2, ?3, ?4, ?5)
		RETURNING message_id`,
		conversation, m.Role, m.Text, tokens.Estimate(m.Reasoning+m.Text+m.Arguments), rowTime(m.At)).Scan(&id)
	if err != nil {
		return err
	}
	type part struct{ kind, text, callID, tool, input string }
	var parts []part
	if m.Reasoning != "" {
		parts = append(parts, part{kind: "reasoning", text: m.Reasoning})
	}
	switch {
	case m.Role == "tool":
		parts = append(parts, part{"text", m.Text, m.CallID, m.Tool, ""})
	case m.Text != "":
		parts = append(parts, part{kind: "text", text: m.Text})
	}
	if m.Role != "tool" && m.CallID != "" {
		parts = append(parts, part{"tool", "", m.CallID, m.Tool, m.Arguments})
	}
	for i, p := range parts {
		_, err := tx.Exec(`
			INSERT INTO message_parts (part_id, message_id, session_id, part_type, ordinal, text_content,
				tool_call_id, tool_name, tool_input)
			VALUES (?, ?, '', ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, ''))`,
			fmt.Sprint(id, ".", i), id, p.kind, i, p.text, p.callID, p.tool, p.input)
		if err != nil {
			return err
		}
	}
	_, err = tx.Exec(`
		INSERT INTO context_items (conversation_id, ordinal, item_type, message_id, created_at)
		VALUES (?1, (SELECT coalesce(max(ordinal), -1) + 1 FROM context_items WHERE conversation_id = ?1), 'message', ?2, ?3)`,
		conversation, id, rowTime(m.At))
	return err
}

// Reachable returns the messages that a conversation's context leads to, in order.
func (db Database) Reachable(conversation int64) ([]int64, error) {
	return sqlite.Column[int64](db, `
		WITH RECURSIVE walk (position, message_id, summary_id) AS (
			SELECT format('%09d', ordinal), message_id, summary_id FROM context_items WHERE conversation_id = ?
			UNION ALL
			SELECT position || format('%09d', ordinal), NULL, parent_summary_id FROM walk JOIN summary_parents USING (summary_id)
			UNION ALL
			SELECT position || format('%09d', ordinal), l.message_id, NULL FROM walk JOIN summary_messages l USING (summary_id))
		SELECT message_id FROM walk WHERE message_id IS NOT NULL ORDER BY position`, conversation)
}
