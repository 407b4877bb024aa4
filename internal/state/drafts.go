package state

import (
	"database/sql"
	"strings"
)

// The tables that keep work in progress from one run to the next.
var workTables = []string{"answers", "strikes", "chunks", "batched"}

// dropOldWork bounds the file: a conversation that was deleted or archived never asks for its answers.
func (s *State) dropOldWork() error {
	for _, table := range append(workTables, "originals") {
		if _, err := s.db.Exec(`DELETE FROM ` + table + ` WHERE saved_at < unixepoch('now', '-90 days')`); err != nil {
			return err
		}
	}
	// A batch ends within a day, and its provider keeps it for 30 more.
	_, err := s.db.Exec(`DELETE FROM batches WHERE saved_at < unixepoch('now', '-31 days')`)
	return err
}

// Answer returns the answer saved under key, or "".
func (s *State) Answer(key string) (string, error) {
	return s.get(`SELECT text FROM answers WHERE key = ?`, key)
}

// SaveAnswer keeps a finished answer until its scope is forgotten.
// Its sources name all that it may quote; see DropAnswers.
func (s *State) SaveAnswer(scope, key, text string, sources ...string) error {
	return s.exec(`REPLACE INTO answers (key, scope, text, sources) VALUES (?, ?, ?, ?)`, key, scope, text, strings.Join(sources, " "))
}

// Strike records a failure under key, and returns in how many runs there has been one.
func (s *State) Strike(scope, key string) (runs int, err error) {
	if err := s.exec(`REPLACE INTO strikes (key, run, scope) VALUES (?, ?, ?)`, key, s.run, scope); err != nil {
		return 0, err
	}
	err = s.db.QueryRow(`SELECT count(*) FROM strikes WHERE key = ?`, key).Scan(&runs)
	return runs, s.explain(err)
}

// Chunks returns what SaveChunks last saved for scope.
func (s *State) Chunks(scope string) (chunks [][2]int64, err error) {
	err = s.getJSON(&chunks, `SELECT bounds FROM chunks WHERE scope = ?`, scope)
	return chunks, err
}

// SaveChunks keeps the first and last message id of each planned chunk.
func (s *State) SaveChunks(scope string, chunks [][2]int64) error {
	return s.putJSON(`REPLACE INTO chunks (scope, bounds) VALUES (?, ?)`, chunks, scope)
}

// Forget drops all the work kept for scope.
func (s *State) Forget(scope string) error {
	return s.inTx(func(tx *sql.Tx) error {
		for _, table := range workTables {
			if _, err := tx.Exec(`DELETE FROM `+table+` WHERE scope = ?`, scope); err != nil {
				return err
			}
		}
		return nil
	})
}
