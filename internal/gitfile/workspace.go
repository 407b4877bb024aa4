package gitfile

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Editors and prompts run git status all day, which locks the index for a moment.
const (
	busyRetries = 4
	busyWait    = 100 * time.Millisecond
)

// errUnfinished marks a failure after the branch moved, when the commit must
// not be made again elsewhere.
var errUnfinished = errors.New("the commit is made, and the next run will finish it")

// commitToWorkspace returns a refusal if the commit should go to the audit
// repository instead. It makes no commit if nothing differs from HEAD.
func (j *job) commitToWorkspace(n note) (Commit, error) {
	commit, err := j.tryWorkspace(n)
	for range busyRetries {
		if !errors.Is(err, errLocked) && !errors.Is(err, errMoved) {
			break
		}
		time.Sleep(busyWait)
		j.workspace.objects.close() // packs may have changed
		commit, err = j.tryWorkspace(n)
	}
	var why refusal
	if err != nil && !errors.Is(err, errUnfinished) && !errors.As(err, &why) {
		err = refusal(fmt.Sprintf("the repository could not be used (%v)", err))
	}
	return commit, err
}

func (j *job) tryWorkspace(n note) (Commit, error) {
	v, old, err := j.inspectWorkspace()
	if err != nil {
		return Commit{}, err
	}
	names := v.names(j.paths)
	var changes []change
	for i, name := range names {
		if n.rewrite && old[i].ID != j.before[i] {
			return Commit{}, refusal("HEAD does not hold " + name + " as it was before the rewrite")
		}
		if c := newChange(name, old[i], j.content(n, i), v.mode(j.paths[i], old[i])); c.New != c.Old {
			changes = append(changes, c)
		}
	}
	if len(changes) == 0 {
		return Commit{}, nil
	}
	n.files = names
	n.order = j.nextOrder()
	made, err := v.commit(changes, n)
	if err != nil {
		return Commit{}, err
	}
	j.remember(made)
	return made.Commit, nil
}

// inspectWorkspace refuses a repository that may not take the files. It returns their versions in HEAD.
func (j *job) inspectWorkspace() (*view, []version, error) {
	if j.workspace == nil {
		return nil, nil, j.missing
	}
	v, err := j.workspace.inspect(j.keeper.SeenAs)
	if err != nil {
		return nil, nil, err
	}
	names := v.names(j.paths)
	old, err := v.objects.versions(v.at.commit, names)
	if err != nil {
		return nil, nil, err
	}
	for i, name := range names {
		if err := v.checkFile(name, old[i], j.edits[i], j.keeper.Secrets); err != nil {
			return nil, nil, err
		}
	}
	return v, old, nil
}

// mode keeps a tracked file's mode: a chmod is the user's to commit.
func (v *view) mode(path string, old version) filemode.FileMode {
	if !old.absent() {
		return old.Mode
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o100 != 0 && v.config.enabled("core.filemode", true) {
		return filemode.Executable
	}
	return filemode.Regular
}

func (v *view) signature() object.Signature {
	clean := strings.NewReplacer("<", "", ">", "", "\n", "", "\x00", "")
	name := strings.TrimSpace(clean.Replace(v.config["user.name"]))
	email := strings.TrimSpace(clean.Replace(v.config["user.email"]))
	who := ownSignature()
	if name != "" && email != "" {
		who.Name, who.Email = name, email
	}
	return who
}
