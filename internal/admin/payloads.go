package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"lcmd/internal/payloads"
	"lcmd/store/history"
)

const (
	payloadCheck = "large_files"
	// mostPayloadsNamed keeps the loss of a whole folder from filling the screen.
	mostPayloadsNamed = 20
)

// checkPayloads reads every file that the database names.
func (o Operator) checkPayloads(ctx context.Context, c *Checkup, db *history.Reader) error {
	files, err := db.Files(ctx, nil, history.Filter{})
	if err != nil || len(files) == 0 {
		return err
	}
	folders := payloads.FoldersOf(o.LargeFilesDir, db.Path())
	var faults []Finding
	var unseen, moved []history.File
	for _, f := range files {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		sum, path, err := folders.Read(f, io.Discard)
		switch {
		case errors.Is(err, payloads.ErrLost) && folders.IsOutOfSight(f):
			unseen = append(unseen, f)
		case err != nil || !sum.Fits(f):
			detail := fmt.Sprintf("%s %s; %s", f.ID, payloadFault(f, folders, sum, path, err), payloadCure(f))
			faults = append(faults, Finding{Check: payloadCheck, Level: Damage, Detail: detail, Conversation: f.Conversation})
		case !payloads.IsImported(f) && isMissing(payloads.Recorded(f)):
			moved = append(moved, f)
		}
	}
	c.addPayloadFaults(faults)
	if unseen != nil {
		c.add(payloadCheck, Warning, "%s of the gateway's cannot be found, such as %s; "+
			"set LCM_LARGE_FILES_DIR to that folder as lcmd sees it, or restore it from a backup",
			english.Plural(len(unseen), "large file", ""), unseen[0].Location)
	}
	if moved != nil {
		former := filepath.Dir(filepath.Dir(payloads.Recorded(moved[0])))
		c.add(payloadCheck, Warning, "lcmd finds %s that the gateway will look for in %s; "+
			"unless it runs in a container, make that path a link to %s",
			english.Plural(len(moved), "large file", ""), former, o.LargeFilesDir)
	}
	if faults == nil && unseen == nil {
		c.add(payloadCheck, Sound, "%s whole", english.Plural(len(files), "large file is", "large files are"))
	}
	return nil
}

func payloadFault(f history.File, folders payloads.Folders, sum payloads.Sum, path string, err error) string {
	switch {
	case errors.Is(err, payloads.ErrLost):
		return "is lost: there is no file at " + filepath.Join(folders[0], folders.Place(f))
	case err != nil:
		return fmt.Sprintf("cannot be read: %v", err)
	case sum.Bytes != int64(f.Bytes):
		return fmt.Sprintf("is damaged: %s has %s bytes, not %s", path, humanize.Comma(sum.Bytes), humanize.Comma(int64(f.Bytes)))
	}
	return fmt.Sprintf("is damaged: %s is not what was stored", path)
}

func (c *Checkup) addPayloadFaults(faults []Finding) {
	c.Findings = append(c.Findings, faults[:min(len(faults), mostPayloadsNamed)]...)
	if len(faults) > mostPayloadsNamed {
		c.add(payloadCheck, Damage, "%d large files are lost or damaged in all", len(faults))
	}
}

func payloadCure(f history.File) string {
	if payloads.IsImported(f) {
		return "run `lcmd import` on its transcript again, or restore it from a backup"
	}
	return "restore it from a backup"
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist)
}
