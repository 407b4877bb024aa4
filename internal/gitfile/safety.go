package gitfile

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

const (
	errLocked refusal = "another git process holds a lock on the repository"
	errMoved  refusal = "the repository changed while lcmd was committing"
)

// view is the workspace's repository at a moment when it was safe to commit to.
type view struct {
	*repository
	config config
	at     head
	index  *index
}

// inspect refuses a repository in which no file may be committed.
func (r *repository) inspect() (*view, error) {
	if !r.ours() {
		return nil, refusal("the repository belongs to another user")
	}
	// A format that we cannot read is the better reason, so it is checked first.
	at, headErr := r.head()
	cfg, err := r.readConfig(at.branch)
	if err != nil {
		return nil, err
	}
	v := &view{repository: r, config: cfg, at: at}
	for _, err := range []error{v.checkFormat(), v.checkSettings(), r.checkIdle(), headErr} {
		if err != nil {
			return nil, err
		}
	}
	switch {
	case at.branch == "":
		return nil, refusal("HEAD is detached")
	case slices.ContainsFunc(r.locks(at.branch), exists):
		return nil, errLocked
	case exists(r.disk.scratch):
		return nil, refusal("an earlier commit by lcmd is unfinished")
	}
	if v.index, err = readIndex(r.indexPath()); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(v.index.entries, indexEntry.conflicted) {
		return nil, refusal("the index has unresolved conflicts")
	}
	return v, nil
}

func (v *view) checkFormat() error {
	if format := v.config["core.repositoryformatversion"]; format != "" && format != "0" && format != "1" {
		return refusal("the repository has format version " + format)
	}
	for key, value := range v.config {
		name, isExtension := strings.CutPrefix(key, "extensions.")
		switch {
		case !isExtension, name == "objectformat" && value == "sha1", name == "refstorage" && value == "files":
		case slices.Contains([]string{"noop", "preciousobjects", "partialclone", "worktreeconfig", "relativeworktrees"}, name):
		default:
			return refusal("the repository uses a format that lcmd cannot write (" + name + " = " + value + ")")
		}
	}
	return nil
}

func (v *view) checkSettings() error {
	// A linked worktree does not inherit core.bare or core.worktree.
	linked := v.gitDir != v.common
	worktree := v.config["core.worktree"]
	switch {
	case !linked && v.config.enabled("core.bare", false),
		!linked && worktree != "" && resolve(v.gitDir, worktree) != v.root:
		return refusal("the file is not in the repository's work tree")
	case v.config.enabled("commit.gpgsign", false):
		return refusal("the repository's commits must be signed")
	case v.config.enabled("core.sparsecheckout", false):
		return refusal("the repository is a sparse checkout")
	case v.config.enabled("core.sharedrepository", false) && v.config["core.sharedrepository"] != "umask":
		return refusal("the repository is shared with other users")
	case v.config["attr.tree"] != "":
		return refusal("the repository takes its attributes from a tree")
	}
	return nil
}

func (r *repository) checkIdle() error {
	for _, state := range []struct{ file, what string }{
		{"rebase-apply/applying", "git am"},
		{"rebase-apply", "a rebase"},
		{"rebase-merge", "a rebase"},
		{"MERGE_HEAD", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"},
		{"REVERT_HEAD", "a revert"},
		{"sequencer", "a cherry-pick or revert"},
		{"BISECT_LOG", "a bisect"},
	} {
		if exists(filepath.Join(r.gitDir, state.file)) {
			return refusal(state.what + " is in progress")
		}
	}
	return nil
}

// plainName reports whether a name stays in the work tree and out of git's own files.
func plainName(name string) bool {
	return filepath.IsLocal(name) && !slices.ContainsFunc(strings.Split(name, "/"), reservedName)
}

// checkFile looks at both Before and After, so that Preserve and Record choose
// the same repository. Old is the file's version in HEAD.
func (v *view) checkFile(name string, old version, edit Edit, secrets func([]byte) []string) error {
	if !plainName(name) {
		return refusal(name + " is not in the repository's work tree")
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if exists(filepath.Join(v.root, dir, ".git")) {
			return refusal(name + " is in another repository")
		}
	}
	if err := v.checkIndex(name, old); err != nil {
		return err
	}
	switch {
	case old.absent() && edit.Before == nil && edit.After == nil:
		return nil
	case old.absent():
		if err := v.checkUntracked(name); err != nil {
			return err
		}
	case old.Mode != filemode.Regular && old.Mode != filemode.Executable:
		return refusal(name + " is not a regular file in HEAD")
	}
	crlf := bytes.Contains(edit.Before, []byte("\r\n")) || bytes.Contains(edit.After, []byte("\r\n"))
	if err := v.checkConversion(name, crlf); err != nil || secrets == nil {
		return err
	}
	return v.checkSecrets(name, old, slices.Concat(secrets(edit.Before), secrets(edit.After)))
}

// checkSecrets compares whole lines: a value that stands somewhere in HEAD may not be known there as a password.
func (v *view) checkSecrets(name string, old version, suspect []string) error {
	if len(suspect) == 0 {
		return nil
	}
	content, err := v.objects.blob(old.ID)
	if err != nil {
		return err
	}
	committed := map[string]bool{}
	for line := range strings.Lines(string(content)) {
		committed[bare(line)] = true
	}
	if slices.ContainsFunc(suspect, func(line string) bool { return !committed[bare(line)] }) {
		return refusal(name + " has a line that may hold a secret and is not yet committed")
	}
	return nil
}

func bare(line string) string { return strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")) }

func (v *view) checkIndex(name string, old version) error {
	e, found := v.index.find(name)
	switch {
	case found && e.hidden():
		return refusal(name + " is marked skip-worktree or assume-unchanged")
	case v.index.version(name) != old:
		return refusal(name + " has a staged change")
	case !found && v.index.obstructs(name, v.config.enabled("core.ignorecase", false)):
		return refusal("the index has something else in the place of " + name)
	}
	return nil
}

func (v *view) checkUntracked(name string) error {
	ignored, err := v.ignored(name)
	switch {
	case err != nil:
		return err
	case ignored:
		return refusal(name + " is ignored by git")
	case v.config.hasRemote():
		return refusal(name + " is untracked in a repository that has a remote")
	case v.config.enabled("core.precomposeunicode", false) && strings.ContainsFunc(name, isComposable):
		return refusal("git may spell " + name + " differently")
	}
	return nil
}

// isComposable finds the combining marks and Hangul parts that git on macOS joins up.
func isComposable(r rune) bool {
	return unicode.IsMark(r) || r >= 0x1100 && r <= 0x11ff
}
