// Package project says which conversations belong to a Claude Code project.
//
// A session key holds only the directory's name, so the conversation's title
// holds its whole path. The first project of a name has the keys
// cc:<name>:<branch>, and any other cc:<name>~<hash of its path>:<branch>.
package project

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
	"lcmd/store"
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
	home, _ := os.UserHomeDir() // with no home, no folder is passed over
	if home != "" {
		home = files.Resolve(home)
	}
	for at := dir; ; at = filepath.Dir(at) {
		// A repository of dotfiles does not make one project of everything below the home.
		if at != dir && (at == home || at == filepath.Dir(at)) {
			break
		}
		if p, ok := repositoryAt(at); ok {
			return p
		}
		if at == filepath.Dir(at) {
			break
		}
	}
	// Claude Code removes the worktrees that it has made.
	dir, _, _ = strings.Cut(dir, "/.claude/worktrees/")
	return Project{Root: cmp.Or(dir, "/"), Branch: NoBranch}
}

// IsAbsolute also takes the paths of a transcript that was written on Windows.
func IsAbsolute(dir string) bool { return filepath.IsAbs(dir) || isWindowsPath(dir) }

func isWindowsPath(dir string) bool {
	return len(dir) > 2 && dir[1] == ':' && (dir[2] == '\\' || dir[2] == '/')
}

// repositoryAt reads the files that gitrepository-layout(5) describes.
func repositoryAt(dir string) (Project, bool) {
	gitDir := filepath.Join(dir, ".git")
	if target, ok := strings.CutPrefix(firstLine(gitDir), "gitdir: "); ok {
		gitDir = resolve(dir, target)
	}
	head := firstLine(filepath.Join(gitDir, "HEAD"))
	p := Project{Root: dir, Branch: NoBranch}
	// With reftables, HEAD names the branch .invalid.
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok && branch != ".invalid" {
		p.Branch = branch
	}
	if common := firstLine(filepath.Join(gitDir, "commondir")); common != "" {
		p.Root = strings.TrimSuffix(files.Resolve(resolve(gitDir, common)), "/.git")
	}
	return p, head != ""
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// firstLine is empty for what cannot be read.
func firstLine(path string) string {
	text, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(line)
}

// Name is the directory's name, as a session key holds it.
func (p Project) Name() string {
	root := strings.TrimRight(p.Root, `/\`)
	if root == "" {
		return "root"
	}
	return strings.ReplaceAll(root[strings.LastIndexAny(root, `/\`)+1:], ":", "_")
}

// Prefix starts the key of each of the project's conversations, and of some others.
func (p Project) Prefix() string { return "cc:" + p.Name() }

// Key returns the session key of the project's branch, given the conversations whose keys start with Prefix.
func (p Project) Key(known []store.Titled) string { return p.namespace(known) + p.Branch }

// Keys returns both keys that the project's branch can have.
func (p Project) Keys() []string {
	plain, marked := p.namespaces()
	return []string{plain + p.Branch, marked + p.Branch}
}

func (p Project) namespaces() (plain, marked string) {
	hash := sha256.Sum256([]byte(p.Root))
	return p.Prefix() + ":", fmt.Sprintf("%s~%x:", p.Prefix(), hash[:4])
}

func (p Project) namespace(known []store.Titled) string {
	plain, marked := p.namespaces()
	if slices.ContainsFunc(known, func(c store.Titled) bool {
		return strings.HasPrefix(c.SessionKey, marked) || strings.HasPrefix(c.SessionKey, plain) && hasOwner(c) && c.Title != p.Root
	}) {
		return marked
	}
	return plain
}

// hasOwner is false for the conversations of other importers, which record no path.
func hasOwner(c store.Titled) bool { return IsAbsolute(c.Title) }

// Conversations returns the project's conversations on all branches, the most
// recent first, and the key of its present branch. There may be none.
func (p Project) Conversations(ctx context.Context, db *store.Store) (own []store.Conversation, key string, err error) {
	known, err := db.Titles(ctx, p.Prefix())
	namespace := p.namespace(known)
	for _, c := range known {
		if c.Title == p.Root || !hasOwner(c) && strings.HasPrefix(c.SessionKey, namespace) {
			own = append(own, c.Conversation)
		}
	}
	return own, namespace + p.Branch, err
}
