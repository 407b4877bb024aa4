package ingest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/ingest/transcript"
	"lcmd/store/intake"
)

// readerVersion goes up whenever the same file would give more than before, or be judged otherwise.
const readerVersion = 4

// bookmark says how far a transcript has been imported. It only saves time: one
// that does not fit the file and the database is passed over.
type bookmark struct {
	Reader     int    `json:"reader,omitempty"`
	Transcript string `json:"transcript,omitempty"`
	Database   string `json:"database,omitempty"`
	Size       int64  `json:"size,omitempty"`
	Modified   int64  `json:"modified,omitempty"`

	// Last is a message that was stored. For a session that another program holds, Holder had reached HolderSeq.
	Last      string `json:"last,omitempty"`
	Holder    int64  `json:"holder,omitempty"`
	HolderSeq int64  `json:"holder_seq,omitempty"`

	// Reading goes on from here if the file has only grown.
	transcript.Place
	workplace

	// A database's newest messages are in its log, so its size and time tell nothing.
	// Sessions has a bookmark for each by its version, which says how many Messages it has.
	Sessions  map[string]bookmark `json:"sessions,omitempty"`
	Messages  int                 `json:"messages,omitempty"`
	IsDamaged bool                `json:"damaged,omitempty"`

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

// bookmarkOf returns the zero bookmark unless the saved one can be relied on. `lcmd import` reads every file whole.
func (r *run) bookmarkOf(ctx context.Context, s *source) bookmark {
	var b bookmark
	mayRely := r.Resume || s.info.Name() == openclaw.HistoryName
	if !mayRely || r.db == nil || !s.info.Mode().IsRegular() {
		return bookmark{}
	}
	isRead := readNote(r.bookmarks().path(s.Transcript), &b)
	if !isRead || b.Reader != readerVersion || b.Database != r.db.Path() || !r.holds(ctx, b) {
		return bookmark{}
	}
	return b
}

// holds reports whether the database has what a bookmark claims.
func (r *run) holds(ctx context.Context, b bookmark) bool {
	if b.Last != "" {
		if found, err := r.db.Imported(ctx, []string{b.Last}); err != nil || !found[0] {
			return false
		}
	}
	if b.Holder != 0 {
		if seq, err := r.db.EachForeign(ctx, b.Holder, 1, func(intake.Foreign) {}); err != nil || seq < b.HolderSeq {
			return false
		}
	}
	return !b.hidesFiles()
}

func (b bookmark) isCurrent(info fs.FileInfo) bool {
	return b.Modified != 0 && b.Size == info.Size() && b.Modified == info.ModTime().UnixNano()
}

// renewed returns the bookmark of a source that is now read on from b.
func (b bookmark) renewed(s *source) bookmark {
	return bookmark{
		Transcript: s.Transcript, Size: s.info.Size(), Modified: s.info.ModTime().UnixNano(),
		Last: b.Last, Payloads: b.Payloads, Results: b.Results, SessionFolder: b.SessionFolder,
	}
}

func (r *run) saveBookmarks(sources []*source) {
	if r.DryRun || r.db == nil {
		return
	}
	for _, s := range sources {
		// For a small file, a bookmark pays off only if it is used again and again.
		isWorthIt := s.info.Mode().IsRegular() && (r.Resume || s.info.Size() > 64<<10)
		if s.isStored() && isWorthIt {
			b := s.finalMark()
			b.Reader, b.Database = readerVersion, r.db.Path()
			_ = r.bookmarks().save(s.Transcript, b) // without it, the next run only takes longer
		}
	}
}

func (s *source) isStored() bool { return s.isRead && s.queued == 0 && !s.isLeft }

// finalMark returns the bookmark of a source that is stored.
func (s *source) finalMark() bookmark {
	b, hasForgotten := s.mark, s.hasForgotten
	if s.sessions != nil {
		b = bookmark{Transcript: s.Transcript, Sessions: map[string]bookmark{}}
	}
	for version, session := range s.sessions {
		hasForgotten = hasForgotten || session.hasForgotten
		if session.isStored() {
			b.Sessions[version] = session.finalMark()
		}
	}
	if hasForgotten {
		// The name of a folder or a branch may be what was forgotten, so this only tells what is unchanged.
		return bookmark{Size: b.Size, Modified: b.Modified, Last: b.Last, Sessions: b.Sessions}
	}
	return b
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
