package gitfile

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
)

// A commit to the workspace's repository is staged in its scratch folder:
//
//  1. Store the objects. Write the new ref and index, and last the journal.
//  2. Take git's locks, as hard links to the journal. A lock thus has our
//     content from its first moment, and cannot be mistaken for another's.
//  3. Confirm that nothing has moved, and rename the ref into place.
//  4. Write the reflogs, and rename the index into place.
//  5. Remove the locks, the journal, and the folder.
//
// So while there is a journal, a staged file that is gone has taken effect.
// git update-ref is not used: it runs hooks, and the lock of a killed git cannot be told from a live one's.
const (
	stagedRef     = "ref"
	stagedIndex   = "index"
	stagedJournal = "journal"
)

// journal is what recovery needs to know of a commit.
type journal struct {
	Branch  string
	Commit  plumbing.Hash
	Changes []change
	Reflog  string // the line to add
	NewLogs bool   // whether to start a reflog that does not exist
}

func (r *repository) staged(name string) string { return filepath.Join(r.disk.scratch, name) }

// locks lists what git locks to commit, the index first.
func (r *repository) locks(branch string) []string {
	return []string{r.indexPath() + ".lock", filepath.Join(r.GitDir, "HEAD.lock"), filepath.Join(r.Common, branch+".lock")}
}

func (v *view) commit(changes []change, n note) (entry, error) {
	made, jn, err := v.stage(changes, n)
	if err == nil {
		err = v.lockUnchanged()
	}
	if err != nil {
		return entry{}, errors.Join(err, v.release(v.at.branch))
	}
	err = rename(v.staged(stagedRef), filepath.Join(v.Common, jn.Branch))
	if err != nil && exists(v.staged(stagedRef)) {
		return entry{}, errors.Join(err, v.release(jn.Branch))
	}
	if err == nil {
		err = v.finish(jn)
	}
	if err != nil {
		return entry{}, fmt.Errorf("%w: %w", errUnfinished, err)
	}
	return made, nil
}

func (v *view) stage(changes []change, n note) (entry, journal, error) {
	who := v.signature()
	made, err := v.storeCommit(v.at.commit, changes, who, n)
	if err != nil {
		return entry{}, journal{}, err
	}
	jn := journal{
		Branch: v.at.branch, Commit: made.id, Changes: changes,
		Reflog:  reflogLine(made, who),
		NewLogs: v.config.enabled("core.logallrefupdates", true),
	}
	var encoded bytes.Buffer
	err = errors.Join(
		gob.NewEncoder(&encoded).Encode(jn),
		v.disk.write(v.staged(stagedRef), []byte(made.ID+"\n"), 0o666),
		v.stageIndex(v.index, changes),
	)
	if err == nil {
		err = v.disk.write(v.staged(stagedJournal), encoded.Bytes(), 0o666)
	}
	return made, jn, err
}

func (r *repository) stageIndex(x *index, changes []change) error {
	x.apply(changes)
	return r.disk.write(r.staged(stagedIndex), x.encode(), x.mode)
}

// lockUnchanged takes the locks and confirms that the view still holds.
func (v *view) lockUnchanged() error {
	for _, path := range v.locks(v.at.branch) {
		if err := v.lock(path); err != nil {
			return err
		}
	}
	at, headErr := v.head()
	raw, indexErr := readOptional(v.indexPath())
	if err := errors.Join(headErr, indexErr); err != nil {
		return err
	}
	if at != v.at || !bytes.Equal(raw, v.index.raw) {
		return errMoved
	}
	return v.checkIdle()
}

func (r *repository) lock(path string) error {
	if r.ownsLock(path) {
		return nil
	}
	if err := r.disk.mkdir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Link(r.staged(stagedJournal), path); errors.Is(err, fs.ErrExist) {
		return errLocked
	} else if err != nil {
		return err
	}
	return syncParent(path)
}

// ownsLock compares content, which unlike an inode survives a copy of the folder.
func (r *repository) ownsLock(path string) bool {
	ours, errOurs := os.ReadFile(r.staged(stagedJournal))
	found, errFound := os.ReadFile(path)
	return errOurs == nil && errFound == nil && bytes.Equal(ours, found)
}

// finish follows the branch's move. Without the new index, the user's next
// commit would revert ours.
func (r *repository) finish(jn journal) error {
	// A reflog that cannot be written must not leave the repository locked.
	_ = r.writeReflogs(jn)
	if err := rename(r.staged(stagedIndex), r.indexPath()); err != nil {
		return err
	}
	return r.release(jn.Branch)
}

func (r *repository) unlock(branch string) error {
	for _, path := range r.locks(branch) {
		if r.ownsLock(path) {
			if err := remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *repository) release(branch string) error {
	if err := r.unlock(branch); err != nil {
		return err
	}
	if err := remove(r.staged(stagedJournal)); err != nil {
		return err
	}
	return remove(r.disk.scratch)
}
