package gitfile

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"path/filepath"
)

func recoverWorkspace(path string) error {
	// Where we find no repository, we have left nothing.
	r, _ := discover(filepath.Clean(path))
	if r == nil || !exists(r.disk.scratch) || !r.ours() {
		return nil
	}
	defer r.objects.close()
	if err := r.resume(); err != nil {
		return fmt.Errorf("finish an interrupted commit in %s: %w", r.Root, err)
	}
	return nil
}

// resume rolls a commit back if its branch had not moved, and else completes it.
func (r *repository) resume() error {
	encoded, err := readOptional(r.staged(stagedJournal))
	if err != nil {
		return err
	}
	if encoded == nil {
		return remove(r.disk.scratch)
	}
	var jn journal
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&jn); err != nil {
		return fmt.Errorf("read %s: %w", r.staged(stagedJournal), err)
	}
	if exists(r.staged(stagedRef)) || !exists(r.staged(stagedIndex)) {
		return r.release(jn.Branch)
	}
	if err := r.lock(r.indexPath() + ".lock"); err != nil {
		return err
	}
	if err := r.restage(jn); err != nil {
		// Keep the journal for another try, but do not lock the user out.
		_ = r.unlock(jn.Branch)
		return err
	}
	return r.finish(jn)
}

// restage makes the new index afresh, since the user may have removed our lock
// and worked on. It changes only the entries that still lag behind our commit.
func (r *repository) restage(jn journal) error {
	x, err := readIndex(r.indexPath())
	if err != nil {
		return err
	}
	at, err := r.head()
	if err != nil {
		return err
	}
	var lagging []change
	for _, c := range jn.Changes {
		committed, err := r.objects.versions(at.commit, []string{c.Name})
		if err != nil {
			return err
		}
		e, found := x.find(c.Name)
		isOrdinary := found && !e.conflicted() && !e.hidden()
		hasRoom := !found && !x.obstructs(c.Name, false)
		if (isOrdinary || hasRoom) && committed[0] == c.New && x.version(c.Name) == c.Old {
			lagging = append(lagging, c)
		}
	}
	return r.stageIndex(x, lagging)
}
