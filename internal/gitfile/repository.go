package gitfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"
)

// refusal says why the workspace's repository is not used, as a clause for the user.
type refusal string

func (r refusal) Error() string { return string(r) }

const errNoRepository refusal = "the file is not in a git repository"

// repository is the workspace's repository or an audit repository.
type repository struct {
	root    string // the work tree; empty for an audit repository, which is bare
	gitDir  string // holds HEAD and the index
	common  string // holds objects and branches; differs in a linked worktree
	objects objects
	disk    disk
}

// discover finds the repository of a file as git does, from its folder upwards.
func discover(path string) (*repository, error) {
	var below *syscall.Stat_t
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		if here := stat(dir); here != nil {
			if below != nil && here.Dev != below.Dev {
				return nil, errNoRepository
			}
			below = here
		}
		if exists(filepath.Join(dir, ".git")) {
			return openWorkspace(dir)
		}
		if dir == filepath.Dir(dir) {
			return nil, errNoRepository
		}
	}
}

func openWorkspace(root string) (*repository, error) {
	gitDir := resolve(root, ".git")
	if info, err := os.Stat(gitDir); err == nil && info.Mode().IsRegular() {
		link, err := os.ReadFile(gitDir)
		if err != nil {
			return nil, err
		}
		gitDir = resolve(root, strings.TrimRight(strings.TrimPrefix(string(link), "gitdir: "), "\r\n"))
	}
	link, err := readOptional(filepath.Join(gitDir, "commondir"))
	if err != nil {
		return nil, err
	}
	common := resolve(gitDir, strings.TrimRight(string(link), "\r\n"))
	if !exists(gitDir+"/HEAD") || !exists(common+"/objects") || !exists(common+"/refs") {
		return nil, refusal("the .git beside or above the file is not a repository")
	}
	return &repository{
		root: root, gitDir: gitDir, common: common,
		objects: objects{dir: filepath.Join(common, "objects")},
		disk:    disk{scratch: filepath.Join(gitDir, "lcmd-pending")},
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
	for _, dir := range []string{r.root, r.gitDir, r.common} {
		if st := stat(dir); st == nil || int(st.Uid) != os.Geteuid() {
			return false
		}
	}
	return true
}

func (r *repository) private() bool { return r.root == "" }

func (r *repository) indexPath() string { return filepath.Join(r.gitDir, "index") }

// names returns the names that files have in this repository's trees.
func (r *repository) names(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		if r.private() {
			names[i] = auditName(paths[0], path)
		} else {
			names[i], _ = filepath.Rel(r.root, path) // both are absolute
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
	path := filepath.Join(r.gitDir, "HEAD")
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

// tip reads a branch. Unlike go-git, it does not take a broken ref for a missing one.
func (r *repository) tip(branch string) (plumbing.Hash, error) {
	loose, err := readOptional(filepath.Join(r.common, branch))
	if err != nil {
		return plumbing.ZeroHash, err
	}
	if loose != nil {
		return parseID(string(loose))
	}
	packed, err := readOptional(filepath.Join(r.common, "packed-refs"))
	for line := range strings.Lines(string(packed)) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == branch {
			return parseID(id)
		}
	}
	return plumbing.ZeroHash, err
}

func parseID(text string) (plumbing.Hash, error) {
	text = strings.TrimSpace(text)
	if !plumbing.IsHash(text) {
		return plumbing.ZeroHash, fmt.Errorf("%.64q is not a SHA-1 object name", text)
	}
	return plumbing.NewHash(text), nil
}
