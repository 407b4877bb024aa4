// Package payloads finds, checks and copies the files that hold what is too large for the database.
package payloads

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"lcmd/store/history"
)

const (
	// Imported is the subfolder of the payloads that lcmd stores. The gateway has one for each conversation.
	Imported = "imported"
	// backupSuffix makes the name of a backup's payload folder from that of its database.
	backupSuffix = ".lcm-files"

	// ReadAtOnce opens a file so that a pipe in its place does not make us wait.
	ReadAtOnce = os.O_RDONLY | syscall.O_NONBLOCK
)

// ErrLost means that a payload is in none of its possible places.
var ErrLost = errors.New("LCM_LARGE_FILES_DIR names that folder, and `lcmd doctor` says how to restore it")

// Folders are where payloads may lie. The first is the configured one.
type Folders []string

// FoldersOf adds to the configured folder the ones beside a database that was moved, or is a backup.
func FoldersOf(configured, database string) Folders {
	return slices.Compact(Folders{configured, filepath.Join(filepath.Dir(database), "lcm-files"), database + backupSuffix})
}

// OwnFolders is FoldersOf for a caller that changes files. A backup's payloads are those beside it, and never the live ones.
func OwnFolders(configured, database string) Folders {
	if exists(database + backupSuffix) {
		return Folders{database + backupSuffix}
	}
	return FoldersOf(configured, database)
}

// Recorded is the path that the database has for a file.
func Recorded(f history.File) string { return strings.TrimPrefix(f.Location, "file://") }

// IsImported reports whether lcmd stored the file.
func IsImported(f history.File) bool { return filepath.Base(filepath.Dir(Recorded(f))) == Imported }

// Place is a file's path within a payload folder.
func (folders Folders) Place(f history.File) string {
	if place, isInside := folders.inside(f); isInside {
		return place
	}
	return lastNames(Recorded(f), 2)
}

func (folders Folders) inside(f history.File) (place string, isInside bool) {
	for _, folder := range folders {
		relative, err := filepath.Rel(folder, Recorded(f))
		if err == nil && filepath.IsLocal(relative) {
			return relative, true
		}
	}
	return "", false
}

// lastNames returns the end of a path, which never leads upwards.
func lastNames(path string, count int) string {
	names := strings.Split(filepath.Clean("/"+path), "/")
	return filepath.Join(names[max(len(names)-count, 0):]...)
}

// Open finds a file, also after its folder has moved. The database says where it is, so that
// place is believed only if it lies in one of the folders, or bears the file's id and is no link.
func (folders Folders) Open(f history.File) (*os.File, error) {
	path := Recorded(f)
	for _, place := range slices.Compact([]string{folders.Place(f), lastNames(path, 2), lastNames(path, 1), lastNames(path, 3)}) {
		for _, folder := range folders {
			if file, err := OpenIn(folder, place); err == nil {
				return file, nil
			}
		}
	}
	if strings.HasPrefix(f.ID, "file_") && strings.HasPrefix(filepath.Base(path), f.ID) {
		file, err := Regular(os.OpenFile(path, ReadAtOnce|syscall.O_NOFOLLOW, 0))
		if !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	return nil, fmt.Errorf("%s is not in %s (it was stored as %s); %w", f.ID, folders[0], f.Location, ErrLost)
}

// IsOutOfSight reports whether a file of the gateway's belongs in a folder that this machine does not have, as in a container.
func (folders Folders) IsOutOfSight(f history.File) bool {
	if _, isInside := folders.inside(f); isInside || IsImported(f) {
		return false
	}
	subfolder := filepath.Dir(folders.Place(f))
	hasSubfolder := slices.ContainsFunc(folders, func(folder string) bool { return exists(filepath.Join(folder, subfolder)) })
	return !hasSubfolder && !exists(filepath.Dir(filepath.Dir(Recorded(f))))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// OpenIn opens a plain file in a folder. Neither its name nor a link can lead out of the folder.
func OpenIn(folder, name string) (*os.File, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a device may already act on it.
	if info, err := root.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, notRegular(filepath.Join(folder, name))
	}
	return Regular(root.OpenFile(name, ReadAtOnce, 0))
}

// Regular passes on the result of an open, unless that is a folder, a pipe or a device.
func Regular(file *os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(notRegular(file.Name()), file.Close())
	}
	return file, nil
}

func notRegular(path string) error { return fmt.Errorf("%s is not a regular file", path) }
