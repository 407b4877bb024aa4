package store

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"lcmd/internal/sqlite"
)

const (
	debtTable      = "conversation_compaction_maintenance"
	telemetryTable = "conversation_compaction_telemetry"
	bootstrapTable = "conversation_bootstrap_state"
	batchTable     = "pending_compaction_batches"
	nodeTable      = "pending_summary_nodes"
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

// schema is what this file has. lossless-claw keeps no version number.
type schema struct {
	columns map[string][]string
	stored  []string // the tables that are not virtual
	hints   *rowidHints
}

func readSchema(tx *sql.Tx) (schema, error) {
	sc := schema{columns: map[string][]string{}, hints: &rowidHints{byTable: map[string]map[string][]int64{}}}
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

func (sc schema) hasTable(table string) bool { return sc.columns[table] != nil }

func (sc schema) has(table, column string) bool { return slices.Contains(sc.columns[table], column) }

// columnOr is SQL for a column, or for its stand-in in a release that lacks it.
func (sc schema) columnOr(table, column, standIn string) string {
	if sc.has(table, column) {
		return column
	}
	return standIn
}

// searchTables are the summary indexes that the gateway's SQLite was able to create.
func (sc schema) searchTables() []string {
	return slices.DeleteFunc([]string{"summaries_fts", "summaries_fts_cjk"}, func(t string) bool { return !sc.hasTable(t) })
}

func (sc schema) check() error {
	if sc.has("context_items", "item_id") {
		return fmt.Errorf("%w: it has claude-lcm's schema, which uses the same table names in another way; `lcmd import` copies its messages into another database", ErrSchema)
	}
	if len(sc.columns) == 0 {
		return errEmpty
	}
	for _, core := range coreColumns {
		if !sc.hasTable(core.table) {
			return fmt.Errorf("%w: it has no table %s", ErrSchema, core.table)
		}
		for column := range strings.FieldsSeq(core.columns) {
			if !sc.has(core.table, column) {
				return fmt.Errorf("%w of release 0.4 or later: it has no column %s.%s", ErrSchema, core.table, column)
			}
		}
	}
	return nil
}

// field is a value for a column that a release may lack.
type field struct {
	column string
	value  any
}

// update sets those of the fields that table has, in the rows that meet a condition.
func (sc schema) update(tx *sql.Tx, table string, fields []field, condition string, args ...any) error {
	columns, values := sc.present(table, fields)
	if len(columns) == 0 {
		return nil
	}
	_, err := tx.Exec("UPDATE "+table+" SET "+strings.Join(columns, " = ?, ")+" = ? WHERE "+condition, append(values, args...)...)
	return err
}

// present drops the fields that table lacks, and returns the rest as columns and values.
func (sc schema) present(table string, fields []field) (columns []string, values []any) {
	columns, values = make([]string, 0, len(fields)), make([]any, 0, len(fields))
	for _, f := range fields {
		if sc.has(table, f.column) {
			columns, values = append(columns, f.column), append(values, f.value)
		}
	}
	return columns, values
}
