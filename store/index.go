package store

import (
	"database/sql"
	"slices"
	"sync"

	"lcmd/internal/sqlite"
)

// searchRows are the rowids that summaries have in the search indexes, by summary and table.
type searchRows map[string]map[string][]int64

// rowidHints remembers where each summary was in each index. An index finds a row by its summary only by reading
// all of them, which a night's work on thousands of conversations must not do for each.
type rowidHints struct {
	sync.Mutex
	byTable map[string]map[string][]int64
}

// findSearchRows may read all of each index, so it must not hold the write lock.
func (sc schema) findSearchRows(tx *sql.Tx, ids []string) (searchRows, error) {
	found := searchRows{}
	for _, id := range ids {
		found[id] = map[string][]int64{}
	}
	stored, err := sqlite.Column[string](tx, `SELECT summary_id FROM json_each(?) CROSS JOIN summaries ON summary_id = value`, jsonArray(ids))
	sc.hints.Lock()
	defer sc.hints.Unlock()
	for _, table := range sc.searchTables() {
		var hinted []int64
		for _, id := range stored {
			hinted = append(hinted, sc.hints.byTable[table][id]...)
		}
		var rowids map[string][]int64
		if err == nil {
			rowids, err = readRowids(tx, table+` WHERE rowid IN (SELECT value FROM json_each(?))`, jsonArray(hinted))
		}
		if err == nil && slices.ContainsFunc(stored, func(id string) bool { return rowids[id] == nil }) {
			rowids, err = readRowids(tx, table)
			sc.hints.byTable[table] = rowids
		}
		for _, id := range stored {
			if rowids[id] != nil {
				found[id][table] = rowids[id]
			}
		}
	}
	return found, err
}

func readRowids(tx *sql.Tx, from string, args ...any) (map[string][]int64, error) {
	rowids := map[string][]int64{}
	var id string
	var rowid int64
	return rowids, sqlite.Each(tx, `SELECT coalesce(summary_id, ''), rowid FROM `+from, args, []any{&id, &rowid}, func() { rowids[id] = append(rowids[id], rowid) })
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
	if len(ids) == 0 {
		return nil
	}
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
