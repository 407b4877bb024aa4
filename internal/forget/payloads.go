package forget

import (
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

func openPlain(path string) (*os.File, error) {
	return payloads.Regular(os.OpenFile(path, payloads.ReadAtOnce, 0))
}

func isBinary(content string) bool {
	return !utf8.ValidString(content) && strings.IndexByte(content, 0) >= 0
}

// isIn searches a file that has just been opened, and closes it.
func (o textOrder) isIn(file *os.File, err error) (isFound bool, _ error) {
	if err != nil {
		return false, err
	}
	defer file.Close()
	err = o.EachPiece(file, func(piece string) error {
		// A short text turns up in images and archives by chance.
		mayBeChance := o.IsShort() && isBinary(piece)
		isFound = isFound || !mayBeChance && o.In(piece)
		return nil
	})
	return isFound, err
}

// isInFile is false for a file that cannot be read.
func (o textOrder) isInFile(path string) bool {
	isFound, _ := o.isIn(openPlain(path))
	return isFound
}

// filesWithText returns the payloads of a conversation that hold the text.
func (o textOrder) filesWithText(ctx context.Context, w work, conversation int64) (found []history.File, err error) {
	all, err := w.db.Files(ctx, nil, history.Filter{Conversations: []int64{conversation}})
	if err != nil {
		return nil, err
	}
	for _, f := range all {
		isFound, err := o.isIn(w.folders().Open(f))
		if err != nil && !errors.Is(err, payloads.ErrLost) {
			return nil, err
		}
		if isFound {
			found = append(found, f)
		}
	}
	return found, nil
}

// copyWithout writes a payload without the text, and returns how many lines went with that.
func (o textOrder) copyWithout(to io.Writer, from io.Reader, f history.File) (linesLost int, err error) {
	var replace func(string) string
	err = o.EachPiece(from, func(piece string) error {
		if replace == nil {
			replace = o.replacerFor(f, piece)
		}
		after := replace(piece)
		linesLost += strings.Count(piece, "\n") - strings.Count(after, "\n")
		_, err := io.WriteString(to, after)
		return err
	})
	return linesLost, err
}

func (o textOrder) replacerFor(f history.File, start string) func(string) string {
	switch {
	case isBinary(start):
		return o.Blank
	case f.Type == "application/json":
		return o.ReplaceInJSON
	}
	return o.Replace
}

// redactFile writes a payload anew. The old one goes last, so that it leads a second run here.
func (o textOrder) redactFile(ctx context.Context, w work, f history.File) error {
	old, err := w.folders().Open(f)
	if err != nil {
		return err
	}
	defer old.Close()
	info, err := old.Stat()
	if err != nil {
		return err
	}
	folder := filepath.Dir(old.Name())
	var sum payloads.Sum
	var linesLost int
	draft, err := files.NewDraft(folder, func(to io.Writer) (err error) {
		to = io.MultiWriter(to, &sum)
		linesLost, err = o.copyWithout(to, old, f)
		// An import restores a lost file of the gateway's from a transcript that has a text of the same size.
		if err == nil && !payloads.IsImported(f) && sum.Bytes == info.Size() {
			_, err = io.WriteString(to, "\n")
		}
		return err
	})
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := draft.Chmod(info.Mode().Perm()); err != nil {
		return err
	}
	f.Bytes = int(sum.Bytes)
	if !payloads.IsImported(f) {
		if err := w.db.Refile(ctx, f, linesLost); err != nil {
			return err
		}
		return draft.Commit(old.Name())
	}
	// The name of one of ours has its checksum.
	name := sum.FileName(f.ID, filepath.Ext(old.Name()))
	f.Location = filepath.Join(filepath.Dir(payloads.Recorded(f)), name)
	if err := draft.Commit(filepath.Join(folder, name)); err != nil {
		return err
	}
	if err := w.db.Refile(ctx, f, linesLost); err != nil || name == info.Name() {
		return err
	}
	return os.Remove(old.Name())
}

// unrecordedFiles finds the text in files of the payload folder that the database does not name.
// Leftovers are earlier forms of its own files. Strangers may belong to another database.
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
		path := filepath.Join(folder, place)
		// No other file is opened: it might be the database, and closing that would drop its locks.
		switch {
		case name == entry.Name():
		case isKnown && o.isInFile(path):
			leftovers = append(leftovers, path)
		case strings.HasPrefix(id, "file_") && o.isInFile(path):
			strangers = append(strangers, path)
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
