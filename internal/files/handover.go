package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// A long run hands over as it goes, for the gateway beside it and in case it is killed.
	handoverEvery = 250 * time.Millisecond
	// clockSlack covers file systems whose times are coarse.
	clockSlack = 2 * time.Second
)

// Handover gives what root creates in another user's folder to that folder's owner.
// Giving up root instead would shut lcmd out of root's own settings, state and transcripts.
type Handover struct {
	start   time.Time
	folders []*watched
	known   map[string]bool
	stop    chan struct{}
	done    chan error
}

// watched is a folder in which new entries are looked for.
type watched struct {
	dir string
	// covers picks the entries to look at, by name.
	covers func(name string) bool
	// kept has the entries to leave alone: those that were root's already, and a path's older neighbours.
	kept map[string]bool
}

// Watch starts a handover of each path, with all below it and the folders that are made to lead to it.
// What was root's before stays root's. For any other user it does nothing.
func Watch(paths ...string) *Handover {
	h := &Handover{start: time.Now(), known: map[string]bool{}}
	if os.Geteuid() != 0 {
		return h
	}
	for _, path := range paths {
		if path != "" {
			h.watchPath(Resolve(path))
		}
	}
	if len(h.folders) > 0 {
		h.stop, h.done = make(chan struct{}), make(chan error)
		go h.run()
	}
	return h
}

// Close hands over the rest.
func (h *Handover) Close() error {
	if h.stop == nil {
		return nil
	}
	close(h.stop)
	return <-h.done
}

// IsRoots reports whether path exists and belongs to root.
func IsRoots(path string) bool {
	info, err := os.Stat(path)
	return err == nil && statOf(info).Uid == 0
}

func statOf(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (h *Handover) watchPath(path string) {
	covers := companionsOf(filepath.Base(path))
	for isMissing(filepath.Dir(path)) {
		path = filepath.Dir(path)
		covers = only(filepath.Base(path))
	}
	dir, name := filepath.Dir(path), filepath.Base(path)
	if IsRoots(path) || isMissing(path) && IsRoots(dir) {
		return
	}
	h.note(&watched{dir: dir, covers: covers}, only(name))
}

func all(string) bool { return true }

func only(name string) func(string) bool { return func(entry string) bool { return entry == name } }

// companionsOf picks a file and what is named after it, such as its log or a hidden scratch copy.
func companionsOf(name string) func(string) bool {
	name = strings.TrimPrefix(name, ".")
	stem := cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name)
	return func(entry string) bool { return strings.HasPrefix(strings.TrimLeft(entry, "."), stem) }
}

// note records a folder as it is at the start, and the folders below the entries that are asked for.
func (h *Handover) note(w *watched, isAskedFor func(name string) bool) {
	w.kept = map[string]bool{}
	h.folders = append(h.folders, w)
	entries, _ := os.ReadDir(w.dir) // a command that needs the folder says why it cannot be read
	for _, entry := range entries {
		info, err := entry.Info()
		path := filepath.Join(w.dir, entry.Name())
		switch {
		case err != nil:
		case statOf(info).Uid == 0, !isAskedFor(entry.Name()):
			w.kept[entry.Name()] = true
		case info.IsDir() && !h.known[path]:
			h.known[path] = true
			h.note(&watched{dir: path, covers: all}, all)
		}
	}
}

func (h *Handover) run() {
	ticker := time.NewTicker(handoverEvery)
	defer ticker.Stop()
	for last := h.start; ; {
		select {
		case now := <-ticker.C:
			_ = h.pass(last) // the last pass meets the same error
			last = now
		case <-h.stop:
			h.done <- h.pass(h.start)
			return
		}
	}
}

// pass goes through the folders that have changed since a time, and through those that it finds in them.
func (h *Handover) pass(since time.Time) (first error) {
	for i := 0; i < len(h.folders); i++ {
		w := h.folders[i]
		info, err := os.Stat(w.dir)
		if err != nil || info.ModTime().Before(since.Add(-clockSlack)) {
			continue
		}
		if err := h.handOver(w); err != nil && !errors.Is(err, fs.ErrNotExist) && first == nil {
			first = fmt.Errorf("cannot give root's new files in %s to that folder's owner: %w", w.dir, err)
		}
	}
	return first
}

// handOver works through the open folder, so that no link which its owner makes can lead elsewhere.
// It opens no file: closing a database would drop SQLite's locks.
func (h *Handover) handOver(w *watched) error {
	dir, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	own, err := dir.Stat(".")
	if err != nil {
		return err
	}
	owner := statOf(own)
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if w.kept[name] || !w.covers(name) {
			continue
		}
		info, err := entry.Info()
		if err == nil && owner.Uid != 0 && h.isNewOfRoots(info) {
			err = dir.Lchown(name, int(owner.Uid), int(owner.Gid))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		path := filepath.Join(w.dir, name)
		if entry.IsDir() && !h.known[path] {
			h.known[path] = true
			h.folders = append(h.folders, &watched{dir: path, covers: all})
		}
	}
	return nil
}

// isNewOfRoots passes over an older file of root's that someone has moved or linked here.
func (h *Handover) isNewOfRoots(info fs.FileInfo) bool {
	isLinked := !info.IsDir() && statOf(info).Nlink > 1
	return statOf(info).Uid == 0 && !isLinked && info.ModTime().After(h.start.Add(-clockSlack))
}
