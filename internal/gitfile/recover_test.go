package gitfile

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const victimVariable = "GITFILE_TEST_VICTIM"

// victim is a call that a child process makes, and dies in.
type victim struct {
	Call, AuditDir string
	Edits          []Edit
	Steps          int    // die after this many steps,
	Once           string // or as soon as this file has come and gone
}

func TestMain(m *testing.M) {
	var v victim
	if json.Unmarshal([]byte(os.Getenv(victimVariable)), &v) != nil {
		os.Exit(m.Run())
	}
	seen := false
	afterStep = func() {
		seen = seen || exists(v.Once)
		v.Steps--
		if v.Steps == 0 || seen && !exists(v.Once) {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}
	var err error
	switch k := (Keeper{AuditDir: v.AuditDir}); v.Call {
	case "Preserve":
		err = k.Preserve(v.Edits)
	case "Record":
		_, err = k.Record(message, v.Edits)
	case "Recover":
		err = k.Recover(v.Edits[0].Path)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// kill reports whether the call died before it could finish.
func (f *fixture) kill(v victim) bool {
	f.t.Helper()
	v.AuditDir, v.Edits = f.AuditDir, f.edits()
	encoded, err := json.Marshal(v)
	f.check(err)
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), victimVariable+"="+string(encoded))
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() > 0 {
		f.t.Fatalf("%s: %v\n%s", v.Call, err, out)
	}
	return err != nil
}

// atEachStep runs test on fresh copies of the fixture until the call survives.
func (f *fixture) atEachStep(call string, test func()) {
	saved := f.t.TempDir()
	f.sh(`cp -a ~/. "$1"`, saved)
	step := 1
	for ; f.kill(victim{Call: call, Steps: step}); step++ {
		f.t.Logf("killed %s after step %d", call, step)
		f.check(f.Recover(f.path()))
		f.equal("leftovers", f.sh("find ~ -name '*.lock' -o -name lcmd-pending -o -name '*.tmp'"), "")
		test()
		f.sh(`cd; rm -rf ./*; cp -a "$1"/. .`, saved)
	}
	f.equal("killed often", step > 5, true)
}

// verifyGuest checks what the user sees after Record, with other staged.
func (f *fixture) verifyGuest() {
	f.t.Helper()
	f.verify(f.record(f.edits()), f.edits())
	f.equal("rewrites", len(f.log()), 1)
	f.equal("reflogs", strings.Count(f.sh("git reflog HEAD; git reflog $(git symbolic-ref HEAD)"), "Clean"), 2)
	f.equal("next commit", f.sh("git commit -qm next; git status --porcelain; git show HEAD:MEMORY.md HEAD:other"), cleaned+"2\n")
}

func TestKillDuringRecord(t *testing.T) {
	for _, linked := range []bool{false, true} {
		t.Run(fmt.Sprint("linked=", linked), func(t *testing.T) {
			f := newRepository(t)
			f.archive = !linked
			if linked {
				f.sh("git worktree add -q ../linked; git pack-refs --all")
				f.dir = filepath.Join(f.home, "linked")
			}
			f.sh("echo 2 >other; git add other")
			f.apply(f.edits())
			f.atEachStep("Record", func() {
				f.fsck(f.dir)
				f.equal("staged", f.sh("git diff --cached --name-only"), "other\n")
				f.verifyGuest()
			})
		})
	}
}

func TestKillDuringPreserveOnAnUnbornBranch(t *testing.T) {
	f := newFixture(t)
	f.write(f.name, original)
	f.sh("git init -q --template=; echo 2 >other; git add other")
	f.atEachStep("Preserve", func() {
		f.fsck(f.dir)
		f.equal("staged", f.sh("git diff --cached --name-only"), "other\n")
		f.rewrite(f.edits())
		f.verifyGuest()
	})
}

func TestKillInTheAuditRepository(t *testing.T) {
	f := newFixture(t)
	f.atEachStep("Record", func() {
		if dir := f.auditRepository(f.path()).GitDir; exists(dir) {
			f.fsck(dir)
		}
		commit := f.record(f.edits())
		f.verify(commit, f.edits())
		f.equal("commits", f.sh(`git -C "$1" rev-list --count HEAD`, commit.Repository), "2\n")
	})
}

// halfCommitted is killed when the branch has moved but the index has not.
func halfCommitted(t *testing.T) *fixture {
	f := newRepository(t)
	f.sh("echo 2 >other; git add other")
	f.apply(f.edits())
	f.equal("killed", f.kill(victim{Call: "Record", Once: f.dir + "/.git/lcmd-pending/ref"}), true)
	f.equal("status", f.sh("git status --porcelain"), "MM MEMORY.md\nM  other\n")
	return f
}

func TestKillDuringRecover(t *testing.T) {
	f := halfCommitted(t)
	f.atEachStep("Recover", f.verifyGuest)
}

func TestRecordRecoversByItself(t *testing.T) {
	halfCommitted(t).verifyGuest()
}

func TestRecoverAfterTheUserRemovedOurLocks(t *testing.T) {
	const unlock = "find .git -name '*.lock' -delete; "
	t.Run("and staged another file", func(t *testing.T) {
		f := halfCommitted(t)
		f.sh(unlock + "touch new; git add new")
		f.check(f.Recover(f.path()))
		f.equal("status", f.sh("git status --porcelain"), "A  new\nM  other\n")
	})
	t.Run("and staged our file", func(t *testing.T) {
		f := halfCommitted(t)
		f.sh(unlock + "echo x >MEMORY.md; git add MEMORY.md")
		f.check(f.Recover(f.path()))
		f.equal("staged", f.sh("git show :MEMORY.md"), "x\n")
	})
	t.Run("and holds a lock", func(t *testing.T) {
		f := halfCommitted(t)
		f.sh(unlock + "touch .git/index.lock")
		f.equal("failed", f.Recover(f.path()) != nil, true)
		f.equal("a repeat is private", f.record(f.edits()).Private, false)
		f.sh("rm .git/index.lock") // fails if we took it
		f.verifyGuest()
	})
}
