package search

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lcmd/internal/content"
	"lcmd/store/history"
)

var noteExtensions = []string{".md", ".markdown", ".txt", ".json", ".jsonl", ".yaml", ".yml", ""}

// Notes says where the memory notes are.
type Notes struct {
	// Roots are files, and folders of them. Links are followed to a root, but not below it.
	Roots []string
	// Zone is that of a day in a note's name.
	Zone *time.Location
}

// list returns each note of f's period once.
func (n Notes) list(f history.Filter) (all []document, unreadable []error) {
	seen := map[string]bool{}
	for _, root := range n.Roots {
		resolved, err := filepath.EvalSymlinks(root)
		if err != nil {
			continue
		}
		unreadable = append(unreadable, walkNotes(resolved, func(path string, info fs.FileInfo) {
			about := Hit{Type: content.TypeNote, ID: root + strings.TrimPrefix(path, resolved), At: n.timeOf(info)}
			if f.HasTime(about.At) && !seen[path] {
				all = append(all, newNote(about, info))
			}
			seen[path] = true
		})...)
	}
	return all, unreadable
}

func newNote(about Hit, info fs.FileInfo) document {
	return newDocument(about, info.Size(), info.ModTime().UnixNano())
}

func walkNotes(root string, visit func(string, fs.FileInfo)) (unreadable []error) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // the function returns no error
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		isRoot := path == root
		switch {
		case err != nil:
			unreadable = append(unreadable, err)
		case !isRoot && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case info.Mode().IsRegular() && (isRoot || slices.Contains(noteExtensions, strings.ToLower(filepath.Ext(path)))):
			visit(path, info)
		}
		return nil
	})
	return unreadable
}

// timeOf returns the day in a note's name, or else when it was last changed.
func (n Notes) timeOf(info fs.FileInfo) time.Time {
	day, err := time.ParseInLocation(time.DateOnly, content.Head(info.Name(), len(time.DateOnly)), n.Zone)
	if err != nil {
		return info.ModTime()
	}
	return day
}
