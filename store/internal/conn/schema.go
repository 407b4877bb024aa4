package conn

import (
	"fmt"
	"slices"
	"strings"

	"lcmd/internal/sqlite"
)

// The tables in which the gateway keeps track of its own work. Older releases lack some.
const (
	DebtTable         = "conversation_compaction_maintenance"
	TelemetryTable    = "conversation_compaction_telemetry"
	BootstrapTable    = "conversation_bootstrap_state"
	BatchTable        = "pending_compaction_batches"
	NodeTable         = "pending_summary_nodes"
	NodeMessagesTable = "pending_summary_node_messages"
)

// coreColumns are the columns that we use and that every release since 0.4 has.
var coreColumns = []struct{ table, columns string }{
	{"conversations", "conversation_id session_id session_key updated_at"},
	{"messages", "message_id conversation_id seq role content token_count created_at"},
	{"message_parts", "message_id part_type ordinal text_content tool_call_id tool_name tool_input tool_output metadata"},
	{"summaries", "summary_id conversation_id kind depth content token_count earliest_at latest_at " +
		"descendant_count descendant_token_count source_message_token_count file_ids created_at"},
	{"summary_messages", "summary_id message_id ordinal"},
	{"summary_parents", "summary_id parent_summary_id ordinal"},
	{"context_items", "conversation_id ordinal item_type message_id summary_id created_at"},
}

// Schema is what this file has. lossless-claw keeps no version number.
type Schema struct {
	columns map[string][]string
	stored  []string // the tables that are not virtual
}

func readSchema(tx Tx) (Schema, error) {
	sc := Schema{columns: map[string][]string{}}
	var table, column string
	err := sqlite.Each(tx, `
		SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND (t.rootpage > 0 OR t.name IN ('summaries_fts', 'summaries_fts_cjk'))`,
		nil, []any{&table, &column}, func() { sc.columns[table] = append(sc.columns[table], column) })
	if err != nil {
		return sc, err
	}
	sc.stored, err = sqlite.Column[string](tx, `SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0`)
	return sc, err
}

// HasTable reports whether the file has a table.
func (sc Schema) HasTable(table string) bool { return sc.columns[table] != nil }

// Has reports whether a table has a column.
func (sc Schema) Has(table, column string) bool { return slices.Contains(sc.columns[table], column) }

// ColumnOr is SQL for a column, or for its stand-in in a release that lacks it.
func (sc Schema) ColumnOr(table, column, standIn string) string {
	if sc.Has(table, column) {
		return column
	}
	return standIn
}

// SearchTables are the summary indexes that the gateway's SQLite was able to create.
func (sc Schema) SearchTables() []string {
	return slices.DeleteFunc([]string{"summaries_fts", "summaries_fts_cjk"}, func(t string) bool { return !sc.HasTable(t) })
}

func (sc Schema) check() error {
	if sc.Has("context_items", "item_id") {
		return fmt.Errorf("%w: it has claude-lcm's schema, which uses the same table names in another way; "+
			"`lcmd import` copies its messages into another database", ErrSchema)
	}
	if len(sc.columns) == 0 {
		return ErrEmpty
	}
	for _, core := range coreColumns {
		if !sc.HasTable(core.table) {
			return fmt.Errorf("%w: it has no table %s", ErrSchema, core.table)
		}
		for column := range strings.FieldsSeq(core.columns) {
			if !sc.Has(core.table, column) {
				return fmt.Errorf("%w of release 0.4 or later: it has no column %s.%s", ErrSchema, core.table, column)
			}
		}
	}
	return nil
}

// HasIndex looks for the table in which FTS5 lists the rows that it has indexed.
func (sc Schema) HasIndex(name string) bool { return sc.HasTable(name + "_docsize") }

// Archived is SQL that tests whether a conversation is archived.
func (sc Schema) Archived() string { return sc.ColumnOr("conversations", "active", "1") + " IS 0" }

// Field is a value for a column that a release may lack.
type Field struct {
	Column string
	Value  any
}

// Set returns a Field.
func Set(column string, value any) Field { return Field{column, value} }

// present drops the fields that table lacks, and returns the rest as columns and values.
func (sc Schema) present(table string, fields []Field) ([]string, []any) {
	columns := make([]string, 0, len(fields))
	values := make([]any, 0, len(fields))
	for _, f := range fields {
		if sc.Has(table, f.Column) {
			columns = append(columns, f.Column)
			values = append(values, f.Value)
		}
	}
	return columns, values
}

// Insertion returns a statement that inserts those of the fields that table has, and its arguments.
func (sc Schema) Insertion(table string, fields ...Field) (statement string, values []any) {
	columns, values := sc.present(table, fields)
	return "INSERT INTO " + table + " (" + strings.Join(columns, ", ") + ") VALUES (?" + strings.Repeat(", ?", len(columns)-1) + ")", values
}

// Update sets those of the fields that table has, in the rows that meet a condition.
func (tx Tx) Update(table string, fields []Field, condition string, args ...any) error {
	columns, values := tx.present(table, fields)
	if len(columns) == 0 {
		return nil
	}
	_, err := tx.Exec("UPDATE "+table+" SET "+strings.Join(columns, " = ?, ")+" = ? WHERE "+condition, append(values, args...)...)
	return err
}
