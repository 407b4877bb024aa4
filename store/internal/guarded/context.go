package guarded

import (
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// ListMessages appends context rows for messages that have none. Each row
// carries its message's time, so that it does not pass for new activity.
func ListMessages(tx conn.Tx, conversation int64, items []tables.Item) error {
	ids := make([]int64, len(items))
	for i, item := range items {
		ids[i] = item.MessageID
	}
	_, err := tx.Exec(`
		INSERT INTO context_items (conversation_id, ordinal, item_type, message_id, created_at)
		SELECT ?, ? + listed.key, 'message', message_id, coalesce(datetime(created_at), created_at)
		FROM json_each(?) listed CROSS JOIN messages ON message_id = listed.value`,
		conversation, items[0].Ordinal, conn.JSONArray(ids))
	return err
}

// SettleRows moves the rows that were put aside to their places.
func SettleRows(tx conn.Tx, conversation int64) error {
	_, err := tx.Exec(`UPDATE context_items SET ordinal = ordinal - ? WHERE conversation_id = ? AND ordinal >= ?`,
		tables.Aside, conversation, tables.LowestAside)
	return err
}
