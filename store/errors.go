package store

import (
	"errors"
	"fmt"

	"lcmd/internal/sqlite"
)

// Causes that make the whole database unusable. Errors from this package wrap them.
var (
	ErrNotFound  = errors.New("no such database")
	ErrNotSQLite = errors.New("not a SQLite database")
	ErrSchema    = errors.New("not a lossless-claw database")
	ErrCorrupt   = errors.New("the database is corrupt; restore it from a backup, or try sqlite3's .recover on a copy")
	ErrReadOnly  = errors.New("the database is read-only; run lcmd as the user who owns the file and its folder")
	ErrLocked    = errors.New("the database is locked by another program; run again when that has finished")
	ErrDisk      = errors.New("the disk is full or failing; free some space and run again")
)

// Causes that concern one conversation.
var (
	// ErrChanged means that another program wrote to a conversation after its snapshot was taken.
	ErrChanged = errors.New("the conversation changed while it was being summarized")
	// ErrDamaged means that a context names a missing row, or the same row twice, or has an ordinal out of range.
	ErrDamaged = errors.New("its context is damaged")
)

var causes = map[sqlite.Code]error{
	sqlite.NotADB:   ErrNotSQLite,
	sqlite.Corrupt:  ErrCorrupt,
	sqlite.ReadOnly: ErrReadOnly,
	sqlite.CantOpen: ErrReadOnly,
	sqlite.Busy:     ErrLocked,
	sqlite.Full:     ErrDisk,
	sqlite.IOErr:    ErrDisk,
}

// Unusable reports whether err concerns the whole database, so that trying
// another conversation is pointless.
func Unusable(err error) bool {
	for _, cause := range causes {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

// explain puts the file and the cause in front of a driver's error.
func (s *Store) explain(err error) error {
	if cause, ok := causes[sqlite.CodeOf(err)]; ok {
		return fmt.Errorf("%s: %w (%w)", s.path, cause, err)
	}
	return err
}
