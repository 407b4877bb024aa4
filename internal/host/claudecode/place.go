package claudecode

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"lcmd/internal/gitdir"
)

// place is what lies at a project's root now.
type place struct {
	root string
	// kind is empty if nothing is there.
	kind kind
	// stamp tells its git folder, or else the folder itself, from any other on this disk. A rename keeps it.
	stamp string
	// folderStamp and folderBorn are those of the root. Both may be unknown.
	folderStamp string
	folderBorn  time.Time

	gitDir string
	gitdir.Fingerprint
	objects map[string]bool
}

func inspect(root string) *place {
	p := &place{root: root, objects: map[string]bool{}}
	if info, err := os.Stat(root); err != nil || !info.IsDir() || !filepath.IsAbs(root) {
		return p
	}
	p.folderBorn = bornAt(root)
	p.folderStamp = stampOf(root, p.folderBorn)
	p.gitDir = objectsFolderOf(root)
	if p.gitDir == "" {
		p.kind = folder
		p.stamp = p.folderStamp
		return p
	}
	p.kind = repository
	p.Fingerprint = gitdir.FingerprintOf(p.gitDir)
	p.stamp = stampOf(p.gitDir, cmp.Or(bornAt(p.gitDir), p.Made))
	return p
}

// objectsFolderOf returns the git folder of a root, which is the root itself if only worktrees of it are checked out.
func objectsFolderOf(root string) string {
	for _, dir := range []string{gitdir.At(root).GitDir, root} {
		if info, err := os.Stat(filepath.Join(dir, "objects")); err == nil && info.IsDir() && gitdir.Head(dir) != "" {
			return dir
		}
	}
	return ""
}

// stampOf needs the time, as file systems soon give a deleted folder's number to another.
func stampOf(dir string, born time.Time) string {
	var info syscall.Stat_t
	if born.IsZero() || syscall.Stat(dir, &info) != nil {
		return ""
	}
	return fmt.Sprintf("%x-%x", info.Ino, born.UnixNano())
}

// since is the earliest time at which the place is known to have existed. It may be unknown.
func (p *place) since() time.Time {
	if p.kind != repository {
		return p.folderBorn
	}
	// The reflog has whole seconds.
	if logged := p.Logged.Add(time.Second); !p.Logged.IsZero() && logged.Before(p.Made) {
		return logged
	}
	return p.Made
}

// cannotHaveSeen reports whether work that ended at a time was surely done in something else at this path.
// A clone may stand for an earlier one, and a folder may have been at work before its git init.
func (p *place) cannotHaveSeen(ended time.Time) bool {
	return p.IsBornHere && ended.Before(p.since()) && ended.Before(p.folderBorn)
}

func (p *place) has(commit string) bool {
	found, isKnown := p.objects[commit]
	if !isKnown {
		found = gitdir.HasObject(p.gitDir, commit)
		p.objects[commit] = found
	}
	return found
}

// continues reports whether the place is the recorded one, or has taken over from it at the same path.
func (p *place) continues(r record) bool {
	switch {
	case r.hasStamp(p.stamp):
		return true
	case r.Kind == folder:
		// Where a folder has no stamp, nothing shows that it was replaced.
		return p.kind == folder || r.Stamps == nil || r.hasStamp(p.folderStamp)
	case r.Kind != repository || p.kind != repository:
		return false
	case r.Origin != "" && r.Origin == p.Origin, p.has(r.Own):
		return true
	case r.Tip == "":
		return r.Made.Equal(p.Made)
	}
	// Projects from one template share the commits that they started with.
	hasOtherOrigin := r.Origin != "" && p.Origin != ""
	return p.has(r.Tip) && !hasOtherOrigin
}

// carriesWorkOf reports whether the place is a copy of the recorded repository, or a clone of its origin with the commits made in it.
func (p *place) carriesWorkOf(r record) bool {
	if r.Kind != repository || p.kind != repository {
		return false
	}
	isCopy := r.Made.Equal(p.Made) || r.Own != "" && r.Own == p.Own
	isClone := r.Own != "" && r.Origin != "" && r.Origin == p.Origin
	return (isCopy || isClone) && (r.Tip == "" || p.has(r.Tip))
}
