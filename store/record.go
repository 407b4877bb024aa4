package store

import (
	"context"
	"database/sql"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"lcmd/internal/sqlite"
)

// HeadBytes is how much of a value is read unasked. A message can be 50 MB.
const HeadBytes = 128 << 10

// Text is a stored value, of which only the head is in memory. Slices reads the rest.
type Text struct {
	// Head may end inside a character.
	Head string
	// Size is the length of the whole in bytes.
	Size int

	table, column string
	row           int64
}

// Once a message's parts have this much in memory, only a short head is kept of each further value.
const partsBytes, shortHead = 512 << 10, 1 << 10

// Literal returns a Text that is wholly in memory.
func Literal(text string) Text { return Text{Head: text, Size: len(text)} }

// IsWhole reports whether Head is all of it.
func (t Text) IsWhole() bool { return len(t.Head) == t.Size }

// shortAndSize is SQL for the two exported fields of a Text, with no head for a long one.
func shortAndSize(column string) string {
	return fmt.Sprintf(`CASE WHEN octet_length(%s) <= %d THEN CAST(%[1]s AS BLOB) ELSE '' END, coalesce(octet_length(%[1]s), 0)`, column, HeadBytes)
}

// With a value of this size in SQLite's memory, there is little room for our own.
const crowdingBytes = 16 << 20

var loading sync.Mutex

// makeRoom is called before SQLite loads a long value, which it does whole, to
// cut even a slice. It admits one at a time, and for a huge one shrinks our own heap.
func makeRoom(size int) (done func()) {
	const growth = 50
	loading.Lock()
	if size < crowdingBytes {
		return loading.Unlock
	}
	usual := debug.SetGCPercent(growth)
	debug.FreeOSMemory()
	return func() {
		debug.SetGCPercent(usual)
		loading.Unlock()
	}
}

// Slices passes t to visit in slices, from the given offset, until visit returns false.
// visit must not use the store.
func (s *Store) Slices(ctx context.Context, t Text, from int, visit func(string) bool) error {
	if from < len(t.Head) && !visit(t.Head[from:]) || t.IsWhole() {
		return nil
	}
	from = max(from, len(t.Head))
	defer makeRoom(t.Size)()
	return s.read(ctx, func(tx *sql.Tx) error {
		var offsets []int64
		for at := from; at < t.Size; at += HeadBytes {
			offsets = append(offsets, int64(at))
		}
		// As a subquery the value is loaded once. As a column it would be loaded for each slice.
		rows, err := tx.Query(`
			SELECT coalesce(substr((SELECT CAST(`+t.column+` AS BLOB) FROM `+t.table+` WHERE rowid = ?), value + 1, ?), '') FROM json_each(?)`,
			t.row, HeadBytes, jsonArray(offsets))
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var slice string
			if err := rows.Scan(&slice); err != nil || !visit(slice) {
				return err
			}
			// On a busy machine, a collector in the background falls behind.
			if from += len(slice); t.Size >= crowdingBytes && from/HeadBytes%4 == 0 {
				runtime.GC()
			}
		}
		if err := rows.Err(); err != nil || from >= t.Size {
			return err
		}
		return ErrChanged
	})
}

// Record is a message as it was stored, with nothing cleaned or left out.
type Record struct {
	ID, Conversation int64
	Seq, Tokens      int
	Role, Sender     string
	At               time.Time
	Content          Text
	Parts            []RecordPart

	partsHeld int
}

// hold counts the head of one of r's parts, and shortens it if there is no more room.
func (r *Record) hold(t *Text) {
	if r.partsHeld > partsBytes && len(t.Head) > shortHead {
		t.Head = strings.Clone(t.Head[:shortHead])
	}
	r.partsHeld += len(t.Head)
}

// RecordPart is one block of a Record.
type RecordPart struct {
	Type, ToolCallID, ToolName string
	Text, Input, Output        Text
	// Metadata is read only for a part that has none of those three.
	Metadata Text
	// Failed, Command and ByHost are as in Part.
	Failed  bool
	Command string
	ByHost  bool
}

func (p *RecordPart) texts() []*Text { return []*Text{&p.Text, &p.Input, &p.Output, &p.Metadata} }

// Records returns those of the given messages that exist, in the given order.
func (s *Store) Records(ctx context.Context, ids []int64) (records []Record, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		records, err = s.schema.readRecords(tx, ids)
		return err
	})
	// A statement holds on to the longest value of each of its columns, so each long one gets its own.
	addHead := func(t *Text) {
		if err == nil && t.Size > HeadBytes {
			err = s.Slices(ctx, *t, 0, func(head string) bool { t.Head = head; return false })
		}
	}
	for i := range records {
		r := &records[i]
		addHead(&r.Content)
		for j := range r.Parts {
			for _, t := range r.Parts[j].texts() {
				if t.Size > HeadBytes {
					addHead(t)
					r.hold(t)
				}
			}
		}
	}
	return records, err
}

func (sc schema) readRecords(tx *sql.Tx, ids []int64) (records []Record, err error) {
	list := []any{jsonArray(ids)}
	place := map[int]int{}
	var at int
	r := Record{Content: Text{table: "messages", column: "content"}}
	err = sqlite.Each(tx, `
		SELECT wanted.key, message_id, conversation_id, seq, CAST(token_count AS INTEGER), role, `+sc.sender()+`,
			`+millis("created_at")+`, `+shortAndSize("content")+`
		FROM json_each(?) wanted CROSS JOIN messages ON message_id = wanted.value`, list,
		[]any{&at, &r.ID, &r.Conversation, &r.Seq, &r.Tokens, &r.Role, &r.Sender, timeFrom(&r.At), &r.Content.Head, &r.Content.Size},
		func() {
			r.Content.row, place[at] = r.ID, len(records)
			records = append(records, r)
		})
	if err != nil {
		return nil, err
	}
	var p RecordPart
	var row int64
	dest := []any{&at, &row, &p.Type, &p.ToolCallID, &p.ToolName, &p.Failed, &p.Command, &p.ByHost}
	texts := p.texts()
	for i, column := range []string{"text_content", "tool_input", "tool_output", "metadata"} {
		*texts[i] = Text{table: "message_parts", column: column}
		dest = append(dest, &texts[i].Head, &texts[i].Size)
	}
	err = sqlite.Each(tx, `
		SELECT wanted.key, p.rowid, part_type, coalesce(tool_call_id, ''), coalesce(tool_name, ''),
			`+partMarks+`,
			`+shortAndSize("text_content")+`, `+shortAndSize("tool_input")+`, `+shortAndSize("tool_output")+`,
			CASE WHEN `+onlyMetadata+` AND octet_length(metadata) <= `+fmt.Sprint(HeadBytes)+` THEN CAST(metadata AS BLOB) ELSE '' END,
			CASE WHEN `+onlyMetadata+` THEN coalesce(octet_length(metadata), 0) ELSE 0 END
		FROM json_each(?) wanted CROSS JOIN message_parts p ON p.message_id = wanted.value
		ORDER BY wanted.key, p.ordinal`, list, dest,
		func() {
			i, found := place[at]
			if !found {
				return
			}
			for _, text := range texts {
				// Metadata is JSON that is of use only as a whole.
				if text.row = row; text != &p.Metadata {
					records[i].hold(text)
				}
			}
			records[i].Parts = append(records[i].Parts, p)
		})
	return records, err
}

// onlyMetadata is SQL that tests whether a part keeps its payload in the provider's block alone.
const onlyMetadata = `(coalesce(octet_length(tool_input), 0) + coalesce(octet_length(tool_output), 0) + coalesce(octet_length(text_content), 0) = 0)`
