package gitdir

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Checkouts are the recent changes of branch in a work tree, oldest first.
type Checkouts []checkout

type checkout struct {
	at time.Time
	// from is the branch that was left, or a commit's name.
	from string
}

// CheckoutsOf reads the end of a work tree's reflog. What cannot be read is left out.
func CheckoutsOf(gitDir string) (all Checkouts) {
	file, err := openPlain(filepath.Join(gitDir, "logs", "HEAD"))
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-longestRead, io.SeekEnd) // a shorter log is read from its start
	log, _ := io.ReadAll(io.LimitReader(file, longestRead))
	for at, entry := range reflogEntries(string(log)) {
		if move, isCheckout := strings.CutPrefix(entry.action, "checkout: moving from "); isCheckout {
			from, _, _ := strings.Cut(move, " ")
			all = append(all, checkout{at, from})
		}
	}
	return all
}

// BranchAt returns the branch at a time, which is empty for a detached head. It reports false if there has been no checkout since.
func (all Checkouts) BranchAt(at time.Time) (branch string, wasLeft bool) {
	i := slices.IndexFunc(all, func(c checkout) bool { return c.at.After(at) })
	switch {
	case i < 0:
		return "", false
	case objectName(all[i].from) != "":
		return "", true
	}
	return all[i].from, true
}
