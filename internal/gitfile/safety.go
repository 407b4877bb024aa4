package gitfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const (
	errLocked refusal = "another git process holds a lock on the repository"
	errMoved  refusal = "the repository changed while lcmd was committing"
)

// view is the workspace's repository at a moment when it was safe to commit to.
type view struct {
	*repository
	git    git
	config config
	at     head
	index  *index
}

// inspect refuses a repository in which no file may be committed.
func (r *repository) inspect(seenAs string) (*view, error) {
	// This comes first, so that git never runs in another user's repository.
	if !r.ours() {
		return nil, refusal("the repository belongs to another user")
	}
	v := &view{repository: r, git: git{root: r.Root, seenAs: seenAs}}
	// A format that we cannot read is a better reason than a HEAD that we cannot read, so the order matters.
	for _, step := range []func() error{v.readConfig, v.checkFormat, v.checkSettings, v.checkIdle, v.readHead, v.readIndex} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (v *view) readConfig() (err error) {
	v.config, err = v.git.config()
	if err != nil && !errors.Is(err, errNoGit) {
		return fmt.Errorf("its configuration cannot be read: %w", err)
	}
	return err
}

func (v *view) readHead() (err error) {
	v.at, err = v.head()
	switch {
	case err != nil:
		return err
	case v.at.branch == "":
		return refusal("HEAD is detached")
	case slices.ContainsFunc(v.locks(v.at.branch), exists):
		return errLocked
	case exists(v.disk.scratch):
		return refusal("an earlier commit by lcmd is unfinished")
	}
	return nil
}

func (v *view) readIndex() (err error) {
	v.index, err = readIndex(v.indexPath())
	if err == nil && slices.ContainsFunc(v.index.entries, indexEntry.conflicted) {
		return refusal("the index has unresolved conflicts")
	}
	return err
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
	isTop, err := v.git.isTopOfWorkTree()
	switch {
	case err != nil:
		return err
	case !isTop:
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
		if exists(filepath.Join(r.GitDir, state.file)) {
			return refusal(state.what + " is in progress")
		}
	}
	return nil
}
