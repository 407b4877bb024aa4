package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"lcmd/internal/gitdir"
	"lcmd/internal/testkit"
)

func TestARemovedWorktreeJoinsItsRepository(t *testing.T) {
	const removed = "git -C shop worktree add -q ../$dir -b $branch; git -C shop worktree remove ../$dir; "
	const unmerged = removed + "git -C shop branch -qD $branch"
	for name, c := range map[string]struct{ dir, branch, commands, want string }{
		"deleted without git":         {"far/a", "b", "git -C shop worktree add -q ../$dir -b $branch; rm -r $dir", "cc:shop:b"},
		"named after the repository":  {"shop.worktrees/a", "fix/label", removed, "cc:shop:fix/label"},
		"named after the branch":      {"trees/label", "fix/label", removed, "cc:shop:fix/label"},
		"named after both":            {"shop-label", "fix/label", unmerged, "cc:shop:fix/label"},
		"with only a name in common":  {"shop-admin", "fix/label", unmerged, "cc:shop-admin:fix/label"},
		"with only a trunk in common": {"shop-admin", "main", "", "cc:shop-admin:main"},
		"of either of two":            {"trees/label", "label", removed + "new mill; git -C mill branch label", "cc:label:label"},
		"a folder that is there":      {"shop-label", "label", removed + "mkdir $dir", "cc:shop-label:label"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.shell(fmt.Sprintf("dir=%s branch=%s; new shop; %s\n:", c.dir, c.branch, c.commands))
			session := testkit.Session{ID: "s1", Dir: filepath.Join(d.home, c.dir), Branch: c.branch}
			d.load("s1.jsonl", session.Transcript(0, chat(time.Now(), "Hi.")), 1)
			d.want(sizes, c.want+"|1")
		})
	}
}

func TestCodexsCommitLeadsToTheRepositoryAndTakesOtherHostsAlong(t *testing.T) {
	for remote, want := range map[string]string{"git@example.com:a/shop.git": "cc:shop", "git@example.com:b/copy.git": "cc:tree"} {
		d := newDesk(t)
		d.shell("new shop; git -C shop remote add origin https://example.com/a/shop")
		tip := gitdir.FingerprintOf(filepath.Join(d.home, "shop", ".git")).Tip
		dir := filepath.Join(d.home, "tree")
		git := fmt.Sprintf(`"git":{"commit_hash":%q,"repository_url":%q}`, tip, remote)
		d.write("--tree--/p.jsonl", piSession("p1", dir, "", 0, entry(0, "user", "Hi.")))
		d.write("x.jsonl", rollout(5, codexHeader("x1", dir, git), codexSays("user", "Hello.")))
		_, err := Import(t.Context(), d.opts, []string{d.dir})
		testkit.Must(t, err)
		d.want(sizes, want+":HEAD|2")
	}
}

func TestASessionThatOutlivesItsWorktreeStaysInItsRepository(t *testing.T) {
	d := newDesk(t)
	d.shell("new shop; git -C shop worktree add -q ../a -b b")
	session := testkit.Session{ID: "s1", Dir: filepath.Join(d.home, "a"), Branch: "b"}
	messages := chat(time.Now(), "one", "two")
	d.load("s1.jsonl", session.Transcript(0, messages[:1]), 1)
	testkit.Must(t, os.RemoveAll(session.Dir))
	d.shell("git -C shop worktree prune")
	d.load("s1.jsonl", session.Transcript(0, messages), 1)

	other := testkit.Session{ID: "s2", Dir: filepath.Join(d.home, "c"), Branch: "d"}
	madeFrom := fmt.Sprintf(`{"type":"worktree-state","worktreeSession":{"originalCwd":%q}}`, filepath.Join(d.home, "shop"))
	d.load("s2.jsonl", jsonLines(madeFrom)+other.Transcript(0, messages), 2)
	d.want(sizes, "cc:shop:b|2", "cc:shop:d|2")
}

func TestTheReflogGivesTheBranchThatAHostOmits(t *testing.T) {
	d := newDesk(t)
	checkout := func(minute int, what string) string {
		return fmt.Sprintf("GIT_COMMITTER_DATE=%s git -C shop checkout -q %s; ", stamp(minute), what)
	}
	d.shell("new shop; " + checkout(2, "-b fix") + checkout(4, "--detach") + checkout(6, "-b next") + ":")
	d.load("--shop--/p.jsonl", piSession("p1", filepath.Join(d.home, "shop"), "", 0,
		entry(1, "user", "one"), entry(3, "user", "two"), entry(5, "user", "three"), entry(7, "user", "four")), 4)
	d.load("x.jsonl", rollout(8, codexHeader("x1", filepath.Join(d.home, "shop"), `"git":{}`), codexSays("user", "five")), 1)
	d.want(sizes, "cc:shop:main|1", "cc:shop:fix|1", "cc:shop:HEAD|1", "cc:shop:next|2")

	// Codex names only the branch on which it began.
	began := codexHeader("x2", filepath.Join(d.home, "shop"), `"git":{"branch":"renamed"}`)
	d.load("y.jsonl", rollout(1, began, codexSays("user", "six"))+rollout(3, codexSays("user", "seven")), 2)
	d.want(sizes, "cc:shop:main|1", "cc:shop:fix|2", "cc:shop:HEAD|1", "cc:shop:next|2", "cc:shop:renamed|1")
}
