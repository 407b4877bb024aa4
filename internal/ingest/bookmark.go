package ingest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"lcmd/internal/ingest/transcript"
	"lcmd/store/intake"
)

// readerVersion goes up whenever the same file would give more than before, or be judged otherwise.
const readerVersion = 2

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

	// Reading goes on from here if the file has only grown.
	transcript.Place
	workplace
	// Versions has those of a database's sessions. Its newest messages are in its log, so its size and time tell nothing.
	Versions map[string]bool `json:"versions,omitzero"`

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

func (r *run) bookmarks() noteFolder { return noteFolder(filepath.Join(r.StateDir, "bookmarks")) }

// bookmarkOf returns the zero bookmark unless the database has what the saved one claims.
func (r *run) bookmarkOf(ctx context.Context, s *source) bookmark {
	var b bookmark
	if !r.Resume || r.db == nil || !s.info.Mode().IsRegular() {
		return bookmark{}
	}
	isRead := readNote(r.bookmarks().path(s.Transcript), &b)
	if !isRead || b.Reader != readerVersion || b.Database != r.db.Path() || b.hidesFiles() {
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
	return b.Database != "" && b.Versions == nil && b.Size == info.Size() && b.Modified == info.ModTime().UnixNano()
}

// renewed returns the bookmark of a source that is now read on from b.
func (b bookmark) renewed(s *source) bookmark {
	return bookmark{
		Reader: readerVersion, Transcript: s.Transcript, Size: s.info.Size(), Modified: s.info.ModTime().UnixNano(),
		Last: b.Last, Payloads: b.Payloads, Results: b.Results, SessionFolder: b.SessionFolder,
	}
}

func (r *run) saveBookmarks(sources []*source) {
	if r.DryRun || r.db == nil {
		return
	}
	for _, s := range sources {
		isStored := s.isRead && s.queued == 0 && !s.isLeft
		// For a small file, a bookmark pays off only if it is used again and again.
		isWorthIt := s.info.Mode().IsRegular() && (r.Resume || s.info.Size() > 64<<10)
		if isStored && isWorthIt {
			s.mark.Database = r.db.Path()
			if s.hasForgotten {
				s.mark = s.mark.unnamed()
			}
			_ = r.bookmarks().save(s.Transcript, s.mark) // without it, the next run only takes longer
		}
	}
}

// dropBookmarks removes those of transcripts that have been deleted.
func (r *run) dropBookmarks(sources []*source) {
	current := map[string]bool{}
	for _, s := range sources {
		current[r.bookmarks().path(s.Transcript)] = true
	}
	for _, path := range r.bookmarks().all() {
		if current[path] {
			continue
		}
		var b bookmark
		isRead := readNote(path, &b)
		if !isRead || isGone(b.Transcript) {
			_ = os.Remove(path)
		}
	}
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
