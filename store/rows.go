package store

import (
	"database/sql"
	"encoding/json"
	"math"
	"slices"

	"lcmd/internal/sqlite"
)

// row is one row of a context, exactly as it is stored.
type row struct {
	Ref
	ordinal int
	// createdAt is empty in a row that is to carry the time of what it names.
	createdAt string
}

// rowsQuery selects the rows of conversation ?1 from ordinal ?2 on, in the form that Edit stores.
const rowsQuery = `
	SELECT json_group_array(json_array(ordinal, coalesce(message_id, 0), coalesce(summary_id, ''), CAST(created_at AS TEXT)))
	FROM (SELECT * FROM context_items WHERE conversation_id = ?1 AND ordinal >= ?2 ORDER BY ordinal)`

func (r row) MarshalJSON() ([]byte, error) {
	return json.Marshal([]any{r.ordinal, r.MessageID, r.SummaryID, r.createdAt})
}

func (r *row) UnmarshalJSON(text []byte) error {
	return json.Unmarshal(text, &[]any{&r.ordinal, &r.MessageID, &r.SummaryID, &r.createdAt})
}

// wholeContext is the ordinal from which to read all rows.
const wholeContext = math.MinInt

func readRows(tx *sql.Tx, conversation int64, from int) (rows []row, err error) {
	var r row
	err = sqlite.Each(tx, `
		SELECT ordinal, coalesce(message_id, 0), coalesce(summary_id, ''), created_at
		FROM context_items WHERE conversation_id = ? AND ordinal >= ? ORDER BY ordinal`,
		[]any{conversation, from}, []any{&r.ordinal, &r.MessageID, &r.SummaryID, &r.createdAt}, func() { rows = append(rows, r) })
	return rows, err
}

// startsWith reports whether rows begin with the same messages and summaries as prefix.
func startsWith(rows, prefix []row) bool {
	return len(rows) >= len(prefix) && slices.EqualFunc(rows[:len(prefix)], prefix, func(a, b row) bool { return a.Ref == b.Ref })
}

// renumber gives rows consecutive ordinals.
func renumber(rows []row, first int) {
	for i := range rows {
		rows[i].ordinal = first + i
	}
}

// replaceRows turns the last rows of a context, was, into want. A start that
// both share is not touched, and an end that they share is moved as one.
func replaceRows(tx *sql.Tx, conversation int64, was, want []row) error {
	for _, r := range want {
		if err := checkOrdinal(int64(r.ordinal)); err != nil {
			return err
		}
	}
	for len(was) > 0 && len(want) > 0 && was[0] == want[0] {
		was, want = was[1:], want[1:]
	}
	moved, shift := 0, 0
	for ; moved < min(len(was), len(want)); moved++ {
		from, to := was[len(was)-1-moved], want[len(want)-1-moved]
		if moved == 0 {
			shift = to.ordinal - from.ordinal
		}
		if from.ordinal += shift; from != to {
			break
		}
	}
	gone, kept, added := was[:len(was)-moved], was[len(was)-moved:], want[:len(want)-moved]
	if len(gone) > 0 {
		_, err := tx.Exec(`DELETE FROM context_items WHERE conversation_id = ? AND ordinal BETWEEN ? AND ?`,
			conversation, gone[0].ordinal, gone[len(gone)-1].ordinal)
		if err != nil {
			return err
		}
	}
	if moved > 0 && shift != 0 {
		_, err := tx.Exec(`UPDATE context_items SET ordinal = ordinal + ? WHERE conversation_id = ? AND ordinal >= ?`, aside+int64(shift), conversation, kept[0].ordinal)
		if err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(append([]row{}, added...))
	if err != nil {
		return err
	}
	// A new row that carried the present time would pass for activity.
	_, err = tx.Exec(`
		INSERT INTO context_items (conversation_id, ordinal, item_type, message_id, summary_id, created_at)
		SELECT ?, (value ->> 0) + iif(value ->> 2 = '', 0, ?), iif(value ->> 2 = '', 'message', 'summary'), nullif(value ->> 1, 0), nullif(value ->> 2, ''),
			coalesce(nullif(value ->> 3, ''), (SELECT datetime(created_at) FROM messages WHERE message_id = value ->> 1),
				(SELECT datetime(created_at) FROM summaries WHERE summary_id = value ->> 2), datetime('now'))
		FROM json_each(?)`, conversation, aside, string(encoded))
	if err != nil {
		return err
	}
	return settleRows(tx, conversation)
}
