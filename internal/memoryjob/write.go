package memoryjob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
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

// write commits the file as found, rewrites it, and commits the rewrite. If
// archived is not empty, that is first added to the archive.
func (o *opened) write(ctx context.Context, message string, after []byte, archived string) (gitfile.Commit, error) {
	r := rewrite{message, []gitfile.Edit{{Path: o.real, Before: o.content, After: after}}}
	verdict, err := o.route(ctx)
	if err != nil {
		return gitfile.Commit{}, err
	}
	if archived != "" {
		edit, err := o.archiveEdit(archived)
		if err != nil {
			return gitfile.Commit{}, err
		}
		r.Edits = append(r.Edits, edit)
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
	// The archive goes first: at no moment is a moved line in neither file.
	for _, archive := range r.Edits[1:] {
		if archive.Before == nil {
			err = memoryfile.Create(archive.Path, archive.After, o.real)
		} else {
			err = memoryfile.Replace(archive.Path, archive.Before, archive.After)
		}
		afterStep("archive")
	}
	if err == nil {
		err = o.replace(ctx, verdict, after)
		afterStep("replace")
	}
	if err != nil {
		return gitfile.Commit{}, errors.Join(err, o.recover())
	}
	return o.finish()
}

func (o *opened) archiveEdit(text string) (gitfile.Edit, error) {
	path, err := o.archivePath()
	if err != nil {
		return gitfile.Edit{}, err
	}
	before, err := memoryfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return gitfile.Edit{}, fmt.Errorf("%s: %w", path, err)
	}
	if len(before) > 0 && !bytes.HasSuffix(before, []byte("\n")) {
		text = "\n\n" + text
	}
	return gitfile.Edit{Path: path, Before: before, After: append(bytes.Clone(before), text...)}, nil
}

// finish commits the pending rewrite, which is on the disk.
func (o *opened) finish() (gitfile.Commit, error) {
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
		if err == nil && isBefore {
			err = takeBack(archive)
		}
	}
	if err != nil {
		return err
	}
	o.record.Pending = nil
	return o.save()
}

func takeBack(edit gitfile.Edit) error {
	if current, _ := os.ReadFile(edit.Path); !bytes.Equal(current, edit.After) {
		return nil
	}
	if edit.Before == nil {
		return os.Remove(edit.Path)
	}
	return memoryfile.Replace(edit.Path, edit.After, edit.Before)
}
