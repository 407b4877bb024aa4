package repair

import (
	"context"
	"time"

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

// Origin is how a transcript names a stored message. Identity is the importer's name, and Entry the host's. Either may be empty.
type Origin struct {
	Identity, Entry string
	At              time.Time
}

// Origins returns those of the messages that exist.
func (d *DB) Origins(ctx context.Context, messages []int64) ([]Origin, error) {
	return conn.All(ctx, d.db.Reader, `
		SELECT coalesce(`+tables.ImportIdentity+`, ''), coalesce(`+d.db.Schema().ColumnOr("messages", "transcript_entry_id", "NULL")+`, ''),
			`+conn.Millis("created_at")+` FROM messages m WHERE message_id IN (SELECT value FROM json_each(?))`,
		[]any{conn.JSONArray(messages)}, func(o *Origin) []any { return []any{&o.Identity, &o.Entry, conn.TimeFrom(&o.At)} })
}
