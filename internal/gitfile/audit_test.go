package gitfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// diverge leaves main and side in conflict over the other file.
const diverge = `git checkout -qb side; echo 2 >other; git commit -qam side
	git checkout -q main; echo 3 >other; git commit -qam main; `

func TestFallsBackToTheAuditRepository(t *testing.T) {
	const untrack = "git rm -q --cached MEMORY.md; git commit -qm untrack; "
	for _, tc := range []struct {
		name, setup, extra, why string
		archive, unreadable     bool
	}{
		{name: "no repository", setup: "rm -rf .git", archive: true, unreadable: true, why: "not in a git repository"},
		{name: "empty .git", setup: "rm -rf .git; mkdir .git", unreadable: true, why: "not a repository"},
		{name: "gitignore", setup: untrack + "echo '/MEM*' >.gitignore", why: "ignored"},
		{name: "exclude", setup: untrack + "echo '*.md' >.git/info/exclude", why: "ignored"},
		{name: "global ignore", setup: untrack + "mkdir -p ~/.config/git; echo '*.md' >~/.config/git/ignore", why: "ignored"},
		{name: "excludesFile", setup: untrack + "echo '*.md' >~/x; git config --global core.excludesFile '~/x'", why: "ignored"},
		{name: "ignored archive", setup: "echo memory/ >.gitignore", archive: true, why: "archive.md is ignored"},
		{name: "remote", setup: untrack + "git remote add origin ../none", why: "has a remote"},
		{name: "secret", extra: "sk-123\n", why: "secret"},
		{name: "merge", setup: diverge + "! git merge side", why: "a merge"},
		{name: "rebase", setup: diverge + "! git rebase side", why: "a rebase"},
		{name: "cherry-pick", setup: diverge + "! git cherry-pick side", why: "a cherry-pick"},
		{name: "revert", setup: diverge + "! git revert side", why: "a revert"},
		{name: "am", setup: diverge + "! git format-patch -1 --stdout side | git am", why: "git am"},
		{name: "bisect", setup: "git bisect start", why: "a bisect"},
		{name: "stash conflict", setup: "echo 2 >other; git stash; echo 3 >other; git commit -am x; ! git stash pop", why: "conflicts"},
		{name: "detached", setup: "git checkout -q --detach", why: "detached"},
		{name: "index lock", setup: "touch .git/index.lock", why: "lock"},
		{name: "ref lock", setup: "touch .git/refs/heads/main.lock", why: "lock"},
		{name: "staged", setup: "echo x >>MEMORY.md; git add MEMORY.md", why: "staged"},
		{name: "staged removal", setup: "git rm --cached MEMORY.md", why: "staged"},
		{name: "intent to add", setup: untrack + "git add -N MEMORY.md", why: "staged"},
		{name: "staged in the archive's place", setup: "touch memory; git add memory; rm memory", archive: true, why: "in the place"},
		{name: "another spelling", setup: "git config core.ignoreCase true; mkdir Memory; touch Memory/a; git add .",
			archive: true, why: "in the place"},
		{name: "nested repository", setup: "git init -q memory", archive: true, why: "another repository"},
		{name: "symlink in HEAD", setup: "ln -sf other MEMORY.md; git commit -qam x; rm MEMORY.md", why: "regular file"},
		{name: "skip-worktree", setup: "git update-index --skip-worktree MEMORY.md", why: "skip-worktree"},
		{name: "assume-unchanged", setup: "git update-index --assume-unchanged MEMORY.md", why: "assume-unchanged"},
		{name: "filter", setup: "echo '*.md filter=crypt' >.gitattributes", why: "filter"},
		{name: "filter only in the index",
			setup: "echo '*.md filter=x' >.gitattributes; git add .gitattributes; rm .gitattributes", why: "filter"},
		{name: "ident", setup: "echo '* ident' >.git/info/attributes", why: "ident"},
		{name: "encoding", setup: "mkdir -p ~/.config/git; echo '*.md working-tree-encoding=latin1' >~/.config/git/attributes",
			why: "encoding"},
		{name: "text", setup: "echo '* text=auto' >.gitattributes", extra: "x\r\n", why: "line endings"},
		{name: "eol", setup: "echo '*.md eol=crlf' >.gitattributes", extra: "x\r\n", why: "line endings"},
		{name: "included autocrlf", setup: "git config -f ~/more core.autocrlf input; " +
			"git config --global includeIf.gitdir:ws/.path more", extra: "x\r\n", why: "line endings"},
		{name: "signing", setup: `printf '[commit]\ngpgSign\n' >~/.gitconfig`, why: "signed"},
		{name: "shared", setup: "git config core.sharedRepository group", why: "shared"},
		{name: "work tree elsewhere", setup: `mkdir ../x; git config core.worktree "$HOME/x"`, why: "work tree"},
		{name: "sha256", setup: "rm -rf .git; git init --object-format=sha256; git add .; git commit -m x", why: "sha256"},
		{name: "reftable", setup: "echo 'ref: refs/heads/.invalid' >.git/HEAD; git config -f .git/config extensions.refStorage reftable",
			unreadable: true, why: "reftable"},
		{name: "split index", setup: "git update-index --split-index", why: "split index"},
		{name: "sparse index", setup: "mkdir d; touch d/x; git add d; git commit -m d; git sparse-checkout set --sparse-index e",
			why: "sparse"},
		{name: "damaged index", setup: "echo junk >>.git/index", unreadable: true, why: "damaged"},
		{name: "broken branch", setup: ": >.git/refs/heads/main", unreadable: true, why: "object name"},
		{name: "broken config", setup: "echo '[' >>.git/config", unreadable: true, why: "configuration"},
		{name: "another user's", setup: "chown -R 12345 .git", unreadable: true, why: "another user"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if strings.HasPrefix(tc.setup, "chown") && os.Geteuid() != 0 {
				t.Skip("needs root")
			}
			f := newRepository(t)
			f.sh(tc.setup)
			f.before, f.after, f.archive = original+tc.extra, cleaned+tc.extra, tc.archive
			f.write(f.name, f.before)
			gitDir := filepath.Join(f.dir, ".git")
			var want map[string]string
			if exists(gitDir) {
				want = f.snapshot(gitDir)
			}

			f.check(f.Preserve(f.edits()))
			f.equal("as found", f.sh(`cd "$1"/*.git; git show HEAD:MEMORY.md`, f.AuditDir), f.before)
			f.apply(f.edits())
			commit := f.record(f.edits())

			if !commit.Private || !strings.Contains(commit.Why, tc.why) {
				t.Fatalf("got %+v, want a private commit because of %q", commit, tc.why)
			}
			if want != nil {
				f.equal("the workspace's repository", f.snapshot(gitDir), want)
			}
			if !tc.unreadable {
				f.fsck(f.dir)
			}
			f.equal("loose modes", f.sh("find ~/state -type d ! -perm 700 -o -type f ! -perm 600"), "")
			f.dir, f.name = f.home, "ws/MEMORY.md" // git may refuse to start in the workspace
			f.verify(commit, f.edits())
		})
	}
}

func TestRecordsPrivatelyWhenHEADLacksBefore(t *testing.T) {
	f := newRepository(t)
	f.sh("echo x >>MEMORY.md; git commit -qam x")
	commit := f.record(f.edits())
	f.equal("private", commit.Private, true)
	f.verify(commit, f.edits())
}

func TestArchiveOutsideTheWorkspace(t *testing.T) {
	f := newRepository(t)
	edits := append(f.edits(), Edit{filepath.Join(f.home, "else", ".git", "a.md"), nil, []byte("x")})
	f.verify(f.rewrite(edits), edits)
}

func TestPreserveFailsWithNowhereToCommit(t *testing.T) {
	f := newFixture(t)
	f.write(filepath.Dir(f.AuditDir), "a file")
	for _, k := range []Keeper{f.Keeper, {}} {
		if k.Preserve(f.edits()) == nil {
			t.Errorf("Preserve succeeded with the audit folder %q", k.AuditDir)
		}
	}
}
