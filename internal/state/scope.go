package state

import "time"

// Holds reports whether any answer is kept for scope.
func (s *State) Holds(scope string) (bool, error) {
	key, err := s.get(`SELECT key FROM answers WHERE scope = ? LIMIT 1`, scope)
	return key != "", err
}

// ForgetAnswers drops the answers of a scope that may have millions. It goes in
// short steps and rests between them, so that a run beside it gets to write.
func (s *State) ForgetAnswers(scope string) error {
	for {
		if holds, err := s.Holds(scope); err != nil || !holds {
			return err
		}
		start := time.Now()
		if err := s.exec(`DELETE FROM answers WHERE rowid IN (SELECT rowid FROM answers WHERE scope = ? LIMIT 5000)`, scope); err != nil {
			return err
		}
		time.Sleep(time.Since(start) / 4)
	}
}
