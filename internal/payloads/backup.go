package payloads

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"lcmd/internal/files"
	"lcmd/store/history"
	"lcmd/store/repair"
)

// Copy is what a backup wrote. Its JSON form is a public interface.
type Copy struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	// Folder is empty if there were no payloads to copy.
	Folder    string `json:"files_path,omitempty"`
	Files     int    `json:"files"`
	FileBytes int64  `json:"file_bytes"`
	// Lost payloads could not be read, and Damaged ones were copied as they are.
	Lost    []string `json:"lost_files,omitempty"`
	Damaged []string `json:"damaged_files,omitempty"`
	// Unseen counts the payloads that are out of this machine's sight.
	Unseen int `json:"unseen_files,omitempty"`
}

// IsWhole is false if a payload was lost or damaged.
func (c Copy) IsWhole() bool { return c.Lost == nil && c.Damaged == nil }

// Backup copies a database to path, and the payloads that the copy names to a folder beside it.
// The database comes last, so that one which is there is whole.
func Backup(ctx context.Context, db *repair.DB, configured, path string) (c Copy, err error) {
	folder := path + backupSuffix
	for _, taken := range []string{path, folder} {
		if exists(taken) {
			return c, fmt.Errorf("%s: %w, and a backup never replaces one", taken, fs.ErrExist)
		}
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".lcmd-backup-*.partial")
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return c, fmt.Errorf("cannot write %s: %w", path, failure.Err)
	} else if err != nil {
		return c, err
	}
	defer os.RemoveAll(scratch)
	database := filepath.Join(scratch, "database")
	copies := filepath.Join(scratch, "files")
	c.Path = path
	c.Bytes, err = db.Backup(ctx, database)
	if err != nil {
		return c, err
	}
	if err := c.copyPayloads(ctx, database, FoldersOf(configured, db.Path()), copies); err != nil {
		return c, fmt.Errorf("cannot copy the large files to %s: %w", folder, err)
	}
	if c.Files > 0 {
		c.Folder = folder
		if err := files.Rename(copies, folder); err != nil {
			return c, err
		}
	}
	return c, files.Rename(database, path)
}

func (c *Copy) copyPayloads(ctx context.Context, database string, from Folders, to string) error {
	db, err := history.Open(ctx, database, history.Options{})
	if err != nil {
		return err
	}
	named, err := db.Files(ctx, nil, history.Filter{})
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	for _, f := range named {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := c.copyPayload(f, from, filepath.Join(to, from.Place(f))); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copy) copyPayload(f history.File, from Folders, path string) error {
	original, err := from.Open(f)
	if errors.Is(err, ErrLost) && from.IsOutOfSight(f) {
		c.Unseen++
		return nil
	}
	if err != nil {
		c.Lost = append(c.Lost, f.ID)
		return nil // the rest is still worth saving
	}
	defer original.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	copied, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	var sum Sum
	_, err = io.Copy(io.MultiWriter(copied, &sum), original)
	c.Files++
	c.FileBytes += sum.Bytes
	if !sum.Fits(f) {
		c.Damaged = append(c.Damaged, f.ID)
	}
	return errors.Join(err, copied.Sync(), copied.Close())
}
