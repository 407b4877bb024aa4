package gitfile

import (
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"time"

	"lcmd/internal/gitdir"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// logDepth is how many of the workspace's commits Log reads. Beyond it, ours
// are found through the reflog.
const logDepth = 10_000

// entry is a commit of ours.
type entry struct {
	Commit
	note       note
	repo       *repository
	id, parent plumbing.Hash
	abandoned  bool // in the reflog, but not in HEAD's history
}

func (r *repository) entry(c *object.Commit) entry {
	n := parseNote(c.Message)
	e := entry{note: n, repo: r, id: c.Hash, Commit: Commit{
		ID: c.Hash.String(), Repository: cmp.Or(r.Root, r.GitDir), Message: n.text,
		Time: c.Author.When.Local(), Private: r.private(), Why: n.why,
	}}
	if len(c.ParentHashes) > 0 {
		e.parent = c.ParentHashes[0]
	}
	return e
}

// paths returns the absolute paths of the commit's files.
func (e entry) paths() []string {
	paths := make([]string, len(e.note.files))
	for i, file := range e.note.files {
		paths[i] = filepath.Join(e.repo.Root, file)
	}
	return paths
}

func (e entry) isAbout(path string) bool {
	return len(e.note.files) > 0 && e.paths()[0] == path
}

// history is the two repositories of one memory file.
type history struct {
	path      string
	audit     *repository // nil without a folder for it
	workspace *repository // nil if missing says why
	missing   error
}

func (k Keeper) openHistory(path string) (*history, error) {
	if !filepath.IsAbs(path) {
		return nil, errors.New("the path " + quote(path) + " is not absolute")
	}
	h := &history{path: filepath.Clean(path), audit: k.auditRepository(path)}
	h.workspace, h.missing = discover(h.path)
	return h, nil
}

func (h *history) close() {
	for _, r := range []*repository{h.audit, h.workspace} {
		if r != nil {
			r.objects.close()
		}
	}
}

// timeline returns our commits of the file, newest first.
func (h *history) timeline(depth int) ([]entry, error) {
	var entries []entry
	if h.audit != nil {
		tip, err := h.audit.tip(auditBranch)
		if err != nil {
			return nil, err
		}
		limit := depth
		if depth == logDepth {
			limit = math.MaxInt // every commit there is ours
		}
		entries, _, err = h.audit.walk(tip, h.path, limit)
		if err != nil {
			return nil, err
		}
	}
	if h.workspace != nil {
		entries = append(entries, h.workspace.search(h.path, depth)...)
	}
	// After a rebase one commit has two IDs; the one in HEAD's history comes first.
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.note.order, a.note.order) })
	return slices.CompactFunc(entries, func(a, b entry) bool { return a.note.order == b.note.order }), nil
}

// walk reads up to limit commits from tip back, and goes on past unreadable
// ones. If it stops at the limit, horizon is the date of the last one read.
func (r *repository) walk(tip plumbing.Hash, path string, limit int) (found []entry, horizon time.Time, err error) {
	if tip.IsZero() {
		return nil, horizon, nil
	}
	queue := []plumbing.Hash{tip}
	seen := map[plumbing.Hash]bool{tip: true}
	for i := 0; i < len(queue) && i < limit; i++ {
		c, readErr := r.objects.commit(queue[i])
		if readErr != nil {
			err = readErr
			continue
		}
		horizon = c.Committer.When
		if e := r.entry(c); e.isAbout(path) {
			found = append(found, e)
		}
		for _, parent := range c.ParentHashes {
			if !seen[parent] {
				seen[parent] = true
				queue = append(queue, parent)
			}
		}
	}
	if len(queue) <= limit {
		horizon = time.Time{}
	}
	return found, horizon, err
}

// search finds what it can in the workspace's repository. Errors are expected:
// a shallow clone lacks parents, and some formats we cannot read at all.
func (r *repository) search(path string, depth int) []entry {
	at, _ := r.head()
	found, horizon, _ := r.walk(at.commit, path, depth)
	for _, id := range r.loggedCommits() {
		if c, err := r.objects.commit(id); err == nil {
			if e := r.entry(c); e.isAbout(path) {
				e.abandoned = c.Committer.When.After(horizon)
				found = append(found, e)
			}
		}
	}
	return found
}

func readEdits(c Commit) ([]Edit, error) {
	id, err := parseID(c.ID)
	if err != nil {
		return nil, err
	}
	r := openAudit(c.Repository)
	if !c.Private {
		r, err = openWorkspace(gitdir.At(c.Repository))
		if err != nil {
			return nil, err
		}
	}
	defer r.objects.close()

	commit, err := r.objects.commit(id)
	if err != nil {
		return nil, err
	}
	e := r.entry(commit)
	// The caller may write to these paths, and a pulled commit can claim anything.
	outside := func(file string) bool { return !r.private() && !plainName(file) }
	if !e.note.rewrite || slices.ContainsFunc(e.note.files, outside) {
		return nil, errors.New("it is not a rewrite by lcmd")
	}
	paths := e.paths()
	before, errBefore := r.objects.versions(e.parent, r.names(paths))
	after, errAfter := r.objects.versions(e.id, r.names(paths))
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	edits := make([]Edit, len(paths))
	for i, path := range paths {
		edits[i].Path = path
		edits[i].Before, errBefore = r.objects.blob(before[i].ID)
		edits[i].After, errAfter = r.objects.blob(after[i].ID)
		if err := errors.Join(errBefore, errAfter); err != nil {
			return nil, err
		}
	}
	return edits, nil
}
