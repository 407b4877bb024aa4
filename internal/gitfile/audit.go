package gitfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"lcmd/internal/gitdir"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const (
	auditBranch = "refs/heads/main"
	auditConfig = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n\tsharedRepository = 0600\n"
)

func ownSignature() object.Signature {
	return object.Signature{Name: "lcmd", Email: "lcmd@localhost", When: time.Now()}
}

// auditRepository returns the repository of one memory file, which may not
// exist yet, or nil if there is no folder for it.
func (k Keeper) auditRepository(path string) *repository {
	dir, err := filepath.Abs(k.AuditDir)
	if k.AuditDir == "" || err != nil {
		return nil
	}
	sum := sha256.Sum256([]byte(filepath.Clean(path)))
	folder := strings.Trim(filepath.Base(filepath.Dir(path)), "./")
	return openAudit(filepath.Join(dir, fmt.Sprintf("%.40s-%x.git", folder, sum[:8])))
}

func openAudit(dir string) *repository {
	return &repository{
		Layout:  gitdir.Layout{GitDir: dir, Common: dir},
		objects: objects{common: dir},
		disk:    disk{scratch: dir + ".tmp", mask: 0o077},
	}
}

// auditName names a file from the memory file's folder, avoiding the names
// that git fsck rejects or reads.
func auditName(memoryFile, path string) string {
	name, _ := filepath.Rel(filepath.Dir(memoryFile), path) // both are absolute
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if part == ".." || reservedName(part) {
			parts[i] = "_" + part
		}
	}
	return strings.Join(parts, "/")
}

func reservedName(part string) bool {
	part = strings.ToLower(part)
	return strings.TrimRight(part, ". ") == ".git" || part == "git~1" || part == ".gitmodules"
}

// recoverAudit has only scratch files to remove: with no index and no other
// writer, a commit there takes effect by one rename.
func (k Keeper) recoverAudit(path string) error {
	if r := k.auditRepository(path); r != nil {
		return remove(r.disk.scratch)
	}
	return nil
}

// create builds the repository aside, so that it appears whole or not at all.
func (r *repository) create() error {
	dir := filepath.Join(r.disk.scratch, "new")
	err := errors.Join(
		r.disk.mkdir(filepath.Join(dir, "objects")),
		r.disk.mkdir(filepath.Join(dir, "refs", "heads")),
		r.disk.write(filepath.Join(dir, "config"), []byte(auditConfig), 0o600),
		r.disk.write(filepath.Join(dir, "HEAD"), []byte("ref: "+auditBranch+"\n"), 0o600),
	)
	if err != nil {
		return err
	}
	return rename(dir, r.GitDir)
}

// commitToAudit makes no commit if nothing differs, unless always is set.
func (j *job) commitToAudit(n note, always bool) (Commit, error) {
	r := j.audit
	if r == nil {
		return Commit{}, errors.New("no folder is set for audit repositories")
	}
	tip, err := r.tip(auditBranch)
	if err != nil {
		return Commit{}, err
	}
	names := r.names(j.paths)
	old, err := r.objects.versions(tip, names)
	if err != nil {
		return Commit{}, err
	}
	var changes []change
	for i, name := range names {
		if c := newChange(name, old[i], j.content(n, i), filemode.Regular); c.New != c.Old {
			changes = append(changes, c)
		}
	}
	if len(changes) == 0 && !always {
		return Commit{}, nil
	}
	if !exists(r.GitDir) {
		if err := r.create(); err != nil {
			return Commit{}, err
		}
	}
	n.files = j.paths
	n.order = j.nextOrder()
	made, err := r.storeCommit(tip, changes, ownSignature(), n)
	if err == nil {
		err = r.disk.write(filepath.Join(r.GitDir, auditBranch), []byte(made.ID+"\n"), 0o600)
	}
	if err == nil {
		j.remember(made)
	}
	return made.Commit, errors.Join(err, remove(r.disk.scratch))
}
