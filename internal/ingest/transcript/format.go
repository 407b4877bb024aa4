// Package transcript reads the files in which agents keep their sessions.
//
// A file's format is recognized first, and one reader then turns its records into messages. Each message
// gets an identity that follows from the message alone. A new format is one file here, and a line in formats.
package transcript

import (
	"database/sql"
	"errors"
	"time"

	"github.com/dustin/go-humanize/english"
)

var formats = []*Format{claudeCode, codex, gemini, openClaw, claudeLCM}

// Format is the way in which one program keeps its sessions. Its exported fields say how they are to be stored.
type Format struct {
	// Name is the program's, for people. Host is its name in reports, and one of store's if it is an agent.
	Name, Host string
	// InProjects sends each turn to the conversation of its project and branch. Otherwise a session has one to itself.
	InProjects bool
	// MayOmitBranch is set if the program records no branch, or only the one on which a session began.
	MayOmitBranch bool
	// KeyPrefix, if set, makes the key of that conversation from the session's id.
	KeyPrefix string
	// ListingsIn, if set, returns what the program says of the sessions in a folder, by their ids.
	ListingsIn func(folder string) map[string]Listing
	// OfGateway is set if lossless-claw stores the same sessions, perhaps under another id, and may go on with them.
	OfGateway bool
	// RetellsCalls is set if the program writes tool calls in words of its own.
	RetellsCalls bool

	// A format has one of these, or both.
	lines    lineFormat
	database databaseFormat
}

// Listing is what a program says of a session, outside its records.
type Listing struct {
	Key string
	// First is the id of the session that this one goes on with, after a rewind. It may be empty.
	First string
	// HasEnded is set if the key no longer leads to the session.
	HasEnded bool
	// Changed is when the session was last written to, and RunningSince when a turn began that is still under way. Either may be zero.
	Changed, RunningSince time.Time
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
	errOtherDatabase = errors.New("it is a SQLite database, but not one of " + namesOf(isDatabaseFormat, "or"))
)

func isLineFormat(f *Format) bool     { return f.lines != nil }
func isDatabaseFormat(f *Format) bool { return f.database != nil }

func namesOf(isWanted func(*Format) bool, conjunction string) string {
	var names []string
	for _, f := range formats {
		if isWanted(f) {
			names = append(names, f.Name)
		}
	}
	return english.WordSeries(names, conjunction)
}
