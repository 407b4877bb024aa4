package tables

import (
	"fmt"
	"sync"

	"lcmd/store/internal/conn"
)

const (
	// HeadBytes is how much of a text recall reads unasked. A message can be 50 MB.
	HeadBytes = 128 << 10
	// HugeBytes is the size above which a value is never read whole, nor parsed as JSON.
	HugeBytes = 6 << 20
)

// Text is a stored value, of which only the head may be in memory. The rest is read on demand.
type Text struct {
	// Head may end inside a character.
	Head string
	// Size is the length of the whole in bytes.
	Size int

	column column
	// message and ordinal name its row.
	message, ordinal int64
}

// column is one of the columns that hold a message's texts.
type column uint8

const (
	contentColumn column = iota
	textColumn
	inputColumn
	outputColumn
	metadataColumn
)

// valueIn is SQL for each column's value in message ?1, or in its part ?2.
var valueIn = [...]string{
	contentColumn:  `SELECT CAST(content AS BLOB) FROM messages WHERE message_id = ?1`,
	textColumn:     `SELECT CAST(text_content AS BLOB) FROM message_parts WHERE message_id = ?1 AND ordinal = ?2`,
	inputColumn:    `SELECT CAST(tool_input AS BLOB) FROM message_parts WHERE message_id = ?1 AND ordinal = ?2`,
	outputColumn:   `SELECT CAST(tool_output AS BLOB) FROM message_parts WHERE message_id = ?1 AND ordinal = ?2`,
	metadataColumn: `SELECT CAST(metadata AS BLOB) FROM message_parts WHERE message_id = ?1 AND ordinal = ?2`,
}

// Literal returns a Text that is wholly in memory.
func Literal(text string) Text { return Text{Head: text, Size: len(text)} }

// IsWhole reports whether Head is all of it.
func (t Text) IsWhole() bool { return len(t.Head) == t.Size }

// loading admits one long value at a time, since SQLite loads all of one to cut even a slice.
var loading sync.Mutex

// EachSlice passes visit the given number of bytes from each offset in t, until visit returns false.
// It returns ErrChanged if the value is no longer that long. visit must not use the database.
func EachSlice(tx conn.Tx, t Text, offsets []int64, length int, visit func(string) bool) error {
	loading.Lock()
	defer loading.Unlock()
	// As a subquery the value is loaded once. As a column it would be loaded for each slice.
	rows, err := tx.Query(`SELECT value, coalesce(substr((`+valueIn[t.column]+`), value + 1, ?3), '') FROM json_each(?4)`,
		t.message, t.ordinal, length, conn.JSONArray(offsets))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var offset int
		var slice string
		if err := rows.Scan(&offset, &slice); err != nil {
			return err
		}
		if len(slice) < min(length, t.Size-offset) {
			return ErrChanged
		}
		if !visit(slice) {
			return nil
		}
	}
	return rows.Err()
}

func isHuge(column string) string { return fmt.Sprintf("octet_length(%s) > %d", column, HugeBytes) }

// textOrSize is SQL for a cell: the text in a column, or its size if that is above limit. SQLite knows a size without loading the value.
func textOrSize(column string, limit int) string {
	return fmt.Sprintf("iif(octet_length(%s) > %d, octet_length(%[1]s), %[1]s)", column, limit)
}

// cell scans the result of textOrSize.
type cell struct {
	text     string
	longSize int
	isNull   bool
}

func (c *cell) Scan(column any) error {
	switch value := column.(type) {
	case string:
		*c = cell{text: value}
	case []byte:
		*c = cell{text: string(value)}
	case int64:
		*c = cell{longSize: int(value)}
	default:
		*c = cell{isNull: true}
	}
	return nil
}

// at returns the cell as the Text in a column of a message, or of one of its parts.
func (c *cell) at(in column, message, ordinal int64) Text {
	return Text{Head: c.text, Size: len(c.text) + c.longSize, column: in, message: message, ordinal: ordinal}
}
