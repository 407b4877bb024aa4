package search

import (
	"encoding/json"
	"fmt"

	"lcmd/internal/sqlite"
)

// The private index has these tables, and so has the scratch index of what it lacks.
// words holds no text. A source's name is that of a document, and its stamp tells a message from another with the same id.
// unembedded has the notes, and the messages with speech, that have no vectors yet.
const wordTables = `
	CREATE VIRTUAL TABLE words USING fts5(text, names, content = '', contentless_delete = 1, ` + tokenizer + `);
	CREATE TABLE sources (id INTEGER PRIMARY KEY, conversation INTEGER, at INTEGER, stamp INTEGER, name TEXT);
	CREATE TABLE speech (conversation INTEGER, id INTEGER, bytes INTEGER, asks INTEGER, PRIMARY KEY (conversation, id)) WITHOUT ROWID;
	CREATE TABLE unembedded (source INTEGER PRIMARY KEY, conversation INTEGER);`

func distinct[T comparable](all []T) (kept []T) {
	seen := map[T]bool{}
	for _, v := range all {
		if !seen[v] {
			kept = append(kept, v)
		}
		seen[v] = true
	}
	return kept
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value) // numbers and strings always encode
	return string(encoded)
}

// among is SQL that tests a column for some numbers. The plus keeps SQLite from looking each one up.
func among[T ~int64](column string, numbers []T) string { return "+" + isIn(column, numbers) }

func isIn[T ~int64](column string, numbers []T) string {
	return column + " IN " + sqlite.Numbers(numbers)
}

// sourceOf is SQL for the source of the passage whose id is in a column.
func sourceOf(column string) string { return fmt.Sprintf("(%s >> %d)", column, sourceShift) }

// passagesOf is SQL for the bounds of the ids that a source's passages have, after BETWEEN.
func passagesOf(source string) string {
	return fmt.Sprintf("%[1]s << %[2]d AND ((%[1]s + 1) << %[2]d) - 1", source, sourceShift)
}

// isOfKinds is SQL that tests the kind of the passage whose id is in a column.
func isOfKinds(column string, kinds []kind) string {
	return isIn(fmt.Sprintf("(%s >> %d & %d)", column, placeBits, 1<<kindBits-1), kinds)
}
