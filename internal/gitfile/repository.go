package gitfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"lcmd/internal/gitdir"

	"github.com/go-git/go-git/v5/plumbing"
)

// refusal says why the workspace's repository is not used, as a clause for the user.
type refusal string

func (r refusal) Error() string { return string(r) }

const errNoRepository refusal = "the file is not in a git repository"

// repository is the workspace's repository or an audit repository, which is bare and has no Root.
type repository struct {
	gitdir.Layout
	objects objects
	disk    disk
}

// discover finds the repository of a file as git does: from its folder upwards, on one file system.
func discover(path string) (*repository, error) {
	dir := filepath.Dir(path)
	for !exists(dir) {
		dir = filepath.Dir(dir)
	}
	start := stat(dir)
	isOnAnotherDevice := func(parent string) bool {
		above := stat(parent)
		return start != nil && above != nil && above.Dev != start.Dev
	}
	for layout := range gitdir.Search(dir, isOnAnotherDevice) {
		return openWorkspace(layout)
	}
	return nil, errNoRepository
}

func openWorkspace(layout gitdir.Layout) (*repository, error) {
	if !exists(layout.GitDir+"/HEAD") || !exists(layout.Common+"/objects") || !exists(layout.Common+"/refs") {
		return nil, refusal("the .git beside or above the file is not a repository")
	}
	return &repository{
		Layout:  layout,
		objects: objects{common: layout.Common},
		disk:    disk{scratch: filepath.Join(layout.GitDir, "lcmd-pending")},
	}, nil
}

func stat(path string) *syscall.Stat_t {
	var st syscall.Stat_t
	if syscall.Stat(path, &st) != nil {
		return nil
	}
	return &st
}

// ours reports whether files that we make here would belong to the right user.
func (r *repository) ours() bool {
	for _, dir := range []string{r.Root, r.GitDir, r.Common} {
		if st := stat(dir); st == nil || int(st.Uid) != os.Geteuid() {
			return false
		}
	}
	return true
}

func (r *repository) private() bool { return r.Root == "" }

func (r *repository) indexPath() string { return filepath.Join(r.GitDir, "index") }

// names returns the names that files have in this repository's trees.
func (r *repository) names(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		if r.private() {
			names[i] = auditName(paths[0], path)
		} else {
			names[i], _ = filepath.Rel(r.Root, path) // both are absolute
		}
	}
	return names
}

// head is where HEAD points.
type head struct {
	branch string        // empty when detached
	commit plumbing.Hash // zero on an unborn branch
}

func (r *repository) head() (head, error) {
	path := filepath.Join(r.GitDir, "HEAD")
	if _, err := os.Readlink(path); err == nil {
		return head{}, errors.New("HEAD is a symbolic link")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return head{}, err
	}
	branch, symbolic := strings.CutPrefix(string(data), "ref:")
	if !symbolic {
		id, err := parseID(string(data))
		return head{commit: id}, err
	}
	branch = strings.TrimSpace(branch)
	if name := plumbing.ReferenceName(branch); !name.IsBranch() || name.Validate() != nil {
		return head{}, fmt.Errorf("HEAD names %q, which is not a branch", branch)
	}
	id, err := r.tip(branch)
	return head{branch, id}, err
}

// tip is zero for an unborn branch.
func (r *repository) tip(branch string) (plumbing.Hash, error) {
	value, isFound, err := gitdir.Ref(r.Common, branch)
	if err != nil || !isFound {
		return plumbing.ZeroHash, err
	}
	return parseID(value)
}

func parseID(text string) (plumbing.Hash, error) {
	text = strings.TrimSpace(text)
	if !plumbing.IsHash(text) {
		return plumbing.ZeroHash, fmt.Errorf("%.64q is not a SHA-1 object name", text)
	}
	return plumbing.NewHash(text), nil
}
