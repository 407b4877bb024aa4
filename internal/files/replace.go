package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Draft is a file that is written aside and then moved to its path, so that no reader sees a part of it.
// It must be on the same file system as that path.
type Draft struct {
	*os.File
	isPlaced bool
}

// DraftPrefix starts the name of a draft, which a kill may leave behind.
const DraftPrefix = ".partial-"

// NewDraft makes a private file in dir, and has write fill it.
func NewDraft(dir string, write func(io.Writer) error) (*Draft, error) {
	file, err := os.CreateTemp(dir, DraftPrefix)
	if err != nil {
		return nil, err
	}
	draft := &Draft{File: file}
	if err := write(file); err != nil {
		draft.Discard()
		return nil, err
	}
	return draft, nil
}

// NewDraftAt starts an empty draft under a fixed name, by which the next run finds what a kill has left. The umask applies.
func NewDraftAt(path string, mode fs.FileMode) (*Draft, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	return &Draft{File: file}, nil
}

// Commit moves the draft to path, so that it outlasts a power cut.
func (d *Draft) Commit(path string) error {
	if err := d.Sync(); err != nil {
		return err
	}
	if err := d.Place(path); err != nil {
		return err
	}
	return SyncParent(path)
}

// Place moves the draft to path, and does not wait for the disk.
func (d *Draft) Place(path string) error {
	if err := d.Close(); err != nil {
		return err
	}
	err := os.Rename(d.Name(), path)
	d.isPlaced = err == nil
	return err
}

// Discard removes a draft that was not put in place. It is meant to be deferred.
func (d *Draft) Discard() {
	if !d.isPlaced {
		_ = d.Close()
		_ = os.Remove(d.Name())
	}
}

// Rename moves a finished file or folder, so that the move outlasts a power cut.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return SyncParent(to)
}

// SyncParent puts the entry for path in its folder on the disk.
func SyncParent(path string) error {
	dir, err := os.Open(filepath.Dir(path))
	if errors.Is(err, fs.ErrPermission) {
		return nil // a folder that may be written and not listed
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // some file systems cannot sync a folder
	}
	return err
}

// Replace is Write for a path that the user gave. It follows a link, as a dotfile
// manager makes, and never takes the place of a folder, a pipe or a device.
func Replace(path string, content []byte, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a plain file", path)
	}
	err := Write(linkTarget(path), content, mode)
	if err == nil {
		return nil
	}
	// The error around the cause names the draft.
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// Write gives path its whole content in one step, with this very mode. A link there is replaced.
func Write(path string, content []byte, mode fs.FileMode) error {
	draft, err := draftBeside(path, content)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := draft.Chmod(mode); err != nil {
		return err
	}
	return draft.Commit(path)
}

// WriteCache is Write for a private file that can be made again. It makes the folder, and does not wait for the disk.
func WriteCache(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := draftBeside(path, content)
	if err != nil {
		return err
	}
	defer draft.Discard()
	return draft.Place(path)
}

func draftBeside(path string, content []byte) (*Draft, error) {
	return NewDraft(filepath.Dir(path), func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
