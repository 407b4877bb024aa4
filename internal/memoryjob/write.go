package memoryjob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"lcmd/internal/gitfile"
	"lcmd/memoryfile"
)

// rewrite is one commit's worth of edits, the memory file's first. Its JSON form is stored.
type rewrite struct {
	Message string         `json:"message"`
	Edits   []gitfile.Edit `json:"edits"`
}

// afterStep lets tests stop a write between any two of its steps.
var afterStep = func(string) {}

// write commits the file as found, rewrites it and its archive, and commits the rewrite.
func (o *opened) write(ctx context.Context, message string, result memoryfile.Result) (gitfile.Commit, error) {
	r := rewrite{message, []gitfile.Edit{{Path: o.real, Before: o.content, After: result.Content}}}
	if result.Archive != "" {
		edit, err := o.archiveEdit(result.Archive)
		if err != nil {
			return gitfile.Commit{}, err
		}
		r.Edits = append(r.Edits, edit)
	}
	return o.carryOut(ctx, r)
}

func (o *opened) carryOut(ctx context.Context, r rewrite) (gitfile.Commit, error) {
	verdict, err := o.route(ctx)
	if err != nil {
		return gitfile.Commit{}, err
	}
	o.withhold()
	if err := o.committer().Preserve(r.Edits); err != nil {
		return gitfile.Commit{}, fmt.Errorf("cannot commit the original, so it was left alone: %w", err)
	}
	afterStep("preserve")
	o.record.Pending = &r
	if err := o.save(); err != nil {
		return gitfile.Commit{}, err
	}
	afterStep("journal")
	// An archive gains lines first and loses them last: at no moment is a line in neither file.
	for _, archive := range r.Edits[1:] {
		if gainsLines(archive) {
			err = o.change(archive.Path, archive.Before, archive.After)
			afterStep("archive")
		}
	}
	if err == nil {
		err = o.replace(ctx, verdict, r.Edits[0].After)
		afterStep("replace")
	}
	if err != nil {
		return gitfile.Commit{}, errors.Join(err, o.recover())
	}
	return o.finish()
}

func gainsLines(archive gitfile.Edit) bool { return len(archive.After) > len(archive.Before) }

// change takes an archive from one content to another, where nil is no file.
func (o *opened) change(path string, from, to []byte) error {
	switch {
	case from == nil:
		return memoryfile.Create(path, to, o.real)
	case to != nil:
		return memoryfile.Replace(path, from, to)
	case !holds(path, from):
		return memoryfile.ErrChanged
	}
	return os.Remove(path)
}

func holds(path string, content []byte) bool {
	current, err := os.ReadFile(path)
	return err == nil && bytes.Equal(current, content)
}

// finish commits the pending rewrite, which the memory file has had.
func (o *opened) finish() (gitfile.Commit, error) {
	for _, archive := range o.record.Pending.Edits[1:] {
		if gainsLines(archive) || !holds(archive.Path, archive.Before) {
			continue
		}
		if err := errors.Join(memoryfile.RemoveTemp(archive.Path), o.change(archive.Path, archive.Before, archive.After)); err != nil {
			return gitfile.Commit{}, err
		}
		afterStep("archive")
	}
	commit, err := o.committer().Record(o.record.Pending.Message, o.record.Pending.Edits)
	if err != nil {
		return commit, fmt.Errorf("it was rewritten, and the next run will try again to commit that: %w", err)
	}
	afterStep("record")
	o.record.Pending = nil
	return commit, o.save()
}

// recover completes a rewrite that reached the disk, and takes back one that did not.
func (o *opened) recover() error {
	if err := errors.Join(memoryfile.RemoveTemp(o.real), o.history.Recover(o.real)); err != nil || o.record.Pending == nil {
		return err
	}
	edits := o.record.Pending.Edits
	current, err := memoryfile.Read(o.real)
	if err != nil {
		return err
	}
	// The agent may have appended since. If it has done more, its version is committed as found.
	isBefore := bytes.HasPrefix(current, edits[0].Before)
	isAfter := bytes.HasPrefix(current, edits[0].After)
	// If both fit, the longer one is what the file holds.
	wasWritten := isAfter && (!isBefore || len(edits[0].After) > len(edits[0].Before))
	if wasWritten {
		_, err := o.finish()
		return err
	}
	for _, archive := range edits[1:] {
		err = memoryfile.RemoveTemp(archive.Path)
		isStillInFile := gainsLines(archive) && memoryfile.StillHolds(current, edits[0].Before, archive.After[len(archive.Before):])
		if err == nil && isStillInFile && holds(archive.Path, archive.After) {
			err = o.change(archive.Path, archive.After, archive.Before)
		}
	}
	if err != nil {
		return err
	}
	o.record.Pending = nil
	return o.save()
}
