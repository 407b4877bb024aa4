package ingest

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/ingest/transcript"
)

// site is where a session began.
type site struct {
	dir, branch string
	transcript.Checkout
}

func siteOf(m *transcript.Message) site { return site{m.Dir, m.Branch, m.Checkout} }

// locate returns the root of a session's project if the directory does not lead there: it was a worktree that has been removed,
// or is known only by a hash. Otherwise it is empty.
func (r *run) locate(ctx context.Context, s *source, b site) string {
	if b.DirHash != "" {
		here, _ := os.Getwd() // it is only one more guess
		return transcript.DirWithHash(b.DirHash, slices.Concat(r.catalog.Roots(), r.otherDirs(), []string{here}))
	}
	root := r.projects.find(b.dir).Root
	if !filepath.IsAbs(b.dir) || !isGone(root) || r.catalog.WasSeenAt(root) {
		return ""
	}
	if r.db != nil {
		// A session that was begun in the store stays where it is.
		if joined := r.catalog.RootOf(r.sessionStart(ctx, s)); joined != "" {
			return joined
		}
	}
	if _, isKnown := r.repositories[b.dir]; !isKnown {
		r.repositories[b.dir] = r.repositoryOf(root, b)
	}
	return r.repositories[b.dir]
}

// repositoryOf asks all the sessions that began in a removed directory, as some hosts record nothing of git.
func (r *run) repositoryOf(root string, own site) string {
	var roots []string
	for _, dir := range r.otherDirs() {
		roots = append(roots, r.projects.find(dir).Root)
	}
	asked := map[site]bool{}
	for _, b := range append([]site{own}, r.sites...) {
		if b.dir != own.dir || asked[b] {
			continue
		}
		asked[b] = true
		if b.Repository != "" {
			return b.Repository
		}
		removed := claudecode.Removed{Dir: root, Branch: b.branch, Commit: b.Commit, Remote: b.Remote}
		if found := r.catalog.RepositoryOf(removed, roots); found != "" {
			return found
		}
	}
	return ""
}

// otherDirs returns the directories in which this import's sessions began.
func (r *run) otherDirs() (dirs []string) {
	for _, b := range r.sites {
		if filepath.IsAbs(b.dir) {
			dirs = append(dirs, b.dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// branchOf goes by the branch that a message names, unless another has been checked out since its session began.
func (r *run) branchOf(dir string, m *transcript.Message) string {
	logged := r.branchAt(dir, m.At)
	if m.Branch != "" && logged == r.branchAt(dir, m.Began) {
		return m.Branch
	}
	return logged
}

// branchAt returns the branch that was checked out in a directory at a time, as far as its reflog shows.
func (r *run) branchAt(dir string, at time.Time) string {
	if !filepath.IsAbs(dir) || isGone(dir) {
		return claudecode.NoBranch
	}
	if _, isRead := r.checkouts[dir]; !isRead {
		r.checkouts[dir] = claudecode.CheckoutsIn(dir)
	}
	if branch, wasLeft := r.checkouts[dir].BranchAt(at); wasLeft {
		return cmp.Or(branch, claudecode.NoBranch)
	}
	return r.projects.find(dir).Branch
}
