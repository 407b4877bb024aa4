package claudecode

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/gitdir"
)

// Removed is what a session says of a working directory that has gone. All but Dir may be empty.
type Removed struct {
	Dir, Branch string
	// Commit was checked out there, and Remote is the address of its origin.
	Commit, Remote string
}

// trunks are the branches that repositories have in common, and so tell nothing.
var trunks = []string{"", NoBranch, "main", "master", "trunk", "develop", "dev"}

// RepositoryOf returns the root of the repository of which a removed directory was a worktree, or is empty unless exactly one fits.
// It looks among the projects on record, those of some other directories, and the directory's neighbours.
func (c Catalog) RepositoryOf(w Removed, others []string) string {
	repositories := c.repositories(slices.Concat(c.Roots(), others, neighboursOf(w.Dir)))
	// The surest evidence comes first.
	for _, fits := range []func(*place) bool{w.isListedBy, w.sharesHistoryWith, w.isNamedAfter} {
		fitting := slices.DeleteFunc(slices.Clone(repositories), func(p *place) bool { return !fits(p) })
		if len(fitting) > 1 {
			fitting = slices.DeleteFunc(fitting, func(p *place) bool { return !w.hasBranchIn(p) })
		}
		if len(fitting) == 1 {
			return fitting[0].root
		}
	}
	return ""
}

// Roots returns the paths at which the projects on record were last seen.
func (c Catalog) Roots() (roots []string) {
	for _, h := range c.histories {
		if h.root != "" {
			roots = append(roots, h.root)
		}
	}
	return roots
}

// RootOf returns the root of the project that has a conversation, which may be unknown.
func (c Catalog) RootOf(key string) string {
	if h := c.named(namespaceOf(key)); h != nil {
		return h.root
	}
	return ""
}

// WasSeenAt reports whether a project on record was found at a root, which is then known not to have been a worktree.
func (c Catalog) WasSeenAt(root string) bool {
	return c.first(func(h *projectHistory) bool { return h.Kind != "" && h.wasAt(root) }) != nil
}

func (c Catalog) repositories(roots []string) (found []*place) {
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		if p := c.disk.at(root); p.kind == repository {
			found = append(found, p)
		}
	}
	return found
}

// neighboursOf returns the repositories beside a directory and beside its parent, as worktrees may have a folder to themselves.
func neighboursOf(dir string) (roots []string) {
	for _, parent := range []string{filepath.Dir(dir), filepath.Dir(filepath.Dir(dir))} {
		entries, _ := os.ReadDir(parent) // it may have gone too
		for _, entry := range entries {
			root := filepath.Join(parent, entry.Name())
			if info, err := os.Stat(filepath.Join(root, ".git")); err == nil && info.IsDir() {
				roots = append(roots, root)
			}
		}
	}
	return roots
}

// isListedBy holds for a worktree that was deleted without git.
func (w Removed) isListedBy(p *place) bool {
	return slices.ContainsFunc(gitdir.Worktrees(p.gitDir), func(root string) bool { return strings.HasPrefix(w.Dir+"/", root+"/") })
}

// sharesHistoryWith also asks for the origin, as projects from one template share their first commits.
func (w Removed) sharesHistoryWith(p *place) bool {
	return w.Commit != "" && p.Origin == gitdir.OriginOf(w.Remote) && p.has(w.Commit)
}

// isNamedAfter wants two of three signs: the path names the repository, the path names the branch, and the repository has the branch.
func (w Removed) isNamedAfter(p *place) bool {
	if w.Commit != "" || slices.Contains(trunks, w.Branch) {
		return false
	}
	// The folders above the repository are in both paths anyway.
	path := wordsOf(strings.TrimPrefix(w.Dir, filepath.Dir(p.root)))
	namesRepository := strings.Contains(path, wordsOf(filepath.Base(p.root)))
	namesBranch := strings.Contains(path, wordsOf(filepath.Base(w.Branch)))
	return namesRepository && namesBranch || (namesRepository || namesBranch) && w.hasBranchIn(p)
}

func (w Removed) hasBranchIn(p *place) bool {
	return filepath.IsLocal(w.Branch) && slices.ContainsFunc([]string{"refs/heads/", "refs/remotes/origin/"}, func(prefix string) bool {
		tip, _, _ := gitdir.Ref(p.gitDir, prefix+w.Branch) // what cannot be read is no sign
		return tip != ""
	})
}

// wordsOf has a space around each word, so that only whole words match.
func wordsOf(name string) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	return " " + strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), " ") + " "
}
