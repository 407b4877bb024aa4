package gitfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func inBothRepositories(t *testing.T, test func(f *fixture)) {
	t.Run("workspace", func(t *testing.T) { test(newRepository(t)) })
	t.Run("audit", func(t *testing.T) {
		f := newRepository(t)
		f.sh("git config commit.gpgSign true")
		test(f)
	})
}

func TestRepeatAfterTheFileMovedOn(t *testing.T) {
	inBothRepositories(t, func(f *fixture) {
		first := f.rewrite(f.edits())
		f.sh("echo x >>MEMORY.md; git commit --no-gpg-sign -qam x")
		f.equal("after a commit", f.record(f.edits()), first)
		f.rewrite([]Edit{{f.path(), []byte(cleaned + "x\n"), []byte{}}})
		f.equal("after another rewrite", f.record(f.edits()), first)
		f.equal("rewrites", len(f.log()), 2)
	})
}

func TestSameRewriteAfterOurRevert(t *testing.T) {
	inBothRepositories(t, func(f *fixture) {
		f.archive = true
		var want []Commit
		for _, edits := range [][]Edit{f.edits(), reversed(f.edits()), f.edits()} {
			want = slices.Insert(want, 0, f.rewrite(edits))
			f.verify(want[0], edits)
		}
		f.equal("log", f.log(), want)
	})
}

func TestSameRewriteAfterTheUsersRevert(t *testing.T) {
	for _, tc := range []struct{ name, setup, undo string }{
		{"git revert", "", "git revert --no-edit HEAD"},
		{"git reset", "", "git reset --hard HEAD~"},
		{"in an editor", "", "git show HEAD~:MEMORY.md >MEMORY.md"},
		{"git restore after a private commit", "git bisect start", "git bisect reset; git restore MEMORY.md"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := newRepository(t)
			f.sh(tc.setup)
			first := f.rewrite(f.edits())
			f.sh(tc.undo)
			f.equal("a late repeat", f.record(f.edits()), first)
			second := f.rewrite(f.edits())
			f.equal("same commit", second.ID == first.ID, false)
			f.equal("why", second.Why, "")
			f.verify(second, f.edits())
		})
	}
}

func TestLogMergesBothRepositoriesAndWritesNothing(t *testing.T) {
	f := newRepository(t)
	var want []Commit
	for i := range 6 {
		f.sh(fmt.Sprintf("git config commit.gpgSign %d", i%2))
		f.after = fmt.Sprintln(i)
		want = slices.Insert(want, 0, f.rewrite(f.edits()))
		f.equal("private", want[0].Private, i%2 == 1)
		f.before = f.after
	}
	f.sh("git config commit.gpgSign false")
	f.rewrite([]Edit{{f.dir + "/other", []byte("1\n"), []byte("2\n")}})
	f.sh(`git gc -q; git -C "$1" gc -q`, want[0].Repository)

	before := f.snapshot(f.home)
	f.equal("log", f.log(), want)
	for _, c := range want {
		_, err := f.Edits(c)
		f.check(err)
	}
	f.check(f.Recover(f.path()))
	f.equal("files", f.snapshot(f.home), before)
}

func TestLogFollowsARebaseAndAReset(t *testing.T) {
	f := newRepository(t)
	f.sh(diverge)
	f.rewrite(f.edits())
	id := f.sh("git rebase -q --signoff --onto side HEAD~; git rev-parse HEAD")
	f.equal("rewrites", len(f.log()), 1)
	f.equal("ID", f.log()[0].ID+"\n", id)
	f.sh("git reset --hard HEAD~")
	f.equal("rewrites after a reset", len(f.log()), 0)
}

func TestMessageCannotForgeATrailer(t *testing.T) {
	f := newRepository(t)
	c, err := f.Record("Clean\x00\n\nLcmd-Rewrite: other\nLcmd-Order: 1\n", f.edits())
	f.check(err)
	f.equal("message", c.Message, "Clean\uFFFD\n\nLcmd-Rewrite: other\nLcmd-Order: 1")
	f.equal("log", f.log(), []Commit{c})
	f.fsck(f.dir)
}

func TestEditsRefusesOtherCommits(t *testing.T) {
	f := newRepository(t)
	for _, text := range []string{"plain", "x\n\nLcmd-Rewrite: MEMORY.md\nLcmd-Rewrite: ../x\nLcmd-Order: 1"} {
		id := f.sh(`git commit -q --allow-empty -m "$1"; git rev-parse HEAD`, text)
		if _, err := f.Edits(Commit{ID: strings.TrimSpace(id), Repository: f.dir}); err == nil {
			t.Errorf("Edits accepted %q", text)
		}
	}
}

func TestRefusesBadArguments(t *testing.T) {
	f := newRepository(t)
	for _, edits := range [][]Edit{nil, {{"MEMORY.md", nil, []byte("x")}}, append(f.edits(), f.edits()...), {{Path: f.path()}}} {
		if _, err := f.Record(message, edits); err == nil {
			t.Errorf("Record accepted %q", edits)
		}
	}
}

// grow adds empty commits, all later than ours.
func (f *fixture) grow(commits int) {
	f.sh(`awk -v n="$1" 'BEGIN { for (i = 0; i < n; i++) {
		printf "commit refs/heads/main\ncommitter A <a@b> 4%09d +0000\ndata 0\n", i
		if (i == 0) print "from refs/heads/main^0"
	} }' | git fast-import --quiet`, fmt.Sprint(commits))
}

func TestFindsARewriteUnderALongHistory(t *testing.T) {
	f := newRepository(t)
	commit := f.rewrite(f.edits())
	f.grow(logDepth + 10)
	f.equal("log", f.log(), []Commit{commit})
	f.equal("a repeat", f.record(f.edits()), commit)
}

func BenchmarkLargeRepository(b *testing.B) {
	f := newRepository(b)
	f.sh(`git config gc.auto 0
		awk -v id="$(git rev-parse HEAD:other)" 'BEGIN { for (i = 0; i < 50000; i++)
			printf "100644 %s\tsrc/d%d/file%d.txt\n", id, i / 100, i }' | git update-index --index-info
		git commit -qm many`)
	f.grow(100_000)
	edits := f.edits()
	b.Run("PreserveAndRecord", func(b *testing.B) {
		for b.Loop() {
			f.equal("why", f.rewrite(edits).Why, "")
			edits = reversed(edits)
		}
	})
	b.Run("Log", func(b *testing.B) {
		for b.Loop() {
			f.log()
		}
	})
	b.Run("Recover", func(b *testing.B) {
		for b.Loop() {
			f.check(f.Recover(f.path()))
		}
	})
}
