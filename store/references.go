package store

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"lcmd/internal/sqlite"
)

// reference is a foreign key on summaries.
type reference struct{ table, column, onDelete string }

// withoutKeyChecks runs work that deletes summaries with deleteSummary. The owner has no index on the summary of a
// context item, so SQLite's own check would read the items of all conversations for each, under the write lock.
func (s *Store) withoutKeyChecks(work func([]reference) error) error {
	if s.writer == nil {
		return fmt.Errorf("%s: %w", s.path, ErrReadOnly)
	}
	var all []reference
	var r reference
	err := sqlite.Each(s.reader, `
		SELECT t.name, k."from", k.on_delete FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND k."table" = 'summaries' ORDER BY k.on_delete <> 'CASCADE'`,
		nil, []any{&r.table, &r.column, &r.onDelete}, func() { all = append(all, r) })
	if err == nil {
		_, err = s.writer.Exec(`PRAGMA foreign_keys = 0`)
	}
	if err != nil {
		return s.explain(err)
	}
	err = work(all)
	_, restoring := s.writer.Exec(`PRAGMA foreign_keys = 1`)
	return errors.Join(err, restoring)
}

// deleteSummary does what the foreign keys would, but looks only at its own conversation's context.
func deleteSummary(tx *sql.Tx, references []reference, conversation int64, id string) error {
	quoted := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	for _, r := range references {
		table, column := quoted(r.table), quoted(r.column)
		where := " WHERE " + column + " = ?"
		if r.table == "context_items" {
			where += fmt.Sprintf(" AND conversation_id = %d", conversation)
		}
		var isUsed bool
		var err error
		switch r.onDelete {
		case "CASCADE":
			_, err = tx.Exec("DELETE FROM "+table+where, id)
		case "SET NULL":
			_, err = tx.Exec("UPDATE "+table+" SET "+column+" = NULL"+where, id)
		default:
			err = tx.QueryRow("SELECT EXISTS (SELECT 1 FROM "+table+where+")", id).Scan(&isUsed)
		}
		if isUsed {
			err = fmt.Errorf("%w: %s is in use in %s", ErrBuiltOn, id, r.table)
		}
		if err != nil {
			return err
		}
	}
	_, err := tx.Exec(`DELETE FROM summaries WHERE summary_id = ?`, id)
	return err
}
