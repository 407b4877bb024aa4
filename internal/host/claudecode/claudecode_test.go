package claudecode

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"lcmd/internal/testkit"
	"lcmd/store/history"
)

func TestFind(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	t.Setenv("HOME", home)
	for _, args := range [][]string{
		{"init", "-b", "dotfiles"}, {"init", "-b", "fix/a", "shop"},
		{"-C", "shop", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-m", "x"},
		{"-C", "shop", "worktree", "add", "-b", "second", "../tree"}, {"-C", "shop", "worktree", "add", "--detach", "../detached"},
	} {
		git := exec.Command("git", append([]string{"-C", home}, args...)...)
		git.Env = []string{"HOME=" + home}
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	testkit.Must(t, os.Symlink("shop", filepath.Join(home, "link")))
	for dir, want := range map[string]Project{
		"shop": {"shop", "fix/a"}, "shop/deleted/folder": {"shop", "fix/a"}, "link/": {"shop", "fix/a"},
		"tree": {"shop", "second"}, "detached": {"shop", NoBranch},
		"notes": {"notes", NoBranch}, "gone/.claude/worktrees/a": {"gone", NoBranch}, "": {"", "dotfiles"},
	} {
		want.Root = filepath.Join(home, want.Root)
		if Find(home+"/"+dir) != want {
			t.Errorf("%s: got %v, want %v", dir, Find(home+"/"+dir), want)
		}
	}
}

func TestNamesakesSeeOnlyTheirOwn(t *testing.T) {
	first, second := Project{"/a/api", "main"}, Project{"/b/api", "main"}
	written := testkit.NewDB(t, "0.15")
	written.Do(`INSERT INTO conversations (session_id, session_key, title) VALUES
		('', 'cc:api:main', '/a/api'), ('', 'cc:api:other', NULL), ('', ?, '/b/api'),
		('', 'cc:api2:main', NULL), ('', 'agent:a', '/a/api')`,
		second.Keys()[1])
	db, err := history.Open(t.Context(), written.Path, history.Options{})
	testkit.Must(t, err)
	defer db.Close()
	third := Project{`C:\work\api`, "main"}
	for p, want := range map[Project]struct {
		key string
		ids int64
	}{first: {"cc:api:main", 21}, second: {second.Keys()[1], 3}, third: {third.Keys()[1], 0}} {
		found, err := p.History(t.Context(), db)
		own, key := found.Conversations, found.Key
		var ids int64
		for _, c := range own {
			ids = ids*10 + c.ID
		}
		if err != nil || key != want.key || ids != want.ids {
			t.Errorf("%s: got %s, %v, %v; want %v", p.Root, key, own, err, want)
		}
	}
}
