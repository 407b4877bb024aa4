package ingest

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// source is a file to import.
type source struct {
	// Session has a Dir if a hook asked for the file.
	Session
	info fs.FileInfo
	// isNamed is unset for a file that was met in a folder, which may hold other things too.
	isNamed bool
	mark    bookmark
	started time.Time

	problems int
	// isRead is set once all of it is in the queue, and isLeft if some of it is for a later run.
	isRead, isLeft bool
	queued         int
}

// name is the file's name without its extensions, which both hosts make of the session id.
func (s *source) name() string {
	name, _, _ := strings.Cut(filepath.Base(s.Transcript), ".jsonl")
	return name
}

func (s *source) isPacked() bool {
	return slices.Contains([]string{".gz", ".xz"}, strings.ToLower(filepath.Ext(s.Transcript)))
}

// finder lists the files under some paths, each once.
type finder struct {
	*run
	seen    map[string]bool
	sources []*source
}

func (r *run) finder() *finder { return &finder{run: r, seen: map[string]bool{}} }

// addNamed takes a path that the user gave, which may be a pattern.
func (f *finder) addNamed(path string) {
	if matches, _ := filepath.Glob(path); matches != nil && isGone(path) {
		for _, match := range matches {
			f.add(Session{Transcript: match}, false)
		}
		return
	}
	f.add(Session{Transcript: path}, true)
}

func (f *finder) add(s Session, isNamed bool) {
	if absolute, err := filepath.Abs(s.Transcript); err == nil {
		s.Transcript = absolute
	}
	info, err := os.Stat(s.Transcript)
	if err != nil {
		if isNamed || !errors.Is(err, fs.ErrNotExist) {
			f.fault(s.Transcript, err)
		}
		return
	}
	key := s.Transcript
	if info.IsDir() {
		key, _ = filepath.EvalSymlinks(key) // it has just been read
	}
	if f.seen[key] {
		return
	}
	switch f.seen[key] = true; {
	case info.IsDir():
		entries, err := os.ReadDir(s.Transcript)
		if err != nil {
			f.fault(s.Transcript, err)
		}
		for _, entry := range entries {
			if mayBeWanted(entry) {
				f.add(Session{filepath.Join(s.Transcript, entry.Name()), s.Dir}, false)
			}
		}
	case f.isOwnDatabase(info):
		if isNamed {
			f.fault(s.Transcript, errors.New("it belongs to the database that lcmd imports into"))
		}
	case isNamed || info.Mode().IsRegular() && mayHoldMessages(info.Name()):
		f.sources = append(f.sources, &source{Session: s, info: info, isNamed: isNamed, started: info.ModTime()})
	case !f.Resume && info.Mode().IsRegular() && isJSONName(info.Name()):
		f.checkDocument(s.Transcript)
	}
}

func mayBeWanted(entry fs.DirEntry) bool {
	// What a tool printed is no transcript, whatever it looks like.
	if entry.Name() == resultsFolder {
		return false
	}
	return entry.IsDir() || entry.Type() == fs.ModeSymlink || mayHoldMessages(entry.Name()) || isJSONName(entry.Name())
}

func isJSONName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }

// checkDocument names a conversation that another agent keeps as one JSON document, lest its folder pass for empty.
func (f *finder) checkDocument(path string) {
	file, err := os.Open(path)
	if err != nil {
		return // nobody asked for this file
	}
	defer file.Close()
	if startsWithTalk(headOf(file)) {
		f.fault(path, unreadable{what: "it is a conversation in a .json file, and a transcript is a .jsonl file"})
	}
}

// mayHoldMessages also takes the files that OpenClaw renames on a reset, such as ID.jsonl.reset.TIME.
func mayHoldMessages(name string) bool {
	name = strings.ToLower(name)
	return !strings.HasPrefix(name, "._") && !strings.HasSuffix(name, ".lock") &&
		(strings.HasSuffix(name, ".jsonl") || strings.Contains(name, ".jsonl.") || strings.HasSuffix(name, ".db"))
}

// isOwnDatabase guards the files that must not be opened: closing one would drop SQLite's locks.
func (r *run) isOwnDatabase(info fs.FileInfo) bool {
	path := r.Database
	if r.db != nil {
		path = r.db.Path()
	}
	return slices.ContainsFunc([]string{"", "-wal", "-shm"}, func(suffix string) bool {
		own, err := os.Stat(path + suffix)
		return err == nil && os.SameFile(own, info)
	})
}

// opened is a source that can be read at any offset.
type opened struct {
	*io.SectionReader
	file       *os.File
	isDatabase bool
	// isCopy is set for the scratch copy of a pipe, or of a file that had to be decoded.
	isCopy bool
}

func (s *source) open() (*opened, error) {
	file, err := os.Open(s.Transcript)
	if err != nil {
		return nil, err
	}
	o := &opened{file: file}
	var start [16]byte
	_, _ = file.ReadAt(start[:], 0) // a short file is neither UTF-16 nor SQLite
	if !s.info.Mode().IsRegular() || s.isPacked() || start[0] >= 0xFE {
		defer file.Close()
		if o, err = unpack(file); err != nil {
			return nil, err
		}
		_, _ = o.file.ReadAt(start[:], 0)
	}
	info, err := o.file.Stat()
	if err != nil {
		o.close()
		return nil, err
	}
	if !o.isCopy {
		s.info = info
	}
	o.SectionReader, o.isDatabase = io.NewSectionReader(o.file, 0, info.Size()), string(start[:]) == "SQLite format 3\x00"
	if o.isCopy && !o.isDatabase {
		_ = os.Remove(o.file.Name()) // so that a kill leaves nothing behind
	}
	return o, nil
}

func unpack(file *os.File) (o *opened, err error) {
	var from io.Reader = bufio.NewReader(file)
	switch strings.ToLower(filepath.Ext(file.Name())) {
	case ".gz":
		from, err = gzip.NewReader(from)
	case ".xz":
		from, err = xz.NewReader(from)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot unpack it: %w", err)
	}
	o = &opened{isCopy: true}
	if o.file, err = os.CreateTemp("", "lcmd-import-"); err != nil {
		return nil, err
	}
	if _, err := io.Copy(o.file, transform.NewReader(from, unicode.BOMOverride(transform.Nop))); err != nil {
		o.close()
		return nil, fmt.Errorf("cannot unpack it: %w", err)
	}
	return o, nil
}

func (o *opened) close() {
	_ = o.file.Close()
	if o.isCopy {
		_ = os.Remove(o.file.Name())
	}
}
