package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"lcmd/internal/sqlite"
)

const (
	// Together these bound the memory of a Scan, and the time for which it holds a read transaction.
	spanMessages = 512
	spanBytes    = 2 << 20
)

// Span is a run of messages that is read in one go.
type Span struct {
	// Last is its highest id.
	Last int64
	test string
}

// SpansOf divides the given messages into spans.
func SpansOf(ids []int64) (spans []Span) {
	for chunk := range slices.Chunk(ids, spanMessages) {
		spans = append(spans, Span{slices.Max(chunk), "m.message_id IN " + numbers(chunk)})
	}
	return spans
}

// LastMessage returns the highest id of a message, or 0.
func (s *Store) LastMessage(ctx context.Context) (id int64, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRow(`SELECT coalesce(max(message_id), 0) FROM messages`).Scan(&id)
	})
	return id, err
}

// Count counts the messages that f names, up to most. It ignores f's period, and returns most if f names nothing.
func (s *Store) Count(ctx context.Context, f Filter, most int) (n int, err error) {
	if f.Conversations == nil && f.Messages == nil {
		return most, nil
	}
	err = s.read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRow(`SELECT count(*) FROM (SELECT 1 FROM messages WHERE `+f.namedMessages()+` LIMIT ?)`, most).Scan(&n)
	})
	return n, err
}

// Spans divides the messages that f names, with ids above after, into spans in the order of their ids.
// It leaves f's period to Scan.
func (s *Store) Spans(ctx context.Context, f Filter, after int64) (spans []Span, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		spans = nil
		if f.Conversations != nil || f.Messages != nil {
			ids, err := sqlite.Column[int64](tx, `SELECT message_id FROM messages WHERE `+f.namedMessages()+` AND +message_id > ?`, after)
			slices.Sort(ids)
			spans = SpansOf(ids)
			return err
		}
		// Each span starts at a message, so that a gap in the ids costs nothing.
		starts, err := sqlite.Column[int64](tx, `
			WITH RECURSIVE start (id) AS (
				SELECT min(message_id) FROM messages WHERE message_id > ?1
				UNION ALL
				SELECT (SELECT min(message_id) FROM messages WHERE message_id >= id + ?2) FROM start WHERE id IS NOT NULL)
			SELECT id FROM start WHERE id IS NOT NULL`, after, spanMessages)
		for _, first := range starts {
			last := first + spanMessages - 1
			spans = append(spans, Span{last, fmt.Sprintf("m.message_id BETWEEN %d AND %d", first, last)})
		}
		return err
	})
	return spans, err
}

// Scanned is a message with only what a search needs: its id, time, content,
// and the parts that are not a copy of the content.
type Scanned struct {
	Record
	// Long is set if a value was too long to read along with the others. Records has it.
	Long bool
}

// Scan reads the messages of a span that lie in f's period, in the order of their ids.
func (s *Store) Scan(ctx context.Context, span Span, f Filter) (rows []Scanned, err error) {
	where := span.test + " AND " + f.inPeriod("m.created_at")
	short := func(value string) string {
		return fmt.Sprintf(`CASE WHEN octet_length(%s) > %d THEN NULL ELSE coalesce(%[1]s, '') END`, value, HeadBytes)
	}
	err = s.read(ctx, func(tx *sql.Tx) error {
		rows = make([]Scanned, 0, spanMessages)
		var row Scanned
		var content sql.NullString
		room := spanBytes
		// take marks the message as long if the value is, or if there is no room for it.
		take := func(row *Scanned, value sql.NullString) Text {
			if !value.Valid || len(value.String) > room {
				row.Long = true
				return Text{}
			}
			room -= len(value.String)
			return Literal(value.String)
		}
		err := sqlite.Each(tx, `SELECT message_id, `+millis("created_at")+`, `+short("content")+` FROM messages m WHERE `+where+` ORDER BY message_id`,
			nil, []any{&row.ID, timeFrom(&row.At), &content}, func() {
				row.Long = false
				row.Content = take(&row, content)
				rows = append(rows, row)
			})
		if err != nil || len(rows) == 0 {
			return err
		}
		var (
			at                            int
			id                            int64
			role                          string
			part                          RecordPart
			text, input, output, metadata sql.NullString
		)
		return sqlite.Each(tx, `
			SELECT m.message_id, role, part_type, coalesce(tool_name, ''), `+short("text_content")+`, `+short("tool_input")+`, `+short("tool_output")+`,
				CASE WHEN `+onlyMetadata+` THEN `+short("metadata")+` ELSE '' END
			FROM messages m CROSS JOIN message_parts p ON p.message_id = m.message_id
			WHERE `+where+` AND (part_type != 'text' OR octet_length(text_content) IS NOT octet_length(content))
			ORDER BY m.message_id`, nil,
			[]any{&id, &role, &part.Type, &part.ToolName, &text, &input, &output, &metadata}, func() {
				for rows[at].ID != id {
					at++
				}
				r := &rows[at]
				part.Text, part.Input, part.Output, part.Metadata = take(r, text), take(r, input), take(r, output), take(r, metadata)
				r.Role, r.Parts = role, append(r.Parts, part)
			})
	})
	return rows, err
}
