package gitfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (f *fixture) view() *view {
	r, err := discover(f.path())
	f.check(err)
	f.t.Cleanup(r.objects.close)
	v, err := r.inspect(f.SeenAs)
	f.check(err)
	return v
}

// wantWhy checks the reason for a private commit. With no reason, the commit must be in the workspace's repository.
func (f *fixture) wantWhy(c Commit, why string) {
	f.t.Helper()
	if c.Private != (why != "") || !strings.Contains(c.Why, why) {
		f.t.Fatalf("got %+v, want the reason %q", c, why)
	}
}

// addMarker writes the program ~/mark, which leaves the file ~/ran.
func (f *fixture) addMarker() (hasRun func() bool) {
	f.sh(`printf '#!/bin/sh\n: >"%s/ran"\nexit 1\n' "$HOME" >~/mark; chmod +x ~/mark`)
	return func() bool { return exists(filepath.Join(f.home, "ran")) }
}

func TestNothingThatARepositoryNamesIsRun(t *testing.T) {
	const hooks = `mkdir -p "$hooks"; for hook in pre-commit post-commit post-index-change reference-transaction; do
		cp ~/mark "$hooks/$hook"; done; `
	// The rules are in the index alone, and their object is left to be fetched.
	const partial = `echo '*.md filter=crypt' >.gitattributes; git add .gitattributes; git commit -qm rules; rm .gitattributes
		rm .git/objects/$(git rev-parse :.gitattributes | sed 's|..|&/|')
		git config remote.origin.url "$PWD"; git config remote.origin.promisor true; git config protocol.allow always
		git config remote.origin.uploadPack ~/mark; `
	const commit, askAttributes = "git commit --allow-empty -m x", "git check-attr --all MEMORY.md"
	// Each proof is a plain use of git that does run the program.
	for _, tc := range []struct{ name, setup, proof, why string }{
		{name: "hooks", setup: "hooks=.git/hooks; " + hooks, proof: commit},
		{name: "hooksPath", setup: "hooks=~/hooks; " + hooks + "git config core.hooksPath ~/hooks", proof: commit},
		{name: "fsmonitor", setup: "git config core.fsmonitor ~/mark", proof: askAttributes},
		{
			name:  "included fsmonitor",
			setup: "git config -f .git/more core.fsmonitor ~/mark; git config includeIf.onbranch:main.path more",
			proof: askAttributes,
		},
		{
			name:  "worktree's fsmonitor",
			setup: "git config extensions.worktreeConfig true; git config --worktree core.fsmonitor ~/mark",
			proof: askAttributes,
		},
		{
			name:  "filter on the file",
			setup: "echo '*.md filter=x' >.gitattributes; git config filter.x.clean ~/mark",
			proof: "git add MEMORY.md", why: "filter",
		},
		{
			name:  "filter on a file as new as the index",
			setup: "touch -t 203701010000 other; git add other; echo 'other filter=x' >.gitattributes; git config filter.x.process ~/mark",
			proof: "git status",
		},
		{
			name:  "pager",
			setup: "for command in config rev-parse check-ignore check-attr; do git config pager.$command ~/mark; done",
			// git pages only at a terminal, which script gives it: first as on Linux, then as on macOS.
			proof: "script -qc 'git config --list' /dev/null || script -q /dev/null git config --list",
		},
		{
			name:  "aliases",
			setup: `for command in config rev-parse check-ignore check-attr mine; do git config alias.$command "!$HOME/mark"; done`,
			proof: "git mine",
		},
		{name: "lazy fetch", setup: partial, proof: askAttributes, why: "object not found"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := newRepository(t)
			hasRun := f.addMarker()
			f.sh(tc.setup)
			f.archive = true // an untracked file, so that the ignore rules are read too

			// Our own checks may refuse before git is asked, so it is also asked directly.
			_, _ = git{root: f.dir}.attributes(f.name)
			_, _ = git{root: f.dir}.ignores("new.md")
			f.wantWhy(f.rewrite(f.edits()), tc.why)

			f.equal("run by lcmd", hasRun(), false)
			f.sh(tc.proof + " || true")
			f.equal("run by git", hasRun(), true)
		})
	}
}

func TestTheCallersVariablesDoNotReachGit(t *testing.T) {
	f := newRepository(t)
	hasRun := f.addMarker()
	f.sh("git config commit.gpgSign false; git init -q ../else; git -C ../else config commit.gpgSign true; echo memory/ >~/ignore")
	f.archive = true
	other := filepath.Join(f.home, "else")
	for name, value := range map[string]string{
		"GIT_DIR": other + "/.git", "GIT_COMMON_DIR": other + "/.git", "GIT_WORK_TREE": other, "GIT_CONFIG": other + "/.git/config",
		"GIT_INDEX_FILE": f.home + "/ignore", "GIT_LITERAL_PATHSPECS": "1", "GIT_TRACE": f.home + "/ran",
		"GIT_CONFIG_PARAMETERS": "'commit.gpgsign'='true'",
		"GIT_CONFIG_COUNT":      "1", "GIT_CONFIG_KEY_0": "core.excludesFile", "GIT_CONFIG_VALUE_0": f.home + "/ignore",
	} {
		t.Setenv(name, value)
	}
	f.wantWhy(f.rewrite(f.edits()), "")
	f.equal("traced", hasRun(), false)
}

func TestTheUsersSettingsAreFoundWhereAVariableSays(t *testing.T) {
	f := newRepository(t)
	f.sh("git config -f ~/elsewhere commit.gpgSign true")
	t.Setenv("GIT_CONFIG_GLOBAL", f.home+"/elsewhere")
	f.wantWhy(f.rewrite(f.edits()), "signed")
}

func TestWithoutGitTheCommitIsPrivate(t *testing.T) {
	f := newRepository(t)
	first := f.rewrite(f.edits())
	before := f.snapshot(f.dir + "/.git")
	t.Setenv("PATH", t.TempDir())

	second := f.rewrite(reversed(f.edits()))

	f.equal("why", second.Why, string(errNoGit))
	f.equal("log", f.log(), []Commit{second, first})
	f.equal("the workspace's repository", f.snapshot(f.dir+"/.git"), before)
	destination, err := f.Destination(f.path(), []byte(original))
	f.check(err)
	f.equal("destination", destination, Destination{Repository: f.dir, Why: string(errNoGit)})
}

func TestRootRunsNoGitInAnotherUsersRepository(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	f := newRepository(t)
	first := f.rewrite(f.edits())
	hasRun := f.addMarker()
	f.sh("git config --global safe.directory '*'; chown -R 12345 .; mkdir ~/bin; cp ~/mark ~/bin/git")
	t.Setenv("PATH", f.home+"/bin")

	second := f.rewrite(reversed(f.edits()))

	f.wantWhy(second, "another user")
	f.equal("log", f.log(), []Commit{second, first})
	edits, err := f.Edits(first)
	f.check(err)
	f.equal("the user's own rewrite", edits, f.edits())
	f.equal("git was run", hasRun(), false)
}

func TestNamesAreNotPatterns(t *testing.T) {
	for _, name := range []string{"*.md", "MEMOR?.md", "[M]EMORY.md", `\MEMORY.md`, ":MEMORY.md", ":(top)MEMORY.md", ":!x.md", "--x.md"} {
		for rules, why := range map[string]string{
			"echo '*.md' >.gitignore":                    "is ignored",
			"echo '*.md filter=x' >.gitattributes":       "filter",
			"echo /MEMORY.md >.gitignore":                "",
			"echo '/MEMORY.md filter=x' >.gitattributes": "",
		} {
			t.Run(name+" "+rules, func(t *testing.T) {
				f := newRepository(t)
				f.sh(rules)
				f.name = name
				f.write(name, original)
				destination, err := f.Destination(f.path(), []byte(original))
				f.check(err)
				f.wantWhy(Commit{Why: destination.Why, Private: destination.Why != ""}, why)
			})
		}
	}
}

func TestRulesThatGitPassesOverKeepTheCommitPrivate(t *testing.T) {
	for _, tc := range []struct{ name, setup, why string }{
		{"linked ignore file", "echo memory/ >~/rules; ln -s ~/rules .gitignore", "unable to access"},
		{"linked attributes", "echo '* filter=x' >~/rules; ln -s ~/rules .gitattributes", "unable to access"},
		{"unknown extension", "git config core.repositoryFormatVersion 1; git config extensions.later true", "later"},
		{"a warning of no weight", "git config core.fsyncObjectFiles true; echo '!x text' >.gitattributes", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := newRepository(t)
			f.sh(tc.setup)
			f.archive = true
			f.wantWhy(f.rewrite(f.edits()), tc.why)
		})
	}
}

func TestAGitThatWaitsIsEnded(t *testing.T) {
	f := newRepository(t)
	f.sh("mkfifo .git/pipe; git config include.path pipe")
	defer func(usual time.Duration) { gitTimeout = usual }(gitTimeout)
	gitTimeout = 200 * time.Millisecond
	f.wantWhy(f.rewrite(f.edits()), "no answer")
}

func TestConfigFollowsIncludes(t *testing.T) {
	f := newRepository(t)
	f.sh("ln -s ws ~/link")
	f.write(f.home+"/a", "[seen]\na = yes\nflag\nempty =\nlines = \"1\\n2\"\n")

	f.write(f.home+"/.gitconfig", "[seen]\na = no\n[includeIf \"gitdir:~/ws/\"]\npath = a\n")
	values := f.view().config
	for key, want := range map[string]string{"seen.a": "yes", "seen.flag": "true", "seen.empty": "", "seen.lines": "1\n2"} {
		f.equal(key, values[key], want)
	}

	f.write(f.home+"/.gitconfig", "[includeIf \"gitdir:~/link/\"]\npath = a\n")
	f.SeenAs = f.home + "/link"
	f.equal("through a symlink", f.view().config["seen.a"], "yes")
}
