package memoryfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"lcmd/internal/files"
)

// ErrChanged means that a file is no longer what was read.
var ErrChanged = errors.New("the file changed while lcmd was at work")

// Read returns a memory file's content, or why it is refused.
func Read(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := readAll(file)
	if err != nil {
		return nil, err
	}
	return content, Check(content)
}

func readAll(file *os.File) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(file, 0, MaxBytes+1))
}

// Writable returns why Replace must not be used on path, or nil.
func Writable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode()&0o200 == 0:
		return errors.New("the file is read-only")
	case info.Sys().(*syscall.Stat_t).Nlink > 1:
		return errors.New("the file has a second hard link, which would keep the old text")
	}
	return nil
}

func tempPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lcmd-new")
}

// RemoveTemp removes what a killed Replace left beside path.
func RemoveTemp(path string) error {
	if _, err := os.Lstat(tempPath(path)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.Remove(tempPath(path))
}

// Replace atomically changes the file at path, which is no symlink, from before
// to after, with its mode and owner. It returns ErrChanged if the file is not before.
func Replace(path string, before, after []byte) error {
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	info, err := old.Stat()
	if err != nil {
		return err
	}
	err = install(path, after, info, func() error {
		if now, err := os.ReadFile(path); err != nil || bytes.Equal(now, before) {
			return err
		}
		return ErrChanged
	})
	if err != nil {
		return err
	}
	return rescue(path, old, before)
}

// rescue carries over what a writer who had already opened the old file has put there since the check.
func rescue(path string, old *os.File, before []byte) error {
	const patience = 3 * time.Second
	for start := time.Now(); hasWriter(old) && time.Since(start) < patience; {
		time.Sleep(5 * time.Millisecond)
	}
	late, err := readAll(old)
	if err != nil || bytes.Equal(late, before) {
		return err
	}
	if appended, isAppend := bytes.CutPrefix(late, before); isAppend {
		return writeInPlace(path, os.O_APPEND, appended)
	}
	return errors.Join(writeInPlace(path, os.O_TRUNC, late), ErrChanged)
}

func writeInPlace(path string, flag int, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flag, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// Create makes a file, and its folder, with the mode and owner of like.
func Create(path string, content []byte, like string) error {
	info, err := os.Stat(like)
	if err != nil {
		return err
	}
	if err := makeFolder(filepath.Dir(path), info); err != nil {
		return err
	}
	return install(path, content, info, func() error {
		if _, err := os.Lstat(path); err == nil {
			return ErrChanged
		}
		return nil
	})
}

// makeFolder makes a missing folder that those who may read a file may enter.
func makeFolder(dir string, like fs.FileInfo) error {
	read := like.Mode().Perm() & 0o444
	err := os.Mkdir(dir, like.Mode().Perm()|read>>2)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	uid, gid := ownerOf(like)
	return os.Chown(dir, uid, gid)
}

// install writes content beside path and, if confirm passes at the last moment, renames it into place.
func install(path string, content []byte, like fs.FileInfo, confirm func() error) error {
	draft, err := files.NewDraftAt(tempPath(path), 0o600)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := draft.Chown(ownerOf(like)); err != nil {
		return fmt.Errorf("cannot keep the file's owner: %w", err)
	}
	if _, err := draft.Write(content); err != nil {
		return err
	}
	// The wait for the disk comes before the check, so that nothing slow lies between that and the rename.
	if err := errors.Join(draft.Chmod(like.Mode()), draft.Sync()); err != nil {
		return err
	}
	if err := confirm(); err != nil {
		return err
	}
	if err := draft.Place(path); err != nil {
		return err
	}
	return files.SyncParent(path)
}

func ownerOf(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}
