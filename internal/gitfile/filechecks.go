package gitfile

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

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
		if exists(filepath.Join(v.Root, dir, ".git")) {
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
	if err := v.checkConversion(name, edit); err != nil || secrets == nil {
		return err
	}
	return v.checkSecrets(name, old, slices.Concat(secrets(edit.Before), secrets(edit.After)))
}

// checkConversion refuses a file that git would not store byte for byte.
// Bypassing an encrypting filter would commit plain text.
func (v *view) checkConversion(name string, edit Edit) error {
	if err := v.checkRulesReadable(name); err != nil {
		return err
	}
	found, err := v.git.attributes(name)
	if err != nil {
		return err
	}
	for _, key := range []string{"filter", "ident", "working-tree-encoding"} {
		if found.isActive(key) {
			return refusal(name + " has the git attribute " + key)
		}
	}
	hasCRLF := bytes.Contains(edit.Before, []byte("\r\n")) || bytes.Contains(edit.After, []byte("\r\n"))
	if hasCRLF && v.convertsLineEndings(found) {
		return refusal("git would convert the line endings of " + name)
	}
	return nil
}

func (v *view) convertsLineEndings(found attributes) bool {
	// crlf is the old name of text.
	if isBinary := cmp.Or(found["text"], found["crlf"]) == "unset"; isBinary {
		return false
	}
	return slices.ContainsFunc([]string{"text", "crlf", "eol"}, found.isActive) || v.config.enabled("core.autocrlf", false)
}

// checkRulesReadable covers rules that are only in the index. If their object is missing, git may answer as if there were none.
func (v *view) checkRulesReadable(name string) error {
	for part := name; part != "."; part = path.Dir(part) {
		for _, kind := range []string{".gitattributes", ".gitignore"} {
			rules := path.Join(path.Dir(part), kind)
			if exists(filepath.Join(v.Root, rules)) {
				continue
			}
			if _, err := v.objects.blob(v.index.version(rules).ID); err != nil {
				return err
			}
		}
	}
	return nil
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
	ignored, err := v.git.ignores(name)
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
