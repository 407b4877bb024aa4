package forget

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/files"
	"lcmd/internal/payloads"
	"lcmd/store/history"
)

func (w work) folders() payloads.Folders { return payloads.OwnFolders(w.FilesDir, w.db.Path()) }

func idsOf(all []history.File) (ids []string) {
	for _, f := range all {
		ids = append(ids, f.ID)
	}
	return ids
}

// readAll returns what a file that has just been opened holds, and closes it.
func readAll(file *os.File, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text strings.Builder
	if info, err := file.Stat(); err == nil {
		text.Grow(int(info.Size()))
	}
	_, err = io.Copy(&text, file)
	return text.String(), err
}

func readPlain(path string) (string, error) {
	return readAll(payloads.Regular(os.OpenFile(path, payloads.ReadAtOnce, 0)))
}

func isBinary(content string) bool {
	return !utf8.ValidString(content) && strings.IndexByte(content, 0) >= 0
}

// isIn tests a file's content. A short text turns up in images and archives by chance.
func (o textOrder) isIn(content string) bool {
	if o.IsShort() && isBinary(content) {
		return false
	}
	return o.In(content)
}

// filesWithText returns the payloads of a conversation that hold the text.
func (o textOrder) filesWithText(ctx context.Context, w work, conversation int64) (found []history.File, err error) {
	all, err := w.db.Files(ctx, nil, history.Filter{Conversations: []int64{conversation}})
	if err != nil {
		return nil, err
	}
	for _, f := range all {
		content, err := readAll(w.folders().Open(f))
		if err != nil && !errors.Is(err, payloads.ErrLost) {
			return nil, err
		}
		if o.isIn(content) {
			found = append(found, f)
		}
	}
	return found, nil
}

func (o textOrder) without(f history.File, content string) string {
	switch {
	case isBinary(content):
		return o.Blank(content)
	case f.Type == "application/json":
		return o.ReplaceInJSON(content)
	}
	return o.Replace(content)
}

// redactFile writes a payload anew. The old one goes last, so that it leads a second run here.
func (o textOrder) redactFile(ctx context.Context, w work, f history.File) error {
	file, err := w.folders().Open(f)
	before, err := readAll(file, err)
	if err != nil {
		return err
	}
	path := file.Name()
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	after := []byte(o.without(f, before))
	f.Bytes = len(after)
	linesLost := strings.Count(before, "\n") - bytes.Count(after, []byte("\n"))
	if !payloads.IsImported(f) {
		if err := w.db.Refile(ctx, f, linesLost); err != nil {
			return err
		}
		return files.Write(path, after, info.Mode().Perm())
	}
	// The name of one of ours has its checksum.
	var sum payloads.Sum
	_, _ = sum.Write(after) // it never fails
	name := sum.FileName(f.ID, filepath.Ext(path))
	f.Location = filepath.Join(filepath.Dir(payloads.Recorded(f)), name)
	if err := files.Write(filepath.Join(filepath.Dir(path), name), after, info.Mode().Perm()); err != nil {
		return err
	}
	if err := w.db.Refile(ctx, f, linesLost); err != nil || name == filepath.Base(path) {
		return err
	}
	return os.Remove(path)
}

// unrecordedFiles finds the text in files of the payload folder that the database does not name.
// Leftovers are drafts and earlier forms of its own files. Strangers may belong to another database.
func (o textOrder) unrecordedFiles(ctx context.Context, w work) (leftovers, strangers []string, err error) {
	all, err := w.db.Files(ctx, nil, history.Filter{})
	if err != nil {
		return nil, nil, err
	}
	names := map[string]string{}
	for _, f := range all {
		names[f.ID] = filepath.Base(payloads.Recorded(f))
	}
	folder := w.folders()[0]
	err = fs.WalkDir(os.DirFS(folder), ".", func(place string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // there may be no folder yet
		}
		id, _, _ := strings.Cut(entry.Name(), ".")
		name, isKnown := names[id]
		path := []string{filepath.Join(folder, place)}
		switch {
		case name == entry.Name():
		case isKnown || strings.HasPrefix(entry.Name(), files.DraftPrefix):
			leftovers = append(leftovers, holding(path, o.isIn)...)
		default:
			strangers = append(strangers, holding(path, o.isIn)...)
		}
		return context.Cause(ctx)
	})
	return leftovers, strangers, err
}

// removeFiles deletes payloads, but none that a record which stays names too.
func (w work) removeFiles(ctx context.Context, doomed []history.File) error {
	if len(doomed) == 0 {
		return nil
	}
	shared, err := w.db.SharedFiles(ctx, idsOf(doomed))
	if err != nil {
		return err
	}
	for _, f := range doomed {
		if slices.Contains(shared, f.Location) {
			continue
		}
		file, err := w.folders().Open(f)
		if err == nil {
			err = errors.Join(file.Close(), os.Remove(file.Name()))
		}
		if err != nil && !errors.Is(err, payloads.ErrLost) {
			return err
		}
	}
	return nil
}
