package tables

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
)

// Message is a stored message.
type Message struct {
	ID, Conversation int64
	Seq, Tokens      int
	Role             string
	// Sender is who wrote a message in a group chat, where the gateway recorded it.
	Sender string
	// Session is as the message records it. Conversation.Complete fills in what is missing.
	Session Session
	At      time.Time
	Content Text
	Parts   []Part
}

// Part is one block of a message.
type Part struct {
	Type, ToolCallID, ToolName string
	Text                       Text
	// ToolInput, ToolOutput and Metadata are JSON. Metadata is left out where it only repeats the other texts.
	ToolInput, ToolOutput, Metadata Text
	// Failed marks the result of a tool call that went wrong.
	Failed bool
	// Command is set if Text is a command that the user ran in pi, followed by its output.
	Command string
	// ByHost is set if the transcript said that no person wrote the message, though it has the user's role.
	ByHost bool
}

// Texts returns all the texts of a part.
func (p *Part) Texts() [4]*Text { return [...]*Text{&p.Text, &p.ToolInput, &p.ToolOutput, &p.Metadata} }

// IsWhole reports whether all of a message's texts are in memory.
func (m *Message) IsWhole() bool {
	for i := range m.Parts {
		for _, t := range m.Parts[i].Texts() {
			if !t.IsWhole() {
				return false
			}
		}
	}
	return m.Content.IsWhole()
}

// Reading says how much of a message is loaded.
type Reading struct {
	// limit is the size above which a Text is left empty, for EachSlice to read.
	limit int
	// wantsMetadata is SQL that tests a part.
	wantsMetadata string
}

// The readings.
var (
	// ForSummary has the provider's block of every part that is more than text.
	ForSummary = Reading{HugeBytes, `part_type NOT IN ('text', 'reasoning')`}
	// ForRecall has the provider's block only where a part keeps its payload nowhere else.
	ForRecall = Reading{HeadBytes, `coalesce(octet_length(tool_input), 0) + coalesce(octet_length(tool_output), 0)
		+ coalesce(octet_length(text_content), 0) = 0`}
)

// payloadColumns is SQL for the cells of a part other than its text.
func (r Reading) payloadColumns() string {
	return textOrSize("tool_input", r.limit) + ", " + textOrSize("tool_output", r.limit) +
		", CASE WHEN " + r.wantsMetadata + " THEN " + textOrSize("metadata", r.limit) + " END"
}

// partRow is a part as it is scanned.
type partRow struct {
	Part
	ordinal                       int64
	text, input, output, metadata cell
	session                       Session
}

func (r *partRow) of(message int64) Part {
	p := r.Part
	p.Text = r.text.at(textColumn, message, r.ordinal)
	p.ToolInput = r.input.at(inputColumn, message, r.ordinal)
	p.ToolOutput = r.output.at(outputColumn, message, r.ordinal)
	p.Metadata = r.metadata.at(metadataColumn, message, r.ordinal)
	return p
}

// messagesQuery selects a row for each part of the messages in a JSON list. Most parts repeat their message's content,
// so such a text is NULL. So is a long content, except with the first part.
func (r Reading) messagesQuery(sc conn.Schema) string {
	return `
		SELECT wanted.key, conversation_id, seq, CAST(token_count AS INTEGER), role, ` +
		conn.Millis("m.created_at") + `, ` + sender(sc) + `,
			CASE WHEN octet_length(content) < 1000 THEN content
				WHEN NOT EXISTS (SELECT 1 FROM message_parts WHERE message_id = m.message_id AND ordinal < p.ordinal)
				THEN ` + textOrSize("content", r.limit) + ` END,
			coalesce(part_type, ''), coalesce(p.ordinal, 0), coalesce(tool_call_id, ''), coalesce(tool_name, ''),
			CASE WHEN octet_length(text_content) IS NOT octet_length(content) OR NOT ` + isHuge("content") + ` AND text_content <> content
				THEN coalesce(` + textOrSize("text_content", r.limit) + `, '') END,
			` + r.payloadColumns() + `, ` + partMarks + `, coalesce(p.session_id, ''), ` + PartHost + `
		FROM json_each(?) wanted CROSS JOIN messages m ON m.message_id = wanted.value
			LEFT JOIN message_parts p ON p.message_id = m.message_id`
}

// EachMessage visits those of the given messages that exist, in the given order. It holds one at a time.
func EachMessage(tx conn.Tx, ids []int64, reading Reading, visit func(Message)) error {
	var (
		// database/sql fills an int by way of its digits, and an int64 at once.
		index, seq, size int64
		m                Message
		content          cell
		p                partRow
	)
	dest := []any{
		&index, &m.Conversation, &seq, &size, &m.Role, conn.TimeFrom(&m.At), &m.Sender, &content,
		&p.Type, &p.ordinal, &p.ToolCallID, &p.ToolName, &p.text, &p.input, &p.output, &p.metadata, &p.Failed, &p.Command, &p.ByHost,
		&p.session.ID, &p.session.Host,
	}
	var current Message
	var parts []partRow
	currentIndex := int64(-1)
	finish := func() {
		if currentIndex >= 0 {
			visit(withParts(current, parts))
		}
	}
	err := sqlite.Each(tx, reading.messagesQuery(tx.Schema), []any{conn.JSONArray(ids)}, dest, func() {
		if index != currentIndex {
			finish()
			m.ID, m.Seq, m.Tokens = ids[index], int(seq), int(size)
			current, currentIndex = m, index
			parts = parts[:0]
		}
		if !content.isNull {
			current.Content = content.at(contentColumn, m.ID, 0)
		}
		if p.Type != "" {
			parts = append(parts, p)
		}
	})
	if err == nil {
		finish()
	}
	return err
}

func withParts(m Message, parts []partRow) Message {
	// ORDER BY would copy all the text through a sorter.
	slices.SortFunc(parts, func(a, b partRow) int { return cmp.Compare(a.ordinal, b.ordinal) })
	if len(parts) > 0 {
		m.Session = parts[0].session
	}
	for i := range parts {
		p := parts[i].of(m.ID)
		if parts[i].text.isNull {
			p.Text = m.Content
		}
		m.Parts = append(m.Parts, p)
	}
	return m
}

// ScanMessages returns the messages m that meet a condition, in the order of their ids, with only what a search needs:
// id, time, content, and the parts that are not a copy of the content, with their message's role.
// Once the texts fill room, further ones are left empty like the long ones.
func ScanMessages(tx conn.Tx, where string, args []any, room int) (messages []Message, err error) {
	fit := func(c *cell) {
		if len(c.text) > room {
			*c = cell{longSize: len(c.text)}
		}
		room -= len(c.text)
	}
	var m Message
	var content cell
	err = sqlite.Each(tx, `
		SELECT message_id, `+conn.Millis("created_at")+`, `+textOrSize("content", HeadBytes)+`
		FROM messages m WHERE `+where+` ORDER BY message_id`, args, []any{&m.ID, conn.TimeFrom(&m.At), &content},
		func() {
			fit(&content)
			m.Content = content.at(contentColumn, m.ID, 0)
			messages = append(messages, m)
		})
	if err != nil || messages == nil {
		return nil, err
	}
	var p partRow
	at := 0
	err = sqlite.Each(tx, `
		SELECT m.message_id, role, part_type, p.ordinal, coalesce(tool_name, ''),
			`+textOrSize("text_content", HeadBytes)+`, `+ForRecall.payloadColumns()+`
		FROM messages m CROSS JOIN message_parts p ON p.message_id = m.message_id
		WHERE `+where+` AND (part_type != 'text' OR octet_length(text_content) IS NOT octet_length(content))
		ORDER BY m.message_id`, args,
		[]any{&m.ID, &m.Role, &p.Type, &p.ordinal, &p.ToolName, &p.text, &p.input, &p.output, &p.metadata},
		func() {
			for messages[at].ID != m.ID {
				at++
			}
			for _, c := range []*cell{&p.text, &p.input, &p.output, &p.metadata} {
				fit(c)
			}
			messages[at].Role = m.Role
			messages[at].Parts = append(messages[at].Parts, p.of(m.ID))
		})
	return messages, err
}

// sender is SQL for the name of a message's sender, or an empty text.
func sender(sc conn.Schema) string {
	sender := sc.ColumnOr("messages", "openclaw_sender_metadata", "NULL")
	return `coalesce(CASE WHEN json_valid(` + sender + `) THEN coalesce(
		` + sender + ` ->> '$.senderName', ` + sender + ` ->> '$.senderUsername', ` + sender + ` ->> '$.senderId') END, '')`
}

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
