// Package files follows the links in the paths that users give, and keeps files with the user whose folder they are in.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Resolve makes path absolute, and resolves the links in as much of it as exists.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// Replace writes a file in one step, with this very mode. It follows a link, as a
// dotfile manager makes, and never takes the place of a folder, a pipe or a device.
func Replace(path string, content []byte, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a plain file", path)
	}
	target := linkTarget(path)
	err := renameio.WriteFile(target, content, mode, renameio.WithStaticPermissions(mode), renameio.WithTempDir(filepath.Dir(target)))
	if err == nil {
		return nil
	}
	// The error around the cause names a scratch file.
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// linkTarget follows links to their end, even if no file is there yet.
func linkTarget(path string) string {
	const mostLinks = 40
	for range mostLinks {
		path = Resolve(path)
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return path
}
