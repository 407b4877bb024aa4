package state

import (
	"database/sql"
	"encoding/json"
	"errors"
	"strings"

	"lcmd/internal/model"
)

// The format in which the tables of batches and their requests came.
const batchesFormat = 3

// HasBatches reports whether any batch, or a reply of one, is on record. A state that cannot be read has none.
func (s *State) HasBatches() bool {
	name, _ := s.get(`SELECT name FROM batches UNION ALL SELECT batch FROM batched LIMIT 1`)
	return name != ""
}

// AwaitsBatch reports whether a scope has a request in a batch that is not collected. A state that cannot be read has none.
func (s *State) AwaitsBatch(scope string) bool {
	key, _ := s.get(`SELECT key FROM batched WHERE text IS NULL AND `+inScope+` LIMIT 1`, scope)
	return key != ""
}

// Batches returns those that a provider may still hold, the oldest first.
func (s *State) Batches() (batches []model.Batch, err error) {
	if s.format < batchesFormat {
		return nil, nil
	}
	err = s.getJSON(&batches, `SELECT json_group_array(json(record) ORDER BY rowid) FROM batches`)
	return batches, err
}

// SaveBatch records a batch, and that it has these requests, by key. Their text is not kept.
func (s *State) SaveBatch(b model.Batch, requests map[string]model.Request) error {
	return s.inTx(func(tx *sql.Tx) error {
		for key, request := range requests {
			_, err := tx.Exec(`REPLACE INTO batched (key, scope, sources, batch) VALUES (?, ?, ?, ?)`,
				key, request.Scope, strings.Join(request.Sources, " "), b.Name)
			if err != nil {
				return err
			}
		}
		return saveBatch(tx, b)
	})
}

func saveBatch(tx *sql.Tx, b model.Batch) error {
	record, err := json.Marshal(b)
	if err == nil {
		_, err = tx.Exec(`REPLACE INTO batches (name, record) VALUES (?, ?)`, b.Name, string(record))
	}
	return err
}

const dropUnanswered = `DELETE FROM batched WHERE batch = ? AND text IS NULL`

// SaveReplies keeps the replies of a batch that has ended, but for those whose sources have been forgotten since.
func (s *State) SaveReplies(b model.Batch, replies map[string]model.Reply) error {
	return s.inTx(func(tx *sql.Tx) error {
		for key, r := range replies {
			_, err := tx.Exec(`UPDATE batched SET text = ?, cut_off = ?, failure = ? WHERE key = ?`, r.Text, r.CutOff, r.Failure, key)
			if err != nil {
				return err
			}
		}
		if _, err := tx.Exec(dropUnanswered, b.Name); err != nil {
			return err
		}
		return saveBatch(tx, b)
	})
}

// DropBatch forgets a batch that the provider does not hold. Its replies stay.
func (s *State) DropBatch(b model.Batch) error {
	if err := s.exec(dropUnanswered, b.Name); err != nil {
		return err
	}
	return s.exec(`DELETE FROM batches WHERE name = ?`, b.Name)
}

// Reply returns a request's reply, if it has one, and the name of its batch, if it is in one.
func (s *State) Reply(key string) (_ *model.Reply, batch string, err error) {
	var reply model.Reply
	var text sql.NullString
	row := s.db.QueryRow(`SELECT batch, text, cut_off, failure FROM batched WHERE key = ?`, key)
	err = row.Scan(&batch, &text, &reply.CutOff, &reply.Failure)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, "", nil
	}
	if err != nil || !text.Valid {
		return nil, batch, s.explain(err)
	}
	reply.Text = text.String
	return &reply, batch, nil
}

// DropReplies spares those of a scope that still waits for a batch, as a later run must see them again to reach what it waits for.
func (s *State) DropReplies(keys []string) error {
	return s.putJSON(`DELETE FROM batched WHERE key IN (SELECT value FROM json_each(?))
		AND scope NOT IN (SELECT scope FROM batched WHERE text IS NULL)`, keys)
}
