package tables

import (
	"encoding/json"
	"math"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
)

// Row is one row of a context, exactly as it is stored. Its JSON form is stored in undo records.
type Row struct {
	Ref
	Ordinal int
	// CreatedAt is empty in a row that is to carry the time of what it names.
	CreatedAt string
}

// RowsAsJSON selects the rows of conversation ?1 from ordinal ?2 on, as a list of Row in JSON.
const RowsAsJSON = `
	SELECT json_group_array(json_array(ordinal, coalesce(message_id, 0), coalesce(summary_id, ''), CAST(created_at AS TEXT)))
	FROM (SELECT * FROM context_items WHERE conversation_id = ?1 AND ordinal >= ?2 ORDER BY ordinal)`

// MarshalJSON implements json.Marshaler.
func (r Row) MarshalJSON() ([]byte, error) {
	return json.Marshal([]any{r.Ordinal, r.MessageID, r.SummaryID, r.CreatedAt})
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Row) UnmarshalJSON(text []byte) error {
	return json.Unmarshal(text, &[]any{&r.Ordinal, &r.MessageID, &r.SummaryID, &r.CreatedAt})
}

// WholeContext is the ordinal from which to read all rows.
const WholeContext = math.MinInt

// ReadRows returns the rows of a context from an ordinal on.
func ReadRows(tx conn.Tx, conversation int64, from int) (rows []Row, err error) {
	var r Row
	err = sqlite.Each(tx, `
		SELECT ordinal, coalesce(message_id, 0), coalesce(summary_id, ''), created_at
		FROM context_items WHERE conversation_id = ? AND ordinal >= ? ORDER BY ordinal`,
		[]any{conversation, from}, []any{&r.Ordinal, &r.MessageID, &r.SummaryID, &r.CreatedAt}, func() { rows = append(rows, r) })
	return rows, err
}
