package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"lcmd/store/intake"
)

// readerVersion goes up whenever the same file would give more than before, or be judged otherwise.
const readerVersion = 1

// bookmark says how far a transcript has been imported. It only saves time: one
// that does not fit the file and the database is passed over.
type bookmark struct {
	Reader     int    `json:"reader"`
	Transcript string `json:"transcript"`
	Database   string `json:"database"`
	Size       int64  `json:"size"`
	Modified   int64  `json:"modified"`

	// Last is a message that was stored. For a session that another program holds, Holder had reached HolderSeq.
	Last      string `json:"last,omitempty"`
	Holder    int64  `json:"holder,omitempty"`
	HolderSeq int64  `json:"holder_seq,omitempty"`

	// Reading can go on from a position other than the start, if the bytes before it still have this Check.
	position
	Check string `json:"check,omitempty"`
	workplace
	LastAt time.Time `json:"last_at,omitzero"`

	// Payloads has the size of each file that the transcript could restore, by its path.
	Payloads map[string]int64 `json:"payloads,omitempty"`
	// Results says of each tool's result that the transcript names whether it was in the SessionFolder.
	Results       map[string]bool `json:"results,omitempty"`
	SessionFolder string          `json:"session_folder,omitempty"`
}

func (b *bookmark) notePayload(path string, size int64) {
	if b.Payloads == nil {
		b.Payloads = map[string]int64{}
	}
	b.Payloads[path] = size
}

// hidesFiles reports whether reading the transcript again would restore a payload, or find a result that was missing.
func (b bookmark) hidesFiles() bool {
	for path, size := range b.Payloads {
		if info, err := os.Stat(path); err != nil || info.Size() != size {
			return true
		}
	}
	for name, wasFound := range b.Results {
		if wasFound {
			continue
		}
		if file := openResult(b.SessionFolder, name); file != nil {
			_ = file.Close() // nothing was read
			return true
		}
	}
	return false
}

// notes is a folder of small JSON files, one for each transcript.
type notes string

func (r *run) bookmarks() notes { return notes(filepath.Join(r.StateDir, "bookmarks")) }

func (n notes) path(transcript string) string {
	return filepath.Join(string(n), digest(transcript)+".json")
}

func (n notes) save(transcript string, note any) error {
	draft, err := draftOf(string(n), func(w io.Writer) error { return json.NewEncoder(w).Encode(note) })
	if err != nil {
		return err
	}
	defer draft.Discard()
	// A night may save thousands, so none waits for the disk.
	return draft.Place(n.path(transcript))
}

func (n notes) remove(transcript string) { _ = os.Remove(n.path(transcript)) }

func readNote(path string, note any) bool {
	text, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(text, note) == nil
}

// all returns the paths of the notes.
func (n notes) all() (paths []string) {
	files, _ := os.ReadDir(string(n)) // there is no folder before the first note
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".json" {
			paths = append(paths, filepath.Join(string(n), file.Name()))
		}
	}
	return paths
}

// bookmarkOf returns the zero bookmark unless the database has what the saved one claims.
func (r *run) bookmarkOf(ctx context.Context, s *source) bookmark {
	var b bookmark
	if !r.Resume || r.db == nil || !s.info.Mode().IsRegular() {
		return bookmark{}
	}
	if !readNote(r.bookmarks().path(s.Transcript), &b) || b.Reader != readerVersion || b.Database != r.db.Path() || b.hidesFiles() {
		return bookmark{}
	}
	if b.Last != "" {
		if found, err := r.db.Imported(ctx, []string{b.Last}); err != nil || !found[0] {
			return bookmark{}
		}
	}
	if b.Holder != 0 {
		if seq, err := r.db.EachForeign(ctx, b.Holder, 1, func(intake.Foreign) {}); err != nil || seq < b.HolderSeq {
			return bookmark{}
		}
	}
	return b
}

func (b bookmark) isCurrent(info fs.FileInfo) bool {
	return b.Database != "" && b.Size == info.Size() && b.Modified == info.ModTime().UnixNano()
}

// fits reports whether file has only grown since.
func (b bookmark) fits(file *io.SectionReader) bool {
	return b.Offset > 0 && file.Size() > b.Size && b.Check == checkOf(file, b.Offset)
}

// checkOf hashes both ends of what comes before offset.
func checkOf(file io.ReaderAt, offset int64) string {
	head, tail := make([]byte, min(offset, 4096)), make([]byte, min(offset, 4096))
	// Bytes that cannot be read give another hash.
	_, _ = file.ReadAt(head, 0)
	_, _ = file.ReadAt(tail, offset-int64(len(tail)))
	return digest(string(head), string(tail))
}

// dropBookmarks removes those of transcripts that have been deleted.
func (r *run) dropBookmarks(sources []*source) {
	current := map[string]bool{}
	for _, s := range sources {
		current[r.bookmarks().path(s.Transcript)] = true
	}
	for _, path := range r.bookmarks().all() {
		var b bookmark
		if !current[path] && (!readNote(path, &b) || isGone(b.Transcript)) {
			_ = os.Remove(path)
		}
	}
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
