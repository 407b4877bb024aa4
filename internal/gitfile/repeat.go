package gitfile

import "slices"

// A repeat follows soon after its original, so the search for one is short.
const (
	repeatDepth   = 200 // commits read in each repository, besides the reflog's
	repeatEntries = 50  // commits of ours whose trees are compared
)

// earlier finds a commit of this very rewrite, unless a later one of ours has
// the files as they were before it. Undone means that the user has put them
// back in HEAD, by a revert, a reset or another branch.
func (j *job) earlier() (found *entry, undone bool) {
	for _, e := range j.recent[:min(len(j.recent), repeatEntries)] {
		r := e.repo
		if r.holds(e.id, j.paths, j.before) {
			break
		}
		isRewriteOfThese := e.note.rewrite && slices.Equal(e.paths(), j.paths)
		if isRewriteOfThese && r.holds(e.id, j.paths, j.after) && r.holds(e.parent, j.paths, j.before) {
			at, err := r.head()
			return &e, err == nil && r.holds(at.commit, j.paths, j.before)
		}
	}
	return nil, false
}

// diskIsBefore tells a late repeat of an undone rewrite from a new rewrite.
// Committing the repeat would reverse the user's revert.
func (j *job) diskIsBefore() bool {
	for i, path := range j.paths {
		if content, err := readOptional(path); err != nil || blobID(content) != j.before[i] {
			return false
		}
	}
	return true
}

// forgetRepeat covers a rewrite that was undone without any commit, as by git
// restore after a private one. Record would take the next for a repeat.
func (j *job) forgetRepeat() error {
	if found, undone := j.earlier(); found == nil || undone {
		return nil
	}
	_, err := j.commitToAudit(j.asFound(), true)
	return err
}

func (j *job) remember(made entry) {
	j.recent = slices.Insert(j.recent, 0, made)
}
