package gitfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// job is one call of Preserve or Record.
type job struct {
	*history
	keeper        Keeper
	edits         []Edit
	paths         []string
	before, after []plumbing.Hash // zero for a file that does not exist
	recent        []entry         // our latest commits, newest first
	order         int64           // the highest order in use
}

func (k Keeper) begin(edits []Edit) (*job, error) {
	if len(edits) == 0 {
		return nil, errors.New("there is no file to commit")
	}
	j := &job{keeper: k, edits: edits}
	for _, e := range edits {
		path := filepath.Clean(e.Path)
		if !filepath.IsAbs(path) || slices.Contains(j.paths, path) {
			return nil, fmt.Errorf("cannot commit %q: each path must be absolute and given once", e.Path)
		}
		j.paths = append(j.paths, path)
		j.before = append(j.before, blobID(e.Before))
		j.after = append(j.after, blobID(e.After))
	}
	// A commit left unfinished keeps us out of the workspace's repository, but
	// the audit repository still serves.
	_ = recoverWorkspace(j.paths[0])
	err := k.recoverAudit(j.paths[0])
	if err != nil {
		return nil, err
	}
	j.history, err = k.openHistory(j.paths[0])
	if err != nil {
		return nil, err
	}
	j.recent, err = j.timeline(repeatDepth)
	if err != nil {
		j.close()
		return nil, fmt.Errorf("read the history of %s: %w", j.paths[0], err)
	}
	if len(j.recent) > 0 {
		j.order = j.recent[0].note.order
	}
	return j, nil
}

func (j *job) asFound() note {
	return note{text: "Save " + quote(filepath.Base(j.paths[0])) + " as found\n\n" +
		"lcmd is about to rewrite it. This commit keeps the original."}
}

// content returns what a commit with this note holds for edit i.
func (j *job) content(n note, i int) []byte {
	if n.rewrite {
		return j.edits[i].After
	}
	return j.edits[i].Before
}

// nextOrder follows the clock, but never backwards.
func (j *job) nextOrder() int64 {
	j.order = max(j.order+1, time.Now().UnixNano())
	return j.order
}
