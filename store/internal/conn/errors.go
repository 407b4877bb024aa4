package conn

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

// ErrEmpty is the ErrSchema of a file with no tables.
var ErrEmpty = fmt.Errorf("%w: it is empty", ErrSchema)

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

// Explain puts the file and the cause in front of a driver's error.
func (r *Reader) Explain(err error) error {
	if cause, ok := causes[sqlite.CodeOf(err)]; ok {
		return fmt.Errorf("%s: %w (%w)", r.path, cause, err)
	}
	return err
}
