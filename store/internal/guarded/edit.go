package guarded

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Edit is what it takes to undo one change to a conversation. It is made before
// the change, which may then happen in part or not at all. Its JSON form is stored.
type Edit struct {
	// Context is the context as it was, or the end of a long one. Mended is what the doctor made of it, if it did.
	Context json.RawMessage `json:"context,omitempty"`
	Mended  []tables.Row    `json:"mended,omitzero"`
	// Added are the new summaries, and Texts the digests of all that was written, by summary.
	Added []string          `json:"added,omitempty"`
	Texts map[string]string `json:"texts,omitempty"`
	// Summaries are older summaries as they were, and Rows the gateway's records of its own work.
	Summaries []SavedSummary `json:"summaries,omitempty"`
	Rows      []SavedRow     `json:"rows,omitempty"`
}

// SavedRow holds some columns of one row. Bytes keep a text that is not valid UTF-8, and nil is NULL.
type SavedRow struct {
	Table  string            `json:"table"`
	Key    string            `json:"key"`
	Values map[string][]byte `json:"values"`
}

// SavedSummary is a summary with its texts in each search index.
type SavedSummary struct {
	SavedRow
	Search map[string][][]byte `json:"search"`
}

// changeable lists, for each table whose rows we update, its key and the columns that we may change.
var changeable = map[string]struct{ key, columns string }{
	"summaries": {"summary_id", "content token_count model file_ids depth earliest_at latest_at " +
		"descendant_count descendant_token_count source_message_token_count"},
	conn.DebtTable: {"conversation_id", "current_token_count projected_token_count raw_tokens_outside_tail pending running " +
		"last_finished_at last_failure_summary next_attempt_after retry_attempts maintenance_revision updated_at"},
	conn.BatchTable: {"batch_id", "status updated_at"},
	conn.NodeTable:  {"node_id", "status lease_owner lease_expires_at updated_at"},
}

// SaveRows returns the changeable columns of the rows that meet a condition.
func SaveRows(tx conn.Tx, table, condition string, args ...any) (saved []SavedRow, err error) {
	if !tx.HasTable(table) {
		return nil, nil
	}
	columns := slices.DeleteFunc(strings.Fields(changeable[table].columns), func(column string) bool { return !tx.Has(table, column) })
	var key string
	values := make([]sql.NullString, len(columns))
	dest := []any{&key}
	for i := range values {
		dest = append(dest, &values[i])
	}
	query := fmt.Sprintf("SELECT %s, %s FROM %s WHERE %s", changeable[table].key, strings.Join(columns, ", "), table, condition)
	err = sqlite.Each(tx, query, args, dest, func() {
		r := SavedRow{Table: table, Key: key, Values: map[string][]byte{}}
		for i, column := range columns {
			r.Values[column] = nil
			if values[i].Valid {
				r.Values[column] = []byte(values[i].String)
			}
		}
		saved = append(saved, r)
	})
	return saved, err
}

// Restore writes the saved columns back, if the row meets a condition. The columns' affinity turns digits into numbers again.
func Restore(tx conn.Tx, r SavedRow, condition string, args ...any) error {
	var fields []conn.Field
	for _, column := range slices.Sorted(maps.Keys(r.Values)) {
		value := sql.NullString{String: string(r.Values[column]), Valid: r.Values[column] != nil}
		fields = append(fields, conn.Set(column, value))
	}
	return tx.Update(r.Table, fields, changeable[r.Table].key+" = ? AND "+condition, append([]any{r.Key}, args...)...)
}

// SaveSummaries returns summaries as they are, with the search rows that were found for them.
func SaveSummaries(tx conn.Tx, ids []string, found SearchRows) ([]SavedSummary, error) {
	rows, err := SaveRows(tx, "summaries", "summary_id IN (SELECT value FROM json_each(?))", conn.JSONArray(ids))
	if err != nil {
		return nil, err
	}
	saved := make([]SavedSummary, len(rows))
	for i, r := range rows {
		saved[i] = SavedSummary{SavedRow: r, Search: map[string][][]byte{}}
		for table, rowids := range found[r.Key] {
			saved[i].Search[table], err = sqlite.Column[[]byte](tx,
				`SELECT content FROM `+table+` WHERE rowid IN (SELECT value FROM json_each(?))`, conn.JSONArray(rowids))
			if err != nil {
				return nil, err
			}
		}
	}
	return saved, nil
}

// SavedTexts returns every value that undoing the edit would write back.
func (e Edit) SavedTexts() (texts []string) {
	rows := slices.Clone(e.Rows)
	for _, summary := range e.Summaries {
		rows = append(rows, summary.SavedRow)
		for _, text := range slices.Concat(slices.Collect(maps.Values(summary.Search))...) {
			texts = append(texts, string(text))
		}
	}
	for _, row := range rows {
		for _, value := range row.Values {
			texts = append(texts, string(value))
		}
	}
	return texts
}
