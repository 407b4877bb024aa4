package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"lcmd/internal/sqlite"
)

// Message is a stored message with its text.
type Message struct {
	ID      int64
	Role    string
	Content string
	// Sender is who wrote a message in a group chat, where the gateway recorded it.
	Sender string
	At     time.Time
	Parts  []Part
}

// Part is one block of a message. ToolInput, ToolOutput and Metadata are JSON.
type Part struct {
	Type, Text                                  string
	ToolCallID, ToolName, ToolInput, ToolOutput string
	// Metadata is left out for text and reasoning, where it only repeats Text.
	Metadata string
	// Failed marks the result of a tool call that went wrong.
	Failed bool

	ordinal   int64
	isContent bool
}

// Messages returns the text of the raw messages among items, in their order.
// It returns ErrChanged if one has been deleted.
func (s *Store) Messages(ctx context.Context, items []Item) ([]Message, error) {
	var ids []int64
	for _, item := range items {
		if item.IsMessage() {
			ids = append(ids, item.MessageID)
		}
	}
	var messages []Message
	err := s.read(ctx, func(tx *sql.Tx) (err error) {
		messages, err = s.schema.readMessages(tx, ids)
		return err
	})
	return messages, err
}

// sender is SQL for the name of a message's sender, or an empty text.
func (sc schema) sender() string {
	sender := sc.columnOr("messages", "openclaw_sender_metadata", "NULL")
	return `coalesce(CASE WHEN json_valid(` + sender + `) THEN coalesce(
		` + sender + ` ->> '$.senderName', ` + sender + ` ->> '$.senderUsername', ` + sender + ` ->> '$.senderId') END, '')`
}

// Of a value larger than hugeBytes, Messages gives only the start and the end.
const hugeBytes, endBytes = 6 << 20, 500_000

func isHuge(column string) string { return fmt.Sprintf("octet_length(%s) > %d", column, hugeBytes) }

// ends is SQL for a column, with the middle of a huge value left out.
func ends(column string) string {
	return fmt.Sprintf(`CASE WHEN %s THEN concat(substr(CAST(%s AS BLOB), 1, %d), char(10), '[a long stretch is left out here]', char(10), substr(CAST(%[2]s AS BLOB), -%[3]d))
		ELSE coalesce(%[2]s, '') END`, isHuge(column), column, endBytes)
}

// readMessages has a row for each part, or one for a message with none.
func (sc schema) readMessages(tx *sql.Tx, ids []int64) ([]Message, error) {
	messages := make([]Message, len(ids))
	var (
		at            int64
		found         int
		m             Message
		p             Part
		content, text sql.NullString
	)
	// Most parts repeat their message's content, which need not be copied twice. Nor does a long one come with every part.
	err := sqlite.Each(tx, `
		SELECT wanted.key, role, `+millis("m.created_at")+`, `+sc.sender()+`,
			CASE WHEN octet_length(content) < 1000 THEN content
				WHEN NOT EXISTS (SELECT 1 FROM message_parts WHERE message_id = m.message_id AND ordinal < p.ordinal) THEN `+ends("content")+` END,
			coalesce(part_type, ''), coalesce(p.ordinal, 0),
			CASE WHEN `+isHuge("text_content")+` OR `+isHuge("content")+`
				THEN iif(octet_length(text_content) IS octet_length(content), NULL, `+ends("text_content")+`) ELSE nullif(coalesce(text_content, ''), content) END,
			coalesce(tool_call_id, ''), coalesce(tool_name, ''), `+ends("tool_input")+`, `+ends("tool_output")+`,
			CASE WHEN part_type IN ('text', 'reasoning') OR `+isHuge("metadata")+` THEN '' ELSE coalesce(metadata, '') END,
			CASE WHEN role = 'tool' AND NOT `+isHuge("metadata")+` THEN metadata GLOB '*"isError":true*' ELSE 0 END
		FROM json_each(?) wanted CROSS JOIN messages m ON m.message_id = wanted.value LEFT JOIN message_parts p ON p.message_id = m.message_id`,
		[]any{jsonArray(ids)},
		[]any{&at, &m.Role, timeFrom(&m.At), &m.Sender, &content,
			&p.Type, &p.ordinal, &text, &p.ToolCallID, &p.ToolName, &p.ToolInput, &p.ToolOutput, &p.Metadata, &p.Failed},
		func() {
			message := &messages[at]
			if message.Role == "" {
				*message, found = m, found+1
				message.ID = ids[at]
			}
			if content.Valid {
				message.Content = content.String
			}
			if p.Text, p.isContent = text.String, !text.Valid; p.Type != "" {
				message.Parts = append(message.Parts, p)
			}
		})
	if err == nil && found != len(ids) {
		return nil, ErrChanged
	}
	for _, message := range messages {
		// ORDER BY would copy all the text through a sorter.
		slices.SortFunc(message.Parts, func(a, b Part) int { return cmp.Compare(a.ordinal, b.ordinal) })
		for i := range message.Parts {
			if message.Parts[i].isContent {
				message.Parts[i].Text = message.Content
			}
		}
	}
	return messages, err
}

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
