// Package gitfile commits each rewrite of a memory file to git.
//
// It is a guest in the workspace's repository: it moves the current branch and
// the index entries of the given files, and nothing else. Where that is unsafe,
// or we cannot tell, the commit goes to a private audit repository instead.
// go-git makes the commits; the git program is only asked for its rules.
package gitfile

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Keeper keeps the history of memory files. Only one may write at a time.
type Keeper struct {
	// AuditDir holds the private audit repositories. It is made only when needed.
	AuditDir string
	// Secrets returns the lines of a text that may hold a secret; nil finds none.
	// No commit of ours is the first to put such a line in the workspace's repository.
	Secrets func(content []byte) []string
	// SeenAs is the memory file's folder as the user names it, maybe by a symlink. It may be empty.
	// Which of git's settings apply can depend on it.
	SeenAs string
}

// Edit is the change to one file. In a list, the memory file comes first.
type Edit struct {
	// Path is absolute, with symlinks resolved.
	Path string
	// Nil means that the file does not exist; an empty file is an empty slice.
	Before, After []byte
}

// Commit is one recorded rewrite.
type Commit struct {
	ID string
	// Repository is a folder in which the git program finds the commit.
	Repository string
	// Message has neither our trailers nor a final newline.
	Message string
	Time    time.Time
	// Private is true for a commit in the audit repository.
	Private bool
	// Why says why the workspace's repository was not used, as a short clause.
	Why string
}

// Preserve makes sure that each Before is durably committed. Call it just
// before the files are rewritten, with the edits that Record will get.
func (k Keeper) Preserve(edits []Edit) error {
	j, err := k.begin(edits)
	if err != nil {
		return err
	}
	defer j.close()

	found := j.asFound()
	_, err = j.commitToWorkspace(found)
	var why refusal
	if errors.As(err, &why) {
		_, err = j.commitToAudit(found, false)
	}
	if err == nil {
		err = j.forgetRepeat()
	}
	if err != nil {
		return fmt.Errorf("commit %s as found: %w", edits[0].Path, err)
	}
	return nil
}

// Record commits After alone, once the files are rewritten. A repeat returns
// the commit already made, unless the rewrite was undone and made again.
func (k Keeper) Record(message string, edits []Edit) (Commit, error) {
	j, err := k.begin(edits)
	if err != nil {
		return Commit{}, err
	}
	defer j.close()

	if slices.Equal(j.before, j.after) {
		return Commit{}, fmt.Errorf("commit the rewrite of %s: nothing changed", edits[0].Path)
	}
	if earlier, undone := j.earlier(); earlier != nil && (!undone || j.diskIsBefore()) {
		return earlier.Commit, nil
	}
	rewrite := note{text: message, rewrite: true}
	commit, err := j.commitToWorkspace(rewrite)
	var why refusal
	if errors.As(err, &why) {
		rewrite.why = string(why)
		if _, err = j.commitToAudit(j.asFound(), false); err == nil {
			commit, err = j.commitToAudit(rewrite, false)
		}
	}
	if err != nil {
		return Commit{}, fmt.Errorf("commit the rewrite of %s: %w", edits[0].Path, err)
	}
	return commit, nil
}

// Recover finishes or rolls back a commit that a kill interrupted, and removes
// our own lock files. With nothing to do it writes nothing.
func (k Keeper) Recover(path string) error {
	return errors.Join(k.recoverAudit(path), recoverWorkspace(path))
}

// Log lists our rewrites of a memory file in both repositories, newest first.
func (k Keeper) Log(path string) ([]Commit, error) {
	h, err := k.openHistory(path)
	if err != nil {
		return nil, err
	}
	defer h.close()

	entries, err := h.timeline(logDepth)
	if err != nil {
		return nil, fmt.Errorf("read the history of %s: %w", path, err)
	}
	var commits []Commit
	for _, e := range entries {
		if e.note.rewrite && !e.abandoned {
			commits = append(commits, e.Commit)
		}
	}
	return commits, nil
}

// Edits returns the files of a commit from Log or Record, the memory file first.
func (k Keeper) Edits(c Commit) ([]Edit, error) {
	edits, err := readEdits(c)
	if err != nil {
		return nil, fmt.Errorf("read commit %s in %s: %w", c.ID, c.Repository, err)
	}
	return edits, nil
}
