package search

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lcmd/internal/content"
)

var noteExtensions = []string{".md", ".markdown", ".txt", ".json", ".jsonl", ".yaml", ".yml", ""}

// Notes says where the memory notes are.
type Notes struct {
	// Roots are files, and folders of them. Links are followed to a root, but not below it.
	Roots []string
	// Zone is that of a day in a note's name.
	Zone *time.Location
}

type note struct {
	path string
	at   time.Time
}

// list returns each note once.
func (n Notes) list() (all []note, unreadable []error) {
	seen := map[string]bool{}
	for _, root := range n.Roots {
		resolved, err := filepath.EvalSymlinks(root)
		if err != nil {
			continue
		}
		unreadable = append(unreadable, walkNotes(resolved, func(path string, info fs.FileInfo) {
			if !seen[path] {
				seen[path] = true
				all = append(all, note{root + strings.TrimPrefix(path, resolved), n.timeOf(info)})
			}
		})...)
	}
	return all, unreadable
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
