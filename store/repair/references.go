package repair

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lcmd/store/internal/conn"
)

// reference is a foreign key on summaries or messages.
type reference struct{ table, column, onDelete string }

// withoutKeyChecks runs work that deletes rows of a table after release. lossless-claw has no index on what a
// context item names, so SQLite's own check would read the items of all conversations for each, under the write lock.
func (d *DB) withoutKeyChecks(ctx context.Context, table string, work func([]reference) error) error {
	all, err := conn.All(ctx, d.db.Reader, `
		SELECT t.name, k."from", k.on_delete FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND k."table" = ? ORDER BY k.on_delete <> 'CASCADE'`,
		[]any{table}, func(r *reference) []any { return []any{&r.table, &r.column, &r.onDelete} })
	if err != nil {
		return err
	}
	if err := d.db.Pragma(`PRAGMA foreign_keys = 0`); err != nil {
		return err
	}
	err = work(all)
	return errors.Join(err, d.db.Pragma(`PRAGMA foreign_keys = 1`))
}

func deleteSummary(tx conn.Tx, references []reference, conversation int64, id string) error {
	if err := release(tx, references, conversation, []string{id}); err != nil {
		return err
	}
	_, err := tx.Exec(`DELETE FROM summaries WHERE summary_id = ?`, id)
	return err
}

// release does what the foreign keys would before some rows are deleted, but looks only at its own conversation's context.
func release[ID int64 | string](tx conn.Tx, references []reference, conversation int64, ids []ID) error {
	list := conn.JSONArray(ids)
	quoted := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	for _, r := range references {
		table, column := quoted(r.table), quoted(r.column)
		where := " WHERE " + column + " IN (SELECT value FROM json_each(?))"
		if r.table == "context_items" {
			where += fmt.Sprintf(" AND conversation_id = %d", conversation)
		}
		var isUsed bool
		var err error
		switch r.onDelete {
		case "CASCADE":
			_, err = tx.Exec("DELETE FROM "+table+where, list)
		case "SET NULL":
			_, err = tx.Exec("UPDATE "+table+" SET "+column+" = NULL"+where, list)
		default:
			err = tx.QueryRow("SELECT EXISTS (SELECT 1 FROM "+table+where+")", list).Scan(&isUsed)
		}
		if isUsed {
			err = fmt.Errorf("%w: %v is in use in %s", ErrBuiltOn, ids[0], r.table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
