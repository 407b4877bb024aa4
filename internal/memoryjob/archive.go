package memoryjob

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lcmd/internal/files"
	"lcmd/internal/gitfile"
	"lcmd/internal/host/openclaw"
	"lcmd/memoryfile"
)

// archiveName is in the folder that the host's search covers. It passes over an archive that is
// full, and one that the agent has written: our edit would cost that OpenClaw's trust.
func (o *opened) archiveName() (string, error) {
	const fullAt = memoryfile.MaxBytes / 4
	folder := openclaw.NotesFolder + "/"
	if o.isClaudeCodes() {
		folder = ""
	}
	name := folder + "MEMORY-archive.md"
	for n := 2; ; n++ {
		trust, err := o.host.Trust(o.workspace(), name, nil)
		if err != nil {
			return "", err
		}
		info, err := os.Stat(filepath.Join(o.workspace(), name))
		isFull := err == nil && info.Size() > fullAt
		if trust == openclaw.NoRecord && !isFull {
			return name, nil
		}
		name = fmt.Sprintf("%sMEMORY-archive-%d.md", folder, n)
	}
}

func (o *opened) archivePath() (string, error) {
	name, err := o.archiveName()
	return files.Resolve(filepath.Join(o.workspace(), name)), err
}

// archiveEdit adds text to the archive, under a heading that tells whoever finds it that it is old.
func (o *opened) archiveEdit(text string) (gitfile.Edit, error) {
	path, err := o.archivePath()
	if err != nil {
		return gitfile.Edit{}, err
	}
	before, err := readArchive(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return gitfile.Edit{}, fmt.Errorf("%s: %w", path, err)
	}
	added := fmt.Sprintf("# Moved from %s on %s; may be out of date\n\n%s", filepath.Base(o.Path), time.Now().Format(time.DateOnly), text)
	if len(before) > 0 && !bytes.HasSuffix(before, []byte("\n")) {
		added = "\n\n" + added
	}
	return gitfile.Edit{Path: path, Before: before, After: append(bytes.Clone(before), added...)}, nil
}

func readArchive(path string) ([]byte, error) {
	if err := memoryfile.Writable(path); err != nil {
		return nil, err
	}
	return memoryfile.Read(path)
}

// withoutMove returns the edit that takes a move's text back out of the archive, and the archive's name.
// There is none if the agent has written the archive, or if that text no longer stands there whole.
func (o *opened) withoutMove(move gitfile.Edit) (undo gitfile.Edit, name string, ok bool) {
	name, err := filepath.Rel(files.Resolve(o.workspace()), move.Path)
	if err != nil {
		return undo, "", false
	}
	trust, trustErr := o.host.Trust(o.workspace(), name, nil)
	current, readErr := readArchive(move.Path)
	added, isAddition := bytes.CutPrefix(move.After, move.Before)
	at := bytes.LastIndex(current, added)
	if trustErr != nil || readErr != nil || trust != openclaw.NoRecord || !isAddition || at < 0 {
		return undo, "", false
	}
	undo = gitfile.Edit{Path: move.Path, Before: current, After: slices.Concat(current[:at], current[at+len(added):])}
	return undo, name, true
}
