// Package claudecode is what lcmd knows of Claude Code: its folders, and which conversations belong to a project.
//
// A session key holds only the name that the directory had at first, so the
// conversation's title holds what else is known of it. The first project of a
// name has the keys cc:<name>:<branch>, and any other cc:<name>~<hash>:<branch>.
package claudecode

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lcmd/internal/files"
	"lcmd/internal/gitdir"
	"lcmd/internal/sessionkey"
	"lcmd/store"
	"lcmd/store/history"
)

// NoBranch stands for the branch outside a repository and on a detached head, as it does in transcripts.
const NoBranch = "HEAD"

// Project is a git repository with its worktrees, or else one directory.
type Project struct {
	// Root is its real path.
	Root string
	// Branch is checked out in the directory for which it was found.
	Branch string
}

// Find returns the project of a working directory, which need not exist any more.
func Find(dir string) Project {
	if isWindowsPath(dir) {
		return Project{Root: dir, Branch: NoBranch}
	}
	dir = files.Resolve(dir)
	if layout, head := workTreeOf(dir); head != "" {
		return projectOf(layout, head)
	}
	// Claude Code removes the worktrees that it has made.
	dir, _, _ = strings.Cut(dir, "/.claude/worktrees/")
	return Project{Root: cmp.Or(dir, "/"), Branch: NoBranch}
}

// CheckoutsIn returns the changes of branch in a directory's work tree, if it is in one.
func CheckoutsIn(dir string) gitdir.Checkouts {
	layout, head := workTreeOf(files.Resolve(dir))
	if head == "" {
		return nil
	}
	return gitdir.CheckoutsOf(layout.GitDir)
}

// workTreeOf returns the work tree around a directory and its HEAD, which is empty if there is none.
func workTreeOf(dir string) (layout gitdir.Layout, head string) {
	home, _ := os.UserHomeDir() // with no home, no folder is passed over
	if home != "" {
		home = files.Resolve(home)
	}
	// A repository of dotfiles does not make one project of everything below the home.
	isCeiling := func(parent string) bool { return parent == home || parent == "/" }
	for layout := range gitdir.Search(dir, isCeiling) {
		if head := gitdir.Head(layout.GitDir); head != "" {
			return layout, head
		}
	}
	return gitdir.Layout{}, ""
}

// IsAbsolute also takes the paths of a transcript that was written on Windows.
func IsAbsolute(dir string) bool { return filepath.IsAbs(dir) || isWindowsPath(dir) }

func isWindowsPath(dir string) bool {
	return len(dir) > 2 && dir[1] == ':' && (dir[2] == '\\' || dir[2] == '/')
}

func projectOf(layout gitdir.Layout, head string) Project {
	p := Project{Root: layout.Root, Branch: NoBranch}
	// With reftables, HEAD names the branch .invalid.
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok && branch != ".invalid" {
		p.Branch = branch
	}
	if layout.IsLinked() {
		p.Root = strings.TrimSuffix(layout.Common, "/.git")
	}
	return p
}

// Name is the directory's name, as a session key holds it.
func (p Project) Name() string {
	root := strings.TrimRight(p.Root, `/\`)
	if root == "" {
		return "root"
	}
	return strings.ReplaceAll(root[strings.LastIndexAny(root, `/\`)+1:], ":", "_")
}

// Prefix starts the keys that a new project of this name is given, and some others.
func (p Project) Prefix() string { return KeyPrefix + p.Name() }

// Keys returns the keys that the project's branch would have under its present name.
func (p Project) Keys() []string {
	return []string{p.plainNamespace() + p.Branch, p.markedNamespace(0) + p.Branch}
}

func (p Project) plainNamespace() string { return p.Prefix() + ":" }

// markedNamespace is for a project whose name is taken. Later attempts are for those whose path is taken too.
func (p Project) markedNamespace(attempt int) string {
	hash := sha256.Sum256([]byte(p.Root + strings.Repeat("\x00", attempt)))
	return fmt.Sprintf("%s~%x:", p.Prefix(), hash[:4])
}

// History is what a database has of a project.
type History struct {
	// Conversations are those on all its branches, the most recent first. There may be none.
	Conversations []store.Conversation
	// Key is that of its present branch.
	Key string
	// IsOutdated is set if the record by which it is known again needs renewing, as after a move.
	IsOutdated bool
}

// History finds the project's conversations.
func (p Project) History(ctx context.Context, db *history.Reader) (History, error) {
	known, err := db.Titles(ctx, KeyPrefix)
	catalog := Disk{}.Catalog(known)
	h := catalog.historyOf(p.Root)
	if h == nil {
		return History{Key: catalog.freeNamespace(p) + p.Branch}, err
	}
	found := History{Key: h.namespace + p.Branch, IsOutdated: catalog.IsOutdated(p.Root)}
	for _, c := range h.conversations {
		found.Conversations = append(found.Conversations, c.Conversation)
	}
	return found, err
}

// IsEstablished reports whether the root is more than some folder: a repository, or the place of an earlier project.
func (p Project) IsEstablished(ctx context.Context, db *history.Reader) (bool, error) {
	known, err := db.Titles(ctx, KeyPrefix)
	catalog := Disk{}.Catalog(known)
	return catalog.disk.at(p.Root).kind == repository || catalog.IsContested(p.Root), err
}

// IsIgnored reports whether a pattern matches a conversation by any of the keys that would keep an import from storing it:
// its own, its branch's, that without the mark of a name that was taken, and those under the project's present name, if given.
func IsIgnored(c store.Conversation, present *Project, patterns []sessionkey.Pattern) bool {
	if len(patterns) == 0 {
		return false
	}
	keys := []string{c.Name()}
	if c.Imported() {
		name, branch := c.Place()
		unmarked, _, _ := strings.Cut(name, "~")
		keys = append(keys, KeyPrefix+name+":"+branch, KeyPrefix+unmarked+":"+branch)
		if present != nil {
			keys = append(keys, Project{Root: present.Root, Branch: branch}.Keys()...)
		}
	}
	return slices.ContainsFunc(patterns, func(p sessionkey.Pattern) bool { return slices.ContainsFunc(keys, p.Matches) })
}
