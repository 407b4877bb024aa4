package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"runtime/debug"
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
	// Command is set if Text is a command that the user ran in pi, followed by its output.
	Command string
	// ByHost is set if the transcript said that no person wrote the message, though it has the user's role.
	ByHost bool

	ordinal int64
	// isContent marks a text that is the message's content, and so was not read again.
	isContent bool
}

// Messages returns the raw messages among items, in their order. It returns ErrChanged if one has been deleted.
func (s *Store) Messages(ctx context.Context, items []Item) (messages []Message, err error) {
	err = s.EachMessage(ctx, items, func(m Message) { messages = append(messages, m) })
	return messages, err
}

// EachMessage is Messages, but holds only one at a time: a message of few tokens may carry a large picture.
func (s *Store) EachMessage(ctx context.Context, items []Item, visit func(Message)) error {
	var ids []int64
	for _, item := range items {
		if item.IsMessage() {
			ids = append(ids, item.MessageID)
		}
	}
	return s.read(ctx, func(tx *sql.Tx) error {
		r := messageReader{Store: s, tx: tx, visit: visit}
		return r.read(ids)
	})
}

// sender is SQL for the name of a message's sender, or an empty text.
func (sc schema) sender() string {
	sender := sc.columnOr("messages", "openclaw_sender_metadata", "NULL")
	return `coalesce(CASE WHEN json_valid(` + sender + `) THEN coalesce(
		` + sender + ` ->> '$.senderName', ` + sender + ` ->> '$.senderUsername', ` + sender + ` ->> '$.senderId') END, '')`
}

// Of a value larger than hugeBytes only the start and the end are read, and of a message's parts only about as much in all.
const (
	hugeBytes, endBytes = 6 << 20, 500_000
	leftOut             = "[a long stretch is left out here]"
)

func isHuge(column string) string { return fmt.Sprintf("octet_length(%s) > %d", column, hugeBytes) }

// partFailed is SQL for whether a part is the result of a tool call that went wrong. The flag stands in the metadata or in
// the provider's block there. One that lies deeper belongs to the tool's own data.
var partFailed = metadataIf(`metadata GLOB '*rror":*true*'`, `(metadata ->> '$.isError' IS 1 OR metadata ->> '$.is_error' IS 1
	OR metadata ->> '$.raw.isError' IS 1 OR metadata ->> '$.raw.is_error' IS 1)`, "0")

// partCommand is SQL for the command of a part that lossless-claw made from pi's bashExecution.
var partCommand = metadataIf(`instr(metadata, '"bash-exec"')`,
	`iif(metadata ->> '$.source' = 'bash-exec', coalesce(metadata ->> '$.command', ''), '')`, "''")

// partMarks is SQL for a part's Failed, Command and ByHost.
var partMarks = partFailed + ", " + partCommand + ", " + metadataIf(`instr(metadata, '"byHost"')`, `metadata ->> '$.byHost' IS 1`, "0")

// metadataIf is SQL for a value in a part's metadata, which is parsed only if a cheap hint holds.
func metadataIf(hint, value, otherwise string) string {
	return fmt.Sprintf("CASE WHEN NOT %s AND %s AND json_valid(metadata) THEN %s ELSE %s END", isHuge("metadata"), hint, value, otherwise)
}

// textOrSize is SQL for a cell.
func textOrSize(column string) string {
	return fmt.Sprintf("iif(%s, octet_length(%s), %[2]s)", isHuge(column), column)
}

// cell scans a text, or the size of a huge one.
type cell struct {
	text     string
	hugeSize int
	isNull   bool
}

func (c *cell) Scan(column any) error {
	switch value := column.(type) {
	case string:
		*c = cell{text: value}
	case []byte:
		*c = cell{text: string(value)}
	case int64:
		*c = cell{hugeSize: int(value)}
	default:
		*c = cell{isNull: true}
	}
	return nil
}

// messageReader puts messages together from a row for each part.
type messageReader struct {
	*Store
	tx    *sql.Tx
	visit func(Message)

	message          Message
	found, partBytes int
	err              error
}

func (r *messageReader) read(ids []int64) error {
	var (
		m                            Message
		p                            Part
		content, text, input, output cell
	)
	// Most parts repeat their message's content, which need not be copied twice. Nor does a long one come with every part.
	err := sqlite.Each(r.tx, `
		SELECT m.message_id, role, `+millis("m.created_at")+`, `+r.schema.sender()+`,
			CASE WHEN octet_length(content) < 1000 THEN content
				WHEN NOT EXISTS (SELECT 1 FROM message_parts WHERE message_id = m.message_id AND ordinal < p.ordinal) THEN `+textOrSize("content")+` END,
			coalesce(part_type, ''), coalesce(p.ordinal, 0),
			CASE WHEN octet_length(text_content) IS NOT octet_length(content) THEN coalesce(`+textOrSize("text_content")+`, '')
				WHEN NOT `+isHuge("content")+` THEN nullif(text_content, content) END,
			coalesce(tool_call_id, ''), coalesce(tool_name, ''), `+textOrSize("tool_input")+`, `+textOrSize("tool_output")+`,
			CASE WHEN part_type IN ('text', 'reasoning') OR `+isHuge("metadata")+` THEN '' ELSE coalesce(metadata, '') END,
			`+partMarks+`
		FROM json_each(?) wanted CROSS JOIN messages m ON m.message_id = wanted.value LEFT JOIN message_parts p ON p.message_id = m.message_id`,
		[]any{jsonArray(ids)},
		[]any{&m.ID, &m.Role, timeFrom(&m.At), &m.Sender, &content,
			&p.Type, &p.ordinal, &text, &p.ToolCallID, &p.ToolName, &input, &output, &p.Metadata, &p.Failed, &p.Command, &p.ByHost},
		func() {
			if r.found == 0 || r.message.ID != m.ID {
				r.finish()
				r.message, r.found, r.partBytes = m, r.found+1, 0
			}
			if !content.isNull {
				r.message.Content = r.textOf(content, "content", nil)
			}
			if p.Type != "" {
				r.addPart(p, text, input, output)
			}
		})
	if err = cmp.Or(err, r.err); err == nil && r.found != len(ids) {
		return ErrChanged
	}
	r.finish()
	return err
}

func (r *messageReader) addPart(p Part, text, input, output cell) {
	if r.partBytes > hugeBytes {
		if last := r.message.Parts[len(r.message.Parts)-1]; last.Text != leftOut {
			r.message.Parts = append(r.message.Parts, Part{Type: "text", Text: leftOut, ordinal: p.ordinal})
		}
		return
	}
	p.Text, p.isContent = r.textOf(text, "text_content", &p), text.isNull
	p.ToolInput, p.ToolOutput = r.textOf(input, "tool_input", &p), r.textOf(output, "tool_output", &p)
	r.partBytes += len(p.Text) + len(p.ToolInput) + len(p.ToolOutput) + len(p.Metadata)
	r.message.Parts = append(r.message.Parts, p)
}

// textOf returns the text in a column of the message or of its part p. For the start and
// the end of a huge one SQLite loads all of it, so that goes alone, and after making room.
func (r *messageReader) textOf(c cell, column string, p *Part) string {
	if c.hugeSize == 0 {
		return c.text
	}
	from, args := "messages WHERE message_id = ?", []any{r.message.ID}
	if p != nil {
		from, args = "message_parts WHERE message_id = ? AND ordinal = ?", append(args, p.ordinal)
	}
	r.loadingHuge.Lock()
	defer r.loadingHuge.Unlock()
	debug.FreeOSMemory()
	var start, end string
	err := r.tx.QueryRow(fmt.Sprintf(`SELECT substr(CAST(%s AS BLOB), 1, %d), substr(CAST(%[1]s AS BLOB), -%[2]d) FROM %s`, column, endBytes, from), args...).Scan(&start, &end)
	r.err = cmp.Or(r.err, err)
	return start + "\n" + leftOut + "\n" + end
}

// finish hands on the message that has been read, if there is one.
func (r *messageReader) finish() {
	if r.found == 0 {
		return
	}
	// ORDER BY would copy all the text through a sorter.
	parts := r.message.Parts
	slices.SortFunc(parts, func(a, b Part) int { return cmp.Compare(a.ordinal, b.ordinal) })
	for i := range parts {
		if parts[i].isContent {
			parts[i].Text = r.message.Content
		}
	}
	r.visit(r.message)
}
