package gitfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"lcmd/internal/files"
	"lcmd/internal/gitdir"
)

// afterStep runs after each change to the disk, so that tests can kill us there.
var afterStep = func() {}

// disk writes files durably and in one step. Scratch must be on the same file
// system as the targets; whatever a kill leaves there is garbage.
type disk struct {
	scratch string
	mask    fs.FileMode // permission bits to withhold, beyond the umask
}

// write puts data at path, making its folders if need be.
func (d disk) write(path string, data []byte, mode fs.FileMode) error {
	if err := errors.Join(d.mkdir(d.scratch), d.mkdir(filepath.Dir(path))); err != nil {
		return err
	}
	temp := filepath.Join(d.scratch, "temp")
	if err := remove(temp); err != nil {
		return err
	}
	draft, err := files.NewDraftAt(temp, mode&^d.mask)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if _, err := draft.Write(data); err != nil {
		return err
	}
	afterStep()
	defer afterStep()
	return draft.Commit(path)
}

func (d disk) mkdir(dir string) error {
	if exists(dir) {
		return nil
	}
	if err := d.mkdir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777&^d.mask); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncParent(dir)
}

func appendSynced(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer afterStep()
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}

func rename(from, to string) error {
	defer afterStep()
	return files.Rename(from, to)
}

// remove deletes a file or a folder, if it is there.
func remove(path string) error {
	if !exists(path) {
		return nil
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return syncParent(path)
}

func syncParent(path string) error {
	afterStep()
	return files.SyncParent(path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readOptional returns nil for a file that does not exist.
func readOptional(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if gitdir.IsMissing(err) {
		return nil, nil
	}
	return data, err
}
