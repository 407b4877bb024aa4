package memoryjob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lcmd/internal/gitfile"
	"lcmd/memoryfile"
)

const revertNote = "This takes back lcmd's commit "

// Commit is a rewrite in a file's history.
type Commit struct {
	ID         string    `json:"id"`
	File       string    `json:"file"`
	Time       time.Time `json:"time"`
	Repository string    `json:"repository"`
	// Why is set, when a commit is made, if the workspace's own repository could not be used.
	Why     string `json:"why_private,omitempty"`
	Message string `json:"message"`

	file   file
	commit gitfile.Commit
}

func (f file) describe(c gitfile.Commit) *Commit {
	return &Commit{ID: c.ID, File: f.Path, Time: c.Time, Repository: c.Repository, Why: c.Why, Message: c.Message, file: f, commit: c}
}

// Log lists our rewrites of all the files, newest first.
func (k *Keeper) Log() ([]*Commit, error) {
	all := []*Commit{}
	for _, f := range k.files() {
		if f.err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, f.err)
		}
		commits, err := k.history.Log(f.real)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		for _, c := range commits {
			all = append(all, f.describe(c))
		}
	}
	slices.SortStableFunc(all, func(a, b *Commit) int { return b.Time.Compare(a.Time) })
	return all, nil
}

// ErrNoRewrite means that there is no rewrite to show or to take back.
var ErrNoRewrite = errors.New("lcmd has no rewrite of a memory file on record")

// pick returns the commit whose id starts with prefix or, with no prefix, the newest that passes.
func (k *Keeper) pick(prefix string, passes func(c *Commit, all []*Commit) bool) (*Commit, error) {
	all, err := k.Log()
	if err != nil {
		return nil, err
	}
	matches := slices.DeleteFunc(slices.Clone(all), func(c *Commit) bool {
		if prefix == "" {
			return !passes(c, all)
		}
		return !strings.HasPrefix(c.ID, strings.ToLower(prefix))
	})
	switch {
	case prefix == "" && len(matches) == 0:
		return nil, ErrNoRewrite
	case len(matches) == 0:
		return nil, fmt.Errorf("no rewrite has the id %q; `lcmd memory log` lists them", prefix)
	case prefix != "" && len(matches) > 1:
		return nil, fmt.Errorf("%d rewrites have an id that starts with %q; `lcmd memory log` lists them", len(matches), prefix)
	}
	return matches[0], nil
}

// Diff returns a rewrite, by default the newest, and its diff with secrets masked.
func (k *Keeper) Diff(id string) (*Commit, string, error) {
	c, err := k.pick(id, func(*Commit, []*Commit) bool { return true })
	if err != nil {
		return nil, "", err
	}
	edits, err := k.history.Edits(c.commit)
	var diff strings.Builder
	for _, edit := range edits {
		fmt.Fprintf(&diff, "--- %[1]s\n+++ %[1]s\n%s", edit.Path, maskedDiff(edit.Before, edit.After))
	}
	return c, diff.String(), err
}

func stillStands(c *Commit, all []*Commit) bool {
	isRevert := strings.Contains(c.Message, "\n"+revertNote)
	isReverted := slices.ContainsFunc(all, func(other *Commit) bool { return strings.Contains(other.Message, "\n"+revertNote+c.ID) })
	return !isRevert && !isReverted
}

// Revert takes back a rewrite, by default the newest that still stands. It keeps
// what has been written since, and no later run removes those lines again.
func (k *Keeper) Revert(ctx context.Context, id string) (*Commit, error) {
	for _, f := range k.files() {
		if o, err := k.open(f); err == nil {
			if err := o.recover(); err != nil {
				return nil, fmt.Errorf("%s: %w", f.Path, err)
			}
		}
	}
	c, err := k.pick(id, stillStands)
	if err != nil {
		return nil, err
	}
	commit, err := k.revert(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.File, err)
	}
	return commit, nil
}

func (k *Keeper) revert(ctx context.Context, c *Commit) (*Commit, error) {
	edits, err := k.history.Edits(c.commit)
	if err != nil {
		return nil, err
	}
	o, err := k.open(c.file)
	if err != nil {
		return nil, err
	}
	before, after := edits[0].Before, edits[0].After
	lost := memoryfile.Lost(before, after)
	if isMove := len(edits) > 1; isMove {
		lost = append(lost, memoryfile.ArchivedIDs(before, lost)...)
	}
	o.protect(lost)
	o.protectIndex(before, after)
	o.protectRules(before, after)
	o.isReverting = true
	restored := memoryfile.Revert(before, after, o.content)
	if bytes.Equal(restored, o.content) {
		return nil, errors.Join(errors.New("it already has every line that this rewrite removed"), o.save())
	}
	r := rewrite{Message: fmt.Sprintf("Revert a rewrite of %s\n\n%s%s.\n", filepath.Base(o.Path), revertNote, c.ID)}
	r.Edits = []gitfile.Edit{{Path: o.real, Before: o.content, After: restored}}
	for _, move := range edits[1:] {
		undo, name, ok := o.withoutMove(move)
		if !ok {
			continue
		}
		r.Edits = append(r.Edits, undo)
		if hasLaterMoves := len(undo.After) > len(move.Before); hasLaterMoves {
			r.Edits[0].After = memoryfile.WithPointer(restored, name)
		}
	}
	commit, err := o.carryOut(ctx, r)
	return o.describe(commit), err
}
