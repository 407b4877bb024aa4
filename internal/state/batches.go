package state

import "lcmd/internal/model"

// The format in which the table of batches came.
const batchesFormat = 3

// Batches returns those that a provider still holds, the oldest first.
func (s *State) Batches() (batches []model.Batch, err error) {
	if s.format < batchesFormat {
		return nil, nil
	}
	err = s.getJSON(&batches, `SELECT json_group_array(json(record) ORDER BY rowid) FROM batches`)
	return batches, err
}

// SaveBatch records a batch that was sent.
func (s *State) SaveBatch(b model.Batch) error {
	return s.putJSON(`REPLACE INTO batches (server, id, record) VALUES (?, ?, ?)`, b, b.Server, b.ID)
}

// DropBatch forgets one that was deleted.
func (s *State) DropBatch(b model.Batch) error {
	return s.exec(`DELETE FROM batches WHERE server = ? AND id = ?`, b.Server, b.ID)
}
