package intake

import (
	"context"
	"strconv"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

func partID(identity string, ordinal int) string {
	return tables.ImportMark + identity + "-" + strconv.Itoa(ordinal)
}

// Imported reports which of the identities belong to a stored message.
func (d *DB) Imported(ctx context.Context, identities []string) ([]bool, error) {
	found := make([]bool, len(identities))
	return found, d.db.Read(ctx, func(tx conn.Tx) error {
		return eachImported(tx, identities, func(i int) { found[i] = true })
	})
}

func eachImported(tx conn.Tx, identities []string, visit func(index int)) error {
	var i int
	return sqlite.Each(tx, `SELECT key FROM json_each(?) WHERE EXISTS (SELECT 1 FROM message_parts WHERE part_id = ? || value || '-0')`,
		[]any{conn.JSONArray(identities), tables.ImportMark}, []any{&i}, func() { visit(i) })
}

// KeyOf returns the session key of the conversation that holds an imported message. It is empty if there is none.
func (d *DB) KeyOf(ctx context.Context, identity string) (key string, err error) {
	err = d.db.Read(ctx, func(tx conn.Tx) error {
		return sqlite.Each(tx, `
			SELECT coalesce(session_key, '') FROM message_parts JOIN messages USING (message_id) JOIN conversations USING (conversation_id)
			WHERE part_id = ?`, []any{partID(identity, 0)}, []any{&key}, func() {})
	})
	return key, err
}
