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
	appended, isAppend := bytes.CutPrefix(late, before)
	flag, outcome := os.O_APPEND, error(nil)
	if !isAppend {
		appended, flag, outcome = late, os.O_TRUNC, ErrChanged
	}
	file, err := os.OpenFile(path, os.O_WRONLY|flag, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(appended)
	return errors.Join(err, file.Close(), outcome)
}

// Create makes a file, and its folder, with the mode and owner of like.
func Create(path string, content []byte, like string) error {
	info, err := os.Stat(like)
	if err != nil {
		return err
	}
	switch err := os.Mkdir(filepath.Dir(path), info.Mode().Perm()|info.Mode().Perm()&0o444>>2); {
	case err == nil:
		owner := info.Sys().(*syscall.Stat_t)
		if err := os.Chown(filepath.Dir(path), int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	case !errors.Is(err, fs.ErrExist):
		return err
	}
	return install(path, content, info, func() error {
		if _, err := os.Lstat(path); err == nil {
			return ErrChanged
		}
		return nil
	})
}

// install writes content beside path and, if confirm passes at the last moment, renames it into place.
func install(path string, content []byte, like fs.FileInfo, confirm func() error) (err error) {
	temp, err := os.OpenFile(tempPath(path), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, RemoveTemp(path)) }()
	owner := like.Sys().(*syscall.Stat_t)
	if err = temp.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
		err = fmt.Errorf("cannot keep the file's owner: %w", err)
	} else {
		_, err = temp.Write(content)
	}
	if err = errors.Join(err, temp.Chmod(like.Mode()), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := confirm(); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
