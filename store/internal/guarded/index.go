package guarded

import (
	"slices"
	"sync"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
)

// SearchRows are the rowids that summaries have in the search indexes, by summary and table.
type SearchRows map[string]map[string][]int64

// rowidHints remembers where each summary was in each index. An index finds a row by its summary only by reading
// all of them, which a night's work on thousands of conversations must not do for each.
type rowidHints struct {
	sync.Mutex
	byTable map[string]map[string][]int64
}

// FindSearchRows may read all of each index, so it must not hold the write lock.
func (db *DB) FindSearchRows(tx conn.Tx, ids []string) (SearchRows, error) {
	stored, err := sqlite.Column[string](tx,
		`SELECT summary_id FROM json_each(?) CROSS JOIN summaries ON summary_id = value`, conn.JSONArray(ids))
	if err != nil {
		return nil, err
	}
	found := SearchRows{}
	for _, id := range stored {
		found[id] = map[string][]int64{}
	}
	for _, table := range tx.SearchTables() {
		rowids, err := db.hints.find(tx, table, stored)
		if err != nil {
			return nil, err
		}
		for _, id := range stored {
			if rowids[id] != nil {
				found[id][table] = rowids[id]
			}
		}
	}
	return found, nil
}

// find returns the rowids of summaries in one index. It reads all of that only if a hint is missing or wrong.
func (h *rowidHints) find(tx conn.Tx, table string, ids []string) (map[string][]int64, error) {
	h.Lock()
	defer h.Unlock()
	var hinted []int64
	for _, id := range ids {
		hinted = append(hinted, h.byTable[table][id]...)
	}
	rowids, err := readRowids(tx, table+` WHERE rowid IN (SELECT value FROM json_each(?))`, conn.JSONArray(hinted))
	if err == nil && slices.ContainsFunc(ids, func(id string) bool { return rowids[id] == nil }) {
		rowids, err = readRowids(tx, table)
		h.byTable[table] = rowids
	}
	return rowids, err
}

func readRowids(tx conn.Tx, from string, args ...any) (map[string][]int64, error) {
	rowids := map[string][]int64{}
	var id string
	var rowid int64
	err := sqlite.Each(tx, `SELECT coalesce(summary_id, ''), rowid FROM `+from, args, []any{&id, &rowid}, func() {
		rowids[id] = append(rowids[id], rowid)
	})
	return rowids, err
}

// Remove takes a summary out of the indexes.
func (found SearchRows) Remove(tx conn.Tx, id string) error {
	for table, rowids := range found[id] {
		for _, rowid := range rowids {
			if _, err := tx.Exec(`DELETE FROM `+table+` WHERE rowid = ? AND summary_id = ?`, rowid, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// Index enters stored summaries. FTS5 writes a segment for each statement, so all go in one.
func Index(tx conn.Tx, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	for _, table := range tx.SearchTables() {
		_, err := tx.Exec(`INSERT INTO `+table+` (summary_id, content)
			SELECT summary_id, content FROM json_each(?) CROSS JOIN summaries ON summary_id = value`, conn.JSONArray(ids))
		if err != nil {
			return err
		}
	}
	return nil
}
