package gitdir

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

// newHome returns a folder with the repository "app", and a way to run a script in that.
func newHome(t *testing.T) (home string, sh func(script string) string) {
	home = Resolve("/", t.TempDir())
	testkit.Must(t, os.Mkdir(home+"/app", 0o700))
	sh = func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = home + "/app"
		cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	sh(`git config --global user.name lcmd; git config --global user.email lcmd@localhost
		git init -q -b main; git commit -q --allow-empty -m first`)
	return home, sh
}

func TestSearchClimbsToTheCeiling(t *testing.T) {
	home, sh := newHome(t)
	sh("git init -q ~; git worktree add -q trees/linked; mkdir trees/linked/deep")
	got := slices.Collect(Search(home+"/app/trees/linked/deep", func(parent string) bool { return parent == home }))
	common := home + "/app/.git"
	want := []Layout{
		{Root: home + "/app/trees/linked", GitDir: common + "/worktrees/linked", Common: common},
		{Root: home + "/app", GitDir: common, Common: common},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRefIsLooseOrPackedAndAPipeIsNotRead(t *testing.T) {
	home, sh := newHome(t)
	id := sh("git branch packed; git pack-refs --all; git branch loose; mkfifo .git/refs/heads/pipe; git rev-parse HEAD")
	for branch, want := range map[string]string{"loose": id, "packed": id, "unborn": "", "pipe": ""} {
		got, isFound, err := Ref(home+"/app/.git", "refs/heads/"+branch)
		if got != want || isFound != (want != "") || (err != nil) != (branch == "pipe") {
			t.Errorf("%s: got %q, %v, %v", branch, got, isFound, err)
		}
	}
}

func TestOriginIsFoundAmongOtherSettings(t *testing.T) {
	const want = "a0df395f7888587d" // of example.com:team/app; it is stored in titles
	for _, setup := range []string{
		"",
		`git config alias.x '!f() { echo "a\\b;#"; }; f'; git config 'branch.a"b\c.description' "$(printf 'one\n\ttwo')"`,
		`git config user.name "$(printf 'caf\351')"`,
		`git config 'a..b' c`,
		`printf '# [remote "origin"]\n[a]\nurl = /other\n' >>.git/config`,
		`printf '[core] flag\r\n[old.style]\nkey = a\\\n b\n' >>.git/config`,
		`printf '\357\273\277' | cat - .git/config >new; mv new .git/config`,
	} {
		home, sh := newHome(t)
		sh(setup + "\ngit remote add origin git@example.com:team/app.git; git remote set-url --add origin /second")
		if got := FingerprintOf(filepath.Join(home, "app", ".git")).Origin; got != want {
			t.Errorf("after %s: got %q", setup, got)
		}
	}
}
