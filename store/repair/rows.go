package repair

import (
	"encoding/json"
	"slices"

	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// startsWith reports whether rows begin with the same messages and summaries as prefix.
func startsWith(rows, prefix []tables.Row) bool {
	return len(rows) >= len(prefix) && slices.EqualFunc(rows[:len(prefix)], prefix, func(a, b tables.Row) bool { return a.Ref == b.Ref })
}

// renumber gives rows consecutive ordinals.
func renumber(rows []tables.Row, first int) {
	for i := range rows {
		rows[i].Ordinal = first + i
	}
}

// replaceRows turns the last rows of a context, was, into want. A start that
// both share is not touched, and an end that they share is moved as one.
func replaceRows(tx conn.Tx, conversation int64, was, want []tables.Row) error {
	for _, r := range want {
		if err := tables.CheckOrdinal(int64(r.Ordinal)); err != nil {
			return err
		}
	}
	for len(was) > 0 && len(want) > 0 && was[0] == want[0] {
		was, want = was[1:], want[1:]
	}
	moved, shift := sharedEnd(was, want)
	gone, kept := was[:len(was)-moved], was[len(was)-moved:]
	added := want[:len(want)-moved]
	if err := deleteRows(tx, conversation, gone); err != nil {
		return err
	}
	if moved > 0 && shift != 0 {
		_, err := tx.Exec(`UPDATE context_items SET ordinal = ordinal + ? WHERE conversation_id = ? AND ordinal >= ?`,
			tables.Aside+int64(shift), conversation, kept[0].Ordinal)
		if err != nil {
			return err
		}
	}
	return insertRows(tx, conversation, added)
}

// deleteRows deletes a run of adjacent rows.
func deleteRows(tx conn.Tx, conversation int64, rows []tables.Row) error {
	if len(rows) == 0 {
		return nil
	}
	_, err := tx.Exec(`DELETE FROM context_items WHERE conversation_id = ? AND ordinal BETWEEN ? AND ?`,
		conversation, rows[0].Ordinal, rows[len(rows)-1].Ordinal)
	return err
}

// insertRows also moves the rows that were put aside to their places.
func insertRows(tx conn.Tx, conversation int64, added []tables.Row) error {
	encoded, err := json.Marshal(append([]tables.Row{}, added...))
	if err != nil {
		return err
	}
	// A new row that carried the present time would pass for activity.
	_, err = tx.Exec(`
		INSERT INTO context_items (conversation_id, ordinal, item_type, message_id, summary_id, created_at)
		SELECT ?, (value ->> 0) + iif(value ->> 2 = '', 0, ?), iif(value ->> 2 = '', 'message', 'summary'),
			nullif(value ->> 1, 0), nullif(value ->> 2, ''),
			coalesce(nullif(value ->> 3, ''), (SELECT datetime(created_at) FROM messages WHERE message_id = value ->> 1),
				(SELECT datetime(created_at) FROM summaries WHERE summary_id = value ->> 2), datetime('now'))
		FROM json_each(?)`, conversation, tables.Aside, string(encoded))
	if err != nil {
		return err
	}
	return guarded.SettleRows(tx, conversation)
}

// sharedEnd counts the last rows that are the same in was and want, but for one shift of their ordinals.
func sharedEnd(was, want []tables.Row) (count, shift int) {
	for ; count < min(len(was), len(want)); count++ {
		from, to := was[len(was)-1-count], want[len(want)-1-count]
		if count == 0 {
			shift = to.Ordinal - from.Ordinal
		}
		from.Ordinal += shift
		if from != to {
			break
		}
	}
	return count, shift
}

// swapContext replaces a whole context, or returns ErrChanged if that is no longer was.
func swapContext(tx conn.Tx, conversation int64, was, want []tables.Row) error {
	current, err := tables.ReadRows(tx, conversation, tables.WholeContext)
	if err != nil {
		return err
	}
	if !slices.Equal(current, was) {
		return store.ErrChanged
	}
	return replaceRows(tx, conversation, was, want)
}
