// Package files replaces files in one step, follows the links in the paths that users give,
// and keeps files with the user whose folder they are in.
package files

import (
	"os"
	"path/filepath"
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
