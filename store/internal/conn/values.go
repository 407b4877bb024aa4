package conn

import (
	"database/sql"
	"encoding/json"
	"time"

	"lcmd/internal/sqlite"
)

// RowTime is the form of created_at and updated_at. lossless-claw sorts times as strings, so each column must get exactly its own form.
func RowTime(t time.Time) string { return t.UTC().Format(time.DateTime) }

// EventTime is the form of the times that lossless-claw makes in JavaScript, such as a summary's earliest_at.
func EventTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// Millis is SQL for a stored time, in any form that SQLite reads, as Unix
// Milliseconds. It is NULL for a value that is no time.
func Millis(expr string) string {
	return "CAST(round(unixepoch(" + expr + ", 'subsec') * 1000) AS INTEGER)"
}

// TimeFrom scans the result of Millis into t. NULL becomes the zero time.
func TimeFrom(t *time.Time) sql.Scanner { return millisScanner{t} }

type millisScanner struct{ t *time.Time }

func (m millisScanner) Scan(value any) error {
	*m.t = time.Time{}
	if ms, ok := value.(int64); ok {
		*m.t = time.UnixMilli(ms).UTC()
	}
	return nil
}

// JSONArray encodes values for json_each or for a JSON column.
func JSONArray[T int64 | string](values []T) string {
	encoded, _ := json.Marshal(append([]T{}, values...)) // numbers and strings always encode
	return string(encoded)
}

// Numbers is SQL for a list of ids.
func Numbers(ids []int64) string { return sqlite.Numbers(ids) }
