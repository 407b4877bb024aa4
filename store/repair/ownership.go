package repair

import (
	"context"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Assembled returns the ids of the conversations from which the gateway may build its next prompt: the active ones that it
// has written to or adopted and, in a database that it uses, those under a key of its own.
func (d *DB) Assembled(ctx context.Context) (map[int64]bool, error) {
	isAdopted := d.db.Schema().ColumnOr("conversations", "bootstrapped_at", "NULL") + ` IS NOT NULL`
	ids, err := conn.Column[int64](ctx, d.db.Reader, `
		SELECT conversation_id FROM conversations c WHERE NOT `+d.db.Schema().Archived()+` AND NOT `+tables.IsImported+` AND (
			`+isAdopted+`
			OR session_key GLOB 'agent:*' AND EXISTS (SELECT 1 FROM conversations WHERE `+isAdopted+`)
			OR EXISTS (SELECT 1 FROM messages m WHERE conversation_id = c.conversation_id AND `+tables.IsForeign+`))`)
	assembled := map[int64]bool{}
	for _, id := range ids {
		assembled[id] = true
	}
	return assembled, err
}

// HasTurnAfter reports whether the user has said something in a conversation after the last of the messages.
func (d *DB) HasTurnAfter(ctx context.Context, conversation int64, messages []int64) (has bool, err error) {
	err = d.db.Scan(ctx, `
		SELECT EXISTS (SELECT 1 FROM messages WHERE conversation_id = ?1 AND role = 'user' AND seq > (
			SELECT max(seq) FROM messages WHERE message_id IN (SELECT value FROM json_each(?2))))`,
		[]any{conversation, conn.JSONArray(messages)}, &has)
	return has, err
}

// HasAnchor reports whether the gateway would find its place in a session's transcript by some of its entries:
// it has vouched for one of them in its present conversation, or has none with messages. Otherwise it starts a new one.
func (d *DB) HasAnchor(ctx context.Context, session string, entries []string) (has bool, err error) {
	const trustTable = "message_transcript_anchor_trust"
	if !d.db.Schema().HasTable(trustTable) {
		return len(entries) > 0, nil
	}
	err = d.db.Scan(ctx, `
		WITH present AS (SELECT conversation_id FROM conversations WHERE session_id = ?1 AND NOT `+d.db.Schema().Archived()+`)
		SELECT NOT EXISTS (SELECT 1 FROM messages WHERE conversation_id IN present) OR EXISTS (
			SELECT 1 FROM `+trustTable+` WHERE conversation_id IN present AND trust_state IN ('verified', 'repaired')
				AND transcript_entry_id IN (SELECT value FROM json_each(?2)))`, []any{session, conn.JSONArray(entries)}, &has)
	return has, err
}

// Origin is how a transcript names a stored message. Identity is the importer's name, and Entry the host's. Either may be empty.
type Origin struct {
	Identity, Entry string
	Session, Role   string
	At              time.Time
}

// Origins returns those of the messages that exist.
func (d *DB) Origins(ctx context.Context, messages []int64) ([]Origin, error) {
	return conn.Get(ctx, d.db.Reader, func(tx conn.Tx) ([]Origin, error) { return readOrigins(tx, messages) })
}

func readOrigins(tx conn.Tx, messages []int64) (origins []Origin, err error) {
	query := `
		SELECT coalesce(` + tables.ImportIdentity + `, ''), coalesce(` + tx.ColumnOr("messages", "transcript_entry_id", "NULL") + `, ''),
			coalesce((SELECT session_id FROM message_parts WHERE message_id = m.message_id), ''), role, ` + conn.Millis("created_at") + `
		FROM messages m WHERE message_id IN ` + conn.Numbers(messages)
	var o Origin
	dest := []any{&o.Identity, &o.Entry, &o.Session, &o.Role, conn.TimeFrom(&o.At)}
	err = sqlite.Each(tx, query, nil, dest, func() { origins = append(origins, o) })
	return origins, err
}

// giveAlias puts an imported message under its store.Alias, if it has one.
func giveAlias(tx conn.Tx, message int64) error {
	origins, err := readOrigins(tx, []int64{message})
	if err != nil || origins == nil {
		return err
	}
	alias := store.Alias(origins[0].Identity, origins[0].Entry)
	if alias == "" {
		return nil
	}
	_, err = tx.Exec(`UPDATE OR IGNORE message_parts SET part_id = replace(part_id, ?, ?) WHERE message_id = ?`,
		origins[0].Identity, alias, message)
	if err != nil {
		return err
	}
	// The ids of its files follow from its identity too. A project's message needs no entry id, without which none can be tested.
	_, err = tx.Exec(`UPDATE messages SET transcript_entry_id = NULL WHERE message_id = ?
		AND (SELECT `+tables.IsImported+` FROM conversations WHERE conversation_id = messages.conversation_id)`, message)
	return err
}
