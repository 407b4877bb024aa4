// Package transcript reads the files in which agents keep their sessions.
//
// A file's format is recognized first, and one reader then turns its records into messages. Each message
// gets an identity that follows from the message alone. A new format is one file here, and a line in formats.
package transcript

import (
	"database/sql"
	"errors"
	"strings"
	"time"
)

var formats = []*Format{claudeCode, openClaw, claudeLCM}

// Format is the way in which one program keeps its sessions. Its exported fields say how they are to be stored.
type Format struct {
	// InProjects sends each turn to the conversation of its project and branch. Otherwise a session has one to itself.
	InProjects bool
	// KeyPrefix, if set, makes the key of that conversation from the session's id.
	KeyPrefix string
	// KeysIn, if set, returns the keys that the program has given to the sessions in a folder, by their ids.
	KeysIn func(folder string) map[string]string
	// OfGateway is set if lossless-claw stores the same sessions, perhaps under another id, and may go on with them.
	OfGateway bool
	// RetellsCalls is set if the program writes tool calls in words of its own.
	RetellsCalls bool

	name string
	// A format has one of these.
	lines    lineFormat
	database databaseFormat
}

// lineFormat is a format with one JSON record on each line.
type lineFormat interface {
	// classify says what a record is to the format. hasHeader is set once a header has been seen.
	classify(record object, hasHeader bool) recordClass
	// newReader returns a reader for one pass over the file at path.
	newReader(path string) reader
}

// reader turns the records of one file into messages, in order.
type reader interface {
	// read takes a record both parsed and as text. It returns errUnknownRecord for a type that it does not know.
	read(record object, text string) ([]Message, error)
	// canResume reports whether a new reader could go on after the records so far, and give the same messages.
	canResume() bool
}

// databaseFormat is a format that is kept in SQLite.
type databaseFormat interface {
	// sessions returns errOtherDatabase if db is not of the format. A message with no time is dated modified.
	sessions(db *sql.DB, modified time.Time) ([]Session, error)
}

type recordClass int

const (
	otherRecord recordClass = iota
	// A header opens a session. It does not prove the format, as other programs write such records too.
	headerRecord
	messageRecord
	// A bare message has nothing around it to say which program wrote it. It counts unless the file is of another format.
	bareMessage
)

var (
	errUnknownRecord = errors.New("the record is of an unknown type")
	errOtherDatabase = errors.New("it is a SQLite database, but not one of " + namesOf(isDatabaseFormat, " or "))
)

func isLineFormat(f *Format) bool     { return f.lines != nil }
func isDatabaseFormat(f *Format) bool { return f.database != nil }

func namesOf(isWanted func(*Format) bool, separator string) string {
	var names []string
	for _, f := range formats {
		if isWanted(f) {
			names = append(names, f.name)
		}
	}
	return strings.Join(names, separator)
}
