package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

// Summary is a stored summary with its text.
type Summary struct {
	ID      string
	Depth   int
	Content string
	Period

	tokens                                      int
	descendants, descendantTokens, sourceTokens int
	fileIDs                                     string
}

// Summary returns one summary, or ErrChanged if it has been deleted.
func (s *Store) Summary(ctx context.Context, id string) (summary Summary, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		summary, err = readSummary(tx, id)
		return err
	})
	return summary, err
}

func readSummary(tx *sql.Tx, id string) (Summary, error) {
	m := Summary{ID: id}
	created := millis("created_at")
	err := tx.QueryRow(`
		SELECT depth, content, coalesce(`+millis("earliest_at")+`, `+created+`), coalesce(`+millis("latest_at")+`, `+created+`),
			token_count, descendant_count, descendant_token_count, source_message_token_count, file_ids
		FROM summaries WHERE summary_id = ?`, id).
		Scan(&m.Depth, &m.Content, timeFrom(&m.Earliest), timeFrom(&m.Latest),
			&m.tokens, &m.descendants, &m.descendantTokens, &m.sourceTokens, &m.fileIDs)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrChanged
	}
	return m, err
}

// jsonArray encodes values for json_each or for a JSON column.
func jsonArray[T int64 | string](values []T) string {
	encoded, _ := json.Marshal(append([]T{}, values...)) // numbers and strings always encode
	return string(encoded)
}
