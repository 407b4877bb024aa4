package gitfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCommitsToTheWorkspace(t *testing.T) {
	for _, tc := range []struct {
		name, setup, dir, file, extra string
		archive                       bool
		commits                       int
	}{
		{name: "clean", commits: 1},
		{name: "changed since HEAD", extra: "- new\n", commits: 2},
		{name: "with an archive", archive: true, commits: 1},
		{name: "nested", setup: "mkdir -p a/b; echo >a/b.c; echo >a/b0; echo >a/b/z; git add a; git commit -qm a",
			file: "a/b/MEMORY.md", archive: true, commits: 2},
		{name: "odd name", file: "ü \"x\"\n/ MEMORY.md ", commits: 2},
		{name: "unborn", setup: "rm -rf .git; git init -q -b topic/new", archive: true, commits: 2},
		{name: "packed", setup: "git gc -q", commits: 1},
		{name: "packed by maintenance", setup: "git maintenance run --task=loose-objects; git prune-packed", commits: 1},
		{name: "linked worktree", setup: "git pack-refs --all; git worktree add -q ../linked", dir: "linked", commits: 1},
		{name: "worktree of a bare repository", setup: "git clone -q --bare . ../bare; git -C ../bare worktree add -q ../linked",
			dir: "linked", commits: 1},
		{name: "submodule", setup: "git init -q ../top; cd ../top; git -c protocol.file.allow=always submodule -q add ../ws sub",
			dir: "top/sub", commits: 1},
		{name: "alternates", setup: "git gc -q; git clone -q --shared . ../clone", dir: "clone", commits: 1},
		{name: "shallow", setup: "git commit -q --allow-empty -m 2; git clone -q --depth 1 file://$PWD ../clone", dir: "clone", commits: 1},
		{name: "index v4", setup: "mkdir memory; echo >memory/a; echo >memory/archive.mdx; " +
			"git add .; git update-index --index-version 4", archive: true, commits: 1},
		{name: "executable", setup: "chmod +x MEMORY.md; git commit -qam x", commits: 1},
		{name: "new executable", setup: "touch NEW.md; chmod +x NEW.md", file: "NEW.md", commits: 2},
		{name: "flags on other files", setup: "touch a b c; git add a b; git commit -qm x; git add -N c; " +
			"git update-index --assume-unchanged a; git update-index --skip-worktree b", commits: 1},
		{name: "index caches",
			setup: "git config core.untrackedCache true; git config index.threads 2; git update-index --untracked-cache", commits: 1},
		{name: "worktree config", setup: "git config extensions.worktreeConfig true", commits: 1},
		{name: "tracked, with a remote", setup: "git remote add origin ../none", commits: 1},
		{name: "tracked despite a pattern", setup: "echo '*.md' >.git/info/exclude", commits: 1},
		{name: "brought back by a pattern", setup: "printf '*.md\n!NEW.md\n' >.gitignore", file: "NEW.md", commits: 2},
		{name: "secret already in HEAD", setup: "echo sk-1 >>MEMORY.md; git commit -qam x", extra: "sk-1\n", commits: 1},
		{name: "LF under conversion", setup: "echo '* text=auto' >.gitattributes; git config core.autocrlf input", commits: 1},
		{name: "CRLF without conversion", extra: "x\r\n", commits: 2},
		{name: "CRLF marked binary", setup: "echo '*.md binary' >.gitattributes; git config core.autocrlf input",
			extra: "x\r\n", commits: 2},
		{name: "filter on other files", setup: "echo '*.bin filter=lfs' >.gitattributes", commits: 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := newRepository(t)
			f.sh(tc.setup)
			if tc.dir != "" {
				f.dir = filepath.Join(f.home, tc.dir)
			}
			if tc.file != "" {
				f.name = tc.file
			}
			f.before, f.after, f.archive = original+tc.extra, cleaned+tc.extra, tc.archive
			f.write(f.name, f.before)
			f.sh("echo staged >other; git add other; echo unstaged >>other")
			const others = `set -- . ":!$1" ':!*/archive.md'; git status --porcelain -uall -- "$@"; git ls-files -sv -- "$@"`
			want := f.sh(others, f.name)

			commit := f.rewrite(f.edits())

			f.equal("why", commit.Why, "")
			f.equal("repository", commit.Repository, f.dir)
			f.verify(commit, f.edits())
			f.equal("rewrites", len(f.log()), 1)
			f.equal("audit folder made", exists(f.AuditDir), false)
			f.equal("other files", f.sh(others, f.name), want)
			f.equal("our files", f.sh(`git status --porcelain -- "$1" '*/archive.md'`, f.name), "")
			f.equal("our commits", strings.Count(f.sh("git log --format='%an <%ae>'"), "lcmd <lcmd@localhost>"), tc.commits)
			for _, ref := range []string{"HEAD", "$(git symbolic-ref HEAD)"} {
				f.equal("reflog of "+ref, f.sh("git reflog -1 --format='%H %gs' "+ref), commit.ID+" commit (lcmd): Clean MEMORY.md\n")
			}
			f.equal("after the user's commit", f.sh(`git commit -qm next; git show "HEAD:$1" HEAD:other`, f.name), f.after+"staged\n")
		})
	}
}

func TestUsesTheConfiguredIdentity(t *testing.T) {
	f := newRepository(t)
	f.sh(`git config --global user.name 'Bo <B>'; git config user.email bo@example.com`)
	f.verify(f.rewrite(f.edits()), f.edits())
	f.equal("author", f.sh("git log -1 --format='%an <%ae>'"), "Bo B <bo@example.com>\n")
}

func TestGitSeesAChangeMadeBeforeRecord(t *testing.T) {
	f := newRepository(t)
	f.write(f.name, strings.ToUpper(cleaned))
	f.record(f.edits())
	f.equal("status", f.sh("git status --porcelain; git show HEAD:MEMORY.md"), " M MEMORY.md\n"+cleaned)
}

func TestGitStillSeesAChangeAsOldAsTheIndex(t *testing.T) {
	f := newRepository(t)
	f.sh(`git config core.trustctime false; touch -t 202001010000 other; git add other
		echo 2 >other; touch -t 202001010000 other .git/index`)
	f.rewrite(f.edits())
	f.equal("status", f.sh("git status --porcelain"), " M other\n")
}

func TestKeepsTheRecordOfResolvedConflicts(t *testing.T) {
	f := newRepository(t)
	want := f.sh(diverge + "git merge side >/dev/null || git commit -qam merged; git ls-files --resolve-undo")
	f.equal("private", f.rewrite(f.edits()).Private, false)
	f.equal("resolve-undo", f.sh("git ls-files --resolve-undo"), want)
	f.equal("stages", strings.Count(want, "\n"), 3)
}

func TestReadsAnIndexWithNoChecksum(t *testing.T) {
	f := newRepository(t)
	raw, err := os.ReadFile(filepath.Join(f.dir, ".git/index"))
	f.check(err)
	clear(raw[len(raw)-20:])
	f.write(".git/index", string(raw))
	f.equal("why", f.rewrite(f.edits()).Why, "")
	f.fsck(f.dir)
}

func TestGivesWayToACommitMadeMeanwhile(t *testing.T) {
	f := newRepository(t)
	t.Cleanup(func() { afterStep = func() {} })
	afterStep = func() {
		afterStep = func() {}
		f.sh("echo 2 >other; git commit -qm theirs other")
	}
	f.verify(f.rewrite(f.edits()), f.edits())
	f.equal("history", f.sh("git status --porcelain; git log --format=%s"), "Clean MEMORY.md\ntheirs\nfirst\n")
}
