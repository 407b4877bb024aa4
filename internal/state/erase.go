package state

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lcmd/internal/sqlite"
)

// NoteErasure records, before a change that forgets something, what must be cleared away after it. A kill then loses nothing.
func (s *State) NoteErasure(database string, erasure any) error {
	return s.putJSON(`INSERT INTO erasures (database, record) VALUES (?, ?)`, erasure, database)
}

// Erasures returns what NoteErasure has recorded for a database since DropErasures.
func Erasures[T any](s *State, database string) ([]T, error) {
	if s.format < forgettingFormat {
		return nil, nil
	}
	records, err := sqlite.Column[[]byte](s.db, `SELECT record FROM erasures WHERE database = ? ORDER BY rowid`, database)
	erasures := make([]T, len(records))
	for i := 0; err == nil && i < len(records); i++ {
		err = json.Unmarshal(records[i], &erasures[i])
	}
	return erasures, s.explain(err)
}

// HasErasures reports whether any database has some. A state that cannot be read has none.
func (s *State) HasErasures() bool {
	database, _ := s.get(`SELECT database FROM erasures LIMIT 1`)
	return database != ""
}

// DropErasures records that all is cleared away.
func (s *State) DropErasures(database string) error {
	return s.exec(`DELETE FROM erasures WHERE database = ?`, database)
}

// inScope selects the rows of scope ?1. A scope may have words before it, which name a kind of work.
const inScope = `(scope = ?1 OR substr(scope, -length(?1) - 1) = ' ' || ?1)`

// DropWork drops all that was kept of the work on a conversation: undo records, and the answers of its scope.
func (s *State) DropWork(database string, conversation int64, scope string) error {
	return s.inTx(func(tx *sql.Tx) error {
		for _, table := range workTables {
			if _, err := tx.Exec(`DELETE FROM `+table+` WHERE `+inScope, scope); err != nil {
				return err
			}
		}
		return dropUndo(tx, database, conversation, scope)
	})
}

// DropAnswers is DropWork for a conversation that loses only a part. It spares the answers,
// saved or still to come, whose sources all stay, and what it takes to ask for them again.
func (s *State) DropAnswers(database string, conversation int64, scope string, stays func(source string) bool) error {
	goes := func(source string) bool { return !stays(source) }
	return s.inTx(func(tx *sql.Tx) error {
		for _, table := range []string{"answers", "batched"} {
			var key string
			var sources sql.NullString // an older format has not recorded them
			var keys []string
			err := sqlite.Each(tx, `SELECT key, sources FROM `+table+` WHERE `+inScope, []any{scope}, []any{&key, &sources}, func() {
				if !sources.Valid || slices.ContainsFunc(strings.Fields(sources.String), goes) {
					keys = append(keys, key)
				}
			})
			for i := 0; err == nil && i < len(keys); i++ {
				_, err = tx.Exec(`DELETE FROM `+table+` WHERE key = ?`, keys[i])
			}
			if err != nil {
				return err
			}
		}
		return dropUndo(tx, database, conversation, scope)
	})
}

func dropUndo(tx *sql.Tx, database string, conversation int64, scope string) error {
	if _, err := tx.Exec(`DELETE FROM originals WHERE `+inScope, scope); err != nil {
		return err
	}
	_, err := tx.Exec(`DELETE FROM edits WHERE database = ? AND conversation = ?`, database, conversation)
	return err
}

// DropMarks removes all marks from a conversation that is gone.
func (s *State) DropMarks(database string, conversation int64) error {
	return s.exec(`DELETE FROM marks WHERE database = ? AND conversation = ?`, database, conversation)
}

// SubjectsWhere lists the conversations, in any database, that have an undo record which passes a test.
func SubjectsWhere[T any](s *State, passes func(T) bool) (found []Subject, err error) {
	if s.format < journalFormat {
		return nil, nil
	}
	var subject Subject
	var record []byte
	var damage error
	dest := []any{&subject.Database, &subject.Conversation, &record}
	err = sqlite.Each(s.db, `SELECT database, conversation, record FROM edits`, nil, dest, func() {
		var edit T
		damage = errors.Join(damage, unpack(record, &edit))
		if passes(edit) {
			found = append(found, subject)
		}
	})
	return found, s.explain(errors.Join(err, damage))
}

// Vacuum writes the file anew and empties its log, so that nothing deleted stays in either.
func (s *State) Vacuum() error {
	if err := s.exec(`VACUUM`); err != nil {
		return err
	}
	var isBusy bool
	if err := s.db.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&isBusy, new(int), new(int)); err != nil {
		return s.explain(err)
	}
	if isBusy {
		return fmt.Errorf("%s: another lcmd is reading it; run again when that has finished", s.path)
	}
	return nil
}
