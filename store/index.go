package store

import (
	"database/sql"

	"lcmd/internal/sqlite"
)

// searchRows are the rowids that summaries have in the search indexes, by summary and table.
type searchRows map[string]map[string][]int64

// findSearchRows reads all of each index, which cannot find a row by its summary. So it must not hold the write lock.
func (sc schema) findSearchRows(tx *sql.Tx, ids []string) (searchRows, error) {
	found := searchRows{}
	for _, id := range ids {
		found[id] = map[string][]int64{}
	}
	for _, table := range sc.searchTables() {
		var id string
		var rowid int64
		err := sqlite.Each(tx, `SELECT summary_id, rowid FROM `+table+` WHERE summary_id IN (SELECT value FROM json_each(?))`,
			[]any{jsonArray(ids)}, []any{&id, &rowid}, func() { found[id][table] = append(found[id][table], rowid) })
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// remove takes a summary out of the indexes.
func (found searchRows) remove(tx *sql.Tx, id string) error {
	for table, rowids := range found[id] {
		for _, rowid := range rowids {
			if _, err := tx.Exec(`DELETE FROM `+table+` WHERE rowid = ? AND summary_id = ?`, rowid, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// index enters stored summaries. FTS5 writes a segment for each statement, so all go in one.
func (sc schema) index(tx *sql.Tx, ids ...string) error {
	for _, table := range sc.searchTables() {
		_, err := tx.Exec(`INSERT INTO `+table+` (summary_id, content)
			SELECT summary_id, content FROM json_each(?) CROSS JOIN summaries ON summary_id = value`, jsonArray(ids))
		if err != nil {
			return err
		}
	}
	return nil
}

func indexIn(tx *sql.Tx, table, id, content string) error {
	_, err := tx.Exec("INSERT INTO "+table+" (summary_id, content) VALUES (?, ?)", id, content)
	return err
}
