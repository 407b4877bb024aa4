// Package gitdir finds a git repository, and reads a few of the files that gitrepository-layout(5) describes.
//
// A session-start hook waits for it, so it runs no program, walks no history and never waits on a pipe.
package gitdir

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// longestRead bounds what is read of a file, so that the time taken does not follow the length of a history.
const longestRead = 256 << 10

// Layout says where the parts of a repository lie. They need not exist.
type Layout struct {
	// Root is the work tree.
	Root string
	// GitDir holds HEAD and the index.
	GitDir string
	// Common holds objects and branches.
	Common string
}

// Search yields the layout of each folder that has a .git, from dir upwards. It never climbs into a ceiling.
func Search(dir string, isCeiling func(parent string) bool) iter.Seq[Layout] {
	return func(yield func(Layout) bool) {
		for at := dir; ; at = filepath.Dir(at) {
			if exists(filepath.Join(at, ".git")) && !yield(At(at)) {
				return
			}
			if parent := filepath.Dir(at); parent == at || isCeiling(parent) {
				return
			}
		}
	}
}

// At returns the layout of a work tree, following the files that lead from a submodule or a linked worktree.
func At(root string) Layout {
	gitDir := Resolve(root, ".git")
	if target, isLink := strings.CutPrefix(readLine(gitDir), "gitdir: "); isLink {
		gitDir = Resolve(root, target)
	}
	return Layout{Root: root, GitDir: gitDir, Common: Resolve(gitDir, readLine(filepath.Join(gitDir, "commondir")))}
}

// IsLinked reports whether this is a worktree of another repository.
func (l Layout) IsLinked() bool { return l.GitDir != l.Common }

// Worktrees returns the roots of a repository's linked worktrees. One that was deleted is listed until git prunes it.
func Worktrees(common string) (roots []string) {
	entries, _ := os.ReadDir(filepath.Join(common, "worktrees")) // most repositories have none
	for _, entry := range entries {
		gitDir := filepath.Join(common, "worktrees", entry.Name())
		if link := readLine(filepath.Join(gitDir, "gitdir")); link != "" {
			roots = append(roots, filepath.Dir(Resolve(gitDir, link)))
		}
	}
	return roots
}

// Head returns what HEAD holds: "ref: " and a branch, or an object name. It is empty outside a git folder.
func Head(gitDir string) string { return strings.TrimSpace(readStart(filepath.Join(gitDir, "HEAD"))) }

// Ref returns what a ref holds, loose or packed. Unlike go-git, it does not take a broken ref for a missing one.
func Ref(common, name string) (value string, isFound bool, err error) {
	loose, err := openPlain(filepath.Join(common, name))
	if IsMissing(err) {
		return packedRef(common, name)
	}
	if err != nil {
		return "", false, err
	}
	defer loose.Close()
	text, err := io.ReadAll(io.LimitReader(loose, longestRead))
	return strings.TrimSpace(string(text)), true, err
}

// packedRef seldom reads far: the refs are sorted, so branches come before remotes and tags.
func packedRef(common, name string) (value string, isFound bool, err error) {
	packed, err := openPlain(filepath.Join(common, "packed-refs"))
	if IsMissing(err) {
		return "", false, nil
	}
	if err != nil {
		return "", false, err
	}
	defer packed.Close()
	lines := bufio.NewScanner(packed)
	for lines.Scan() {
		if id, ref, _ := strings.Cut(strings.TrimSpace(lines.Text()), " "); ref == name {
			return id, true, nil
		}
	}
	return "", false, lines.Err()
}

// ObjectDirs lists a repository's own folder of objects, and then those that it borrows from.
func ObjectDirs(common string) []string {
	dirs := []string{filepath.Join(common, "objects")}
	for i := 0; i < len(dirs); i++ {
		for line := range strings.Lines(readStart(filepath.Join(dirs[i], "info", "alternates"))) {
			dir := Resolve(dirs[i], strings.TrimSpace(line))
			if exists(dir) && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// Resolve follows a path that one of git's files gives, taking a relative one from dir.
func Resolve(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path // Join would fold ".." before symlinks are followed
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

// IsMissing reports whether err says that a file is not there, or that a folder on the way is a file.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func readLine(path string) string { return strings.TrimRight(readStart(path), "\r\n") }

// readStart is empty for what cannot be read.
func readStart(path string) string {
	file, err := openPlain(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, longestRead))
	return string(text)
}

// openPlain refuses a folder, a pipe and a device.
func openPlain(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
