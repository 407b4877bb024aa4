package forget

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"lcmd/internal/brief"
	"lcmd/internal/content"
	"lcmd/internal/files"
	"lcmd/internal/masking"
	"lcmd/internal/search"
	"lcmd/internal/state"
	"lcmd/store"
	"lcmd/store/repair"
)

// erasure names what a change is about to alter or delete. Its JSON form is stored.
type erasure struct {
	Conversation int64   `json:"conversation,omitempty"`
	Messages     []int64 `json:"messages,omitempty"`
	// Others are the ids of summaries and files.
	Others []string `json:"others,omitempty"`
	// Whole is set if the conversation goes once it is empty.
	Whole bool `json:"whole,omitempty"`
	// IsText is set if they stay, without a text.
	IsText bool `json:"is_text,omitempty"`
}

// finish clears away the traces of all erasures that are on record, those of a killed run too.
func (f Forgetter) finish(ctx context.Context) error {
	var database string
	err := f.with(ctx, store.Options{}, func(w work) error {
		database = w.db.Path()
		return w.dropDerived(ctx)
	})
	if err != nil {
		return err
	}
	f.Quiet.Log.Info("clearing the search indexes and the free space", "database", database)
	if err := errors.Join(repair.Purge(ctx, database), f.State.Vacuum()); err != nil {
		return err
	}
	return f.State.DropErasures(database)
}

// dropDerived removes what lcmd has made from the erased rows, outside the database.
func (w work) dropDerived(ctx context.Context) error {
	erasures, err := state.Erasures[erasure](w.State, w.db.Path())
	if err != nil {
		return err
	}
	var all erasure
	secrets := &masking.Cache{StateDir: w.StateDir}
	for _, e := range erasures {
		all.Messages = append(all.Messages, e.Messages...)
		all.Others = append(all.Others, e.Others...)
		all.IsText = all.IsText || e.IsText
		if err := secrets.Forget(w.db.Path(), e.Conversation); err != nil {
			return err
		}
		if !e.Whole {
			continue
		}
		if err := errors.Join(w.db.DropIfEmpty(ctx, e.Conversation), w.State.DropMarks(w.db.Path(), e.Conversation)); err != nil {
			return err
		}
	}
	// A kill leaves drafts of payloads. An import that loses one just now fails, and the next does its work.
	drafts := matching(w.folders()[0], "*/"+files.DraftPrefix+"*")
	if err := errors.Join(removeAll(drafts), os.RemoveAll(filepath.Join(w.StateDir, brief.Folder))); err != nil {
		return err
	}
	index := search.IndexOf(w.StateDir, content.Reader{DB: w.db.Reader, FilesDir: w.FilesDir})
	return index.Forget(ctx, search.Erased{Messages: all.Messages, Documents: all.Others, Notes: all.IsText})
}

// matching returns the paths in a folder that match a pattern. The folder's own name is no pattern.
func matching(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well-formed
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

func removeAll(paths []string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func readPlain(path string) (string, error) {
	file, err := openPlain(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	return string(text), err
}

// holding returns those of some small files that can be read and pass a test.
func holding(paths []string, holds func(string) bool) (found []string) {
	for _, path := range paths {
		if text, err := readPlain(path); err == nil && holds(text) {
			found = append(found, path)
		}
	}
	return found
}

// bookmarks are import's notes of how far it has read each transcript, in which folder and on which branch. It can do without them.
func (f Forgetter) bookmarks() []string { return matching(f.StateDir, "bookmarks/*") }
