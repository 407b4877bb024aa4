package transcript

import (
	"bufio"
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lcmd/internal/sqlite"
)

// Session is one session of a file.
type Session struct {
	Each EachMessage
	// Only a database may give the rest. Version is the same as long as the session is.
	Format      *Format
	ID, Version string
}

// EachMessage visits the messages of a session, from the start each time. damaged may be nil.
type EachMessage func(visit func(*Message) error, damaged DamageFunc) error

// DamageFunc is told of a line that could not be read.
type DamageFunc func(line int, err error)

var errEnough = errors.New("no more messages are wanted")

// Opening returns the first message, or up to n if the gateway may know the session by them alone.
func (s Session) Opening(n int) (first []Message, err error) {
	err = s.Each(func(m *Message) error {
		first = append(first, *m)
		if len(first) == n || !m.Format.OfGateway {
			return errEnough
		}
		return nil
	}, nil)
	if errors.Is(err, errEnough) {
		return first, nil
	}
	return first, err
}

// SessionName is a file's name without its extensions, which the hosts make of the session id.
func SessionName(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".jsonl")
	return name
}

// File is an open transcript. It is read up to the size that it had when it was opened.
type File struct {
	Info       fs.FileInfo
	IsDatabase bool

	path    string
	file    *os.File
	content *io.SectionReader
	// isCopy is set if file is the scratch copy of a pipe, or of a file that had to be decoded.
	isCopy bool
	// isDocument is set if content is one JSON document, which is read as a line.
	isDocument bool
	// Sessions sets db, and a session of lines sets lastPass.
	db       *sql.DB
	lastPass pass
}

// Open opens a file or pipe, which may be packed or in UTF-16.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, file: file}
	if err := f.prepare(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) prepare() (err error) {
	f.Info, err = f.file.Stat()
	if err != nil {
		return err
	}
	size := f.Info.Size()
	start := f.start()
	mayBeUTF16 := start[0] >= 0xFE
	if !f.Info.Mode().IsRegular() || isPacked(f.path) || mayBeUTF16 {
		size, err = f.unpack()
		if err != nil {
			return err
		}
		start = f.start()
	}
	f.content = io.NewSectionReader(f.file, 0, size)
	if isDocument(headOf(f.content)) && hasGeminiHeader(f.content) {
		f.isDocument = true
		f.content = io.NewSectionReader(oneLine{f.file}, 0, size)
	}
	f.IsDatabase = string(start) == "SQLite format 3\x00"
	if f.isCopy && !f.IsDatabase {
		_ = os.Remove(f.file.Name()) // so that a kill leaves nothing behind
	}
	return nil
}

func (f *File) start() []byte {
	start := make([]byte, 16)
	_, _ = f.file.ReadAt(start, 0) // a short file is neither UTF-16 nor SQLite
	return start
}

func isPacked(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".gz" || extension == ".xz" || extension == ".zst"
}

// unpack puts a plain copy in the place of the file.
func (f *File) unpack() (size int64, err error) {
	var from io.Reader = bufio.NewReader(f.file)
	switch strings.ToLower(filepath.Ext(f.path)) {
	case ".gz":
		from, err = gzip.NewReader(from)
	case ".xz":
		from, err = xz.NewReader(from)
	case ".zst":
		// With no concurrency it starts nothing that has to be closed.
		from, err = zstd.NewReader(from, zstd.WithDecoderConcurrency(1))
	}
	if err != nil {
		return 0, fmt.Errorf("cannot unpack it: %w", err)
	}
	scratch, err := os.CreateTemp("", "lcmd-import-")
	if err != nil {
		return 0, err
	}
	defer f.file.Close()
	f.file = scratch
	f.isCopy = true
	size, err = io.Copy(scratch, transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return 0, fmt.Errorf("cannot unpack it: %w", err)
	}
	return size, nil
}

// Close releases the file, which was only read.
func (f *File) Close() {
	if f.db != nil {
		_ = f.db.Close()
	}
	_ = f.file.Close()
	if f.isCopy {
		_ = os.Remove(f.file.Name())
	}
}

// Sessions recognizes the format, and refuses a file that would be read only in part.
// A file of lines has one session, which is read from a place on.
func (f *File) Sessions(ctx context.Context, from Place) ([]Session, error) {
	if f.IsDatabase {
		return f.databaseSessions()
	}
	format, err := f.recognize(ctx, from.Position)
	if err != nil {
		return nil, err
	}
	return []Session{{Each: f.lineSession(format, from)}}, nil
}

func (f *File) databaseSessions() (sessions []Session, err error) {
	f.db, err = sqlite.Open(f.file.Name(), sqlite.Read)
	if err != nil {
		return nil, err
	}
	for _, format := range formats {
		if !isDatabaseFormat(format) {
			continue
		}
		sessions, err := format.database.sessions(f.db, f.Info.ModTime())
		if !errors.Is(err, errOtherDatabase) {
			return sessions, err
		}
	}
	return nil, errOtherDatabase
}

// First returns the first message of a plain file of lines. It is zero if there is none, or the file cannot be read.
func First(path string) Message {
	// A pipe can be read only once.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || isPacked(path) {
		return Message{}
	}
	f, err := Open(path)
	if err != nil {
		return Message{}
	}
	defer f.Close()
	if f.IsDatabase {
		return Message{}
	}
	format, err := f.recognize(context.Background(), Position{Offset: f.content.Size()})
	if err != nil {
		return Message{}
	}
	first, _ := Session{Each: f.lineSession(format, Place{})}.Opening(1) // an import reports any fault
	if first == nil {
		return Message{}
	}
	return first[0]
}

// startOf is empty for anything but a plain file that can be read.
func startOf(path string, size int64) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, size))
	return string(start)
}
