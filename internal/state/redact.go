package state

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/lazy"
)

// form is how a column holds its text.
type form int

const (
	// disposable is a plain text that can be had again, so its row is deleted.
	disposable form = iota
	plain
	asJSON
	packed
)

// textColumn is a column that may hold a piece of a conversation, or a session's name.
type textColumn struct {
	table, column string
	form
	// since is the format in which it came.
	since int
}

// textColumns leaves out the undo records, whose texts only their owner can read; see SubjectsWhere.
var textColumns = []textColumn{
	{"answers", "text", disposable, 1},
	{"originals", "original", disposable, 1},
	{"batched", "text", disposable, batchesFormat},
	{"memory_files", "record", asJSON, 1},
	{"runs", "result", asJSON, journalFormat},
	{"runs", "report", packed, journalFormat},
	{"edits", "session", plain, journalFormat},
	{"marks", "session", plain, journalFormat},
}

// Redact passes every text of the state through replace, and returns how many records that changes. Unless apply is set, it only counts.
func (s *State) Redact(replace func(string) string, apply bool) (count int, err error) {
	for _, c := range textColumns {
		if s.format < c.since {
			continue
		}
		changed, err := c.changes(s.db, replace)
		if err == nil && apply {
			err = sqlite.InTx(context.Background(), s.db, func(tx *sql.Tx) error { return c.store(tx, changed) })
		}
		if err != nil {
			return count, s.explain(err)
		}
		count += len(changed)
	}
	return count, nil
}

// changes returns the new values by rowid.
func (c textColumn) changes(db *sql.DB, replace func(string) string) (map[int64]any, error) {
	changed := map[int64]any{}
	var rowid int64
	var value []byte
	var damage error
	query := fmt.Sprintf(`SELECT rowid, %[1]s FROM %[2]s WHERE %[1]s IS NOT NULL`, c.column, c.table)
	err := sqlite.Each(db, query, nil, []any{&rowid, &value}, func() {
		replaced, err := c.replaced(value, replace)
		damage = cmp.Or(damage, err)
		if replaced != nil {
			changed[rowid] = replaced
		}
	})
	return changed, cmp.Or(err, damage)
}

// replaced returns nil for a value that stays as it is.
func (f form) replaced(value []byte, replace func(string) string) (any, error) {
	if f == disposable || f == plain {
		if text := replace(string(value)); text != string(value) {
			return text, nil
		}
		return nil, nil
	}
	encoded := json.RawMessage(value)
	if f == packed {
		encoded = nil
		if err := unpack(value, &encoded); err != nil {
			return nil, err
		}
	}
	replaced := replaceInValues(encoded, replace)
	switch {
	case bytes.Equal(replaced, encoded):
		return nil, nil
	case f == packed:
		return pack(json.RawMessage(replaced))
	}
	return string(replaced), nil
}

// jsonString matches a string, and the colon after it if it is a key.
var jsonString = lazy.Compile(`"(?:[^"\\]|\\.)*":?`)

// replaceInValues leaves keys, numbers and times alone, as the record must still be read into its type.
func replaceInValues(encoded []byte, replace func(string) string) []byte {
	return jsonString().ReplaceAllFunc(encoded, func(literal []byte) []byte {
		var text string
		if json.Unmarshal(literal, &text) != nil || isTime(text) {
			return literal
		}
		replaced := replace(text)
		if replaced == text {
			return literal
		}
		literal, _ = json.Marshal(replaced) // a string always encodes
		return literal
	})
}

func isTime(text string) bool {
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}

func (c textColumn) store(tx *sql.Tx, changed map[int64]any) (err error) {
	for rowid, value := range changed {
		if c.form == disposable {
			_, err = tx.Exec(`DELETE FROM `+c.table+` WHERE rowid = ?`, rowid)
		} else {
			_, err = tx.Exec(`UPDATE `+c.table+` SET `+c.column+` = ? WHERE rowid = ?`, value, rowid)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
