package memoryjob

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/model"
	"lcmd/internal/model/provider"
	"lcmd/internal/state"
	"lcmd/internal/testkit"
)

const (
	rotten = "## Owner\n- Drinks tea\n- Drinks tea\n- Walks to work\n"
	clean  = "## Owner\n- Drinks tea\n- Walks to work\n"
)

// home is an OpenClaw folder with one agent, whose workspace is a git repository.
type home struct {
	t               *testing.T
	settings        Settings
	stateDir        string
	workspace, path string
	model           *testkit.Ollama
}

func newHome(t *testing.T, content string) *home {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	// With only git on the PATH, no test can reach a real openclaw command.
	git, err := exec.LookPath("git")
	testkit.Must(t, errors.Join(err, os.Symlink(git, filepath.Join(dir, "git"))))
	for name, value := range map[string]string{"HOME": dir, "XDG_CONFIG_HOME": dir, "GIT_CONFIG_NOSYSTEM": "1", "PATH": dir} {
		t.Setenv(name, value)
	}
	h := &home{t: t, workspace: filepath.Join(dir, "workspace"), path: filepath.Join(dir, "workspace", "MEMORY.md")}
	h.stateDir = filepath.Join(dir, "lcmd")
	h.settings = Settings{
		Files: []File{{Path: h.path, Agent: "main", Limits: openclaw.Limits{MaxChars: 20000, TotalChars: 60000}}},
		Host:  openclaw.Host{StateDir: dir}, MaxRemovals: 10, Archive: true, AuditDir: filepath.Join(h.stateDir, "audit"),
	}
	h.put(h.path, content)
	h.git("init", "--quiet")
	return h
}

func (h *home) put(path, content string) {
	testkit.Must(h.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o644)))
}

func (h *home) read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func (h *home) archive() string {
	return h.read(filepath.Join(h.workspace, "memory", "MEMORY-archive.md"))
}

func (h *home) git(args ...string) string {
	h.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", h.workspace}, args...)...).CombinedOutput()
	if err != nil {
		h.t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// with lends a Keeper, as one command would have it.
func (h *home) with(use func(*Keeper)) {
	st, err := state.Open(h.t.Context(), h.stateDir)
	testkit.Must(h.t, err)
	defer func() { testkit.Must(h.t, st.Close()) }()
	use(New(h.settings, st))
}

func (h *home) night() (outcome Outcome) {
	opts := Options{Log: slog.New(slog.DiscardHandler)}
	if h.model != nil {
		opts.ModelName = "scripted"
		opts.Connect = func(ctx context.Context) ([]model.Model, error) {
			client, err := provider.Connect(ctx, provider.Options{Provider: "ollama", Model: "m",
				BaseURL: h.model.URL, Window: 8192, Timeout: time.Minute, RetryFor: time.Millisecond})
			if err != nil {
				return nil, err
			}
			return []model.Model{client}, nil
		}
	}
	h.with(func(k *Keeper) { outcome = k.Run(h.t.Context(), opts).Files[0] })
	return outcome
}

func (h *home) proposals() (all []Proposal) {
	h.with(func(k *Keeper) {
		var err error
		all, err = k.Proposals()
		testkit.Must(h.t, err)
	})
	return all
}

func (h *home) expect(what string, got, want any) {
	h.t.Helper()
	if got != want {
		h.t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// pointing is a model that has not passed the exam, and gives only findings.
func pointing(findings ...string) testkit.Script {
	return testkit.MemoryReader{Findings: findings, FailsExam: true}.Script
}

func TestARewriteIsTwoCommitsAndAQuietNightIsNone(t *testing.T) {
	h := newHome(t, "")
	target := filepath.Join(h.workspace, "notes", "real.md")
	h.put(target, rotten)
	testkit.Must(t, errors.Join(os.Remove(h.path), os.Symlink(target, h.path)))
	h.expect("status", h.night().Status, Cleaned)
	h.expect("the link's target", h.read(target), clean)
	h.expect("as found", h.git("show", "HEAD~:notes/real.md")+"\n", rotten)
	const listed = "Removed (duplicate) under \"Owner\":\n      - Drinks tea\n    Survivor:"
	h.expect("message", strings.Contains(h.git("log", "-1"), listed), true)

	h.put(target, clean+"- Written by the agent since\n")
	before, _ := os.Stat(target)
	h.expect("status", h.night().Status, Unchanged)
	after, _ := os.Stat(target)
	h.expect("untouched", os.SameFile(before, after) && before.ModTime().Equal(after.ModTime()), true)
	h.expect("commits", h.git("rev-list", "--count", "HEAD"), "2")
}

func TestAnAppendAtAnyStepIsKept(t *testing.T) {
	for _, step := range []string{"preserve", "journal", "replace", "record"} {
		h, appended := newHome(t, rotten), false
		afterStep = func(at string) {
			if at == step && !appended {
				h.put(h.path, h.read(h.path)+"- Just learnt\n")
				appended = true
			}
		}
		h.expect(step, h.night().Status, Cleaned)
		h.expect(step, h.read(h.path), clean+"- Just learnt\n")
	}
	afterStep = func(string) {}
}

func TestAfterAKillBetweenAnyTwoStepsTheNextRunMendsAll(t *testing.T) {
	diary := "## 2026-01-05\n- " + strings.Repeat("work ", 60) + "\n"
	for _, step := range []string{"preserve", "journal", "archive", "replace", "record"} {
		h := newHome(t, clean+diary)
		h.settings.Files[0].MaxChars = 200
		afterStep = func(at string) {
			if at == step {
				panic(at)
			}
		}
		func() {
			defer func() { h.expect("killed after", recover(), any(step)) }()
			id := h.proposals()[0].ID
			h.with(func(k *Keeper) { _, _ = k.Accept(t.Context(), id) })
		}()
		afterStep = func(string) {}
		h.put(filepath.Join(h.workspace, ".MEMORY.md.lcmd-new"), "half written")

		h.expect(step, h.night().Status, Unchanged)
		wasWritten := step == "replace" || step == "record"
		h.expect(step+": left", !strings.Contains(h.read(h.path), diary), wasWritten)
		h.expect(step+": archived", strings.Contains(h.archive(), diary), wasWritten)
		commits := "1"
		if wasWritten {
			commits = "2"
		}
		h.expect(step+": commits", h.git("rev-list", "--count", "HEAD"), commits)
		h.expect(step+": status and fsck", h.git("status", "--porcelain")+h.git("fsck", "--strict", "--no-dangling"), "")
	}
}

func TestARevertKeepsNewLinesAndIsNotRedone(t *testing.T) {
	h := newHome(t, rotten)
	h.night()
	h.put(h.path, clean+"- Cycles in summer\n- Cycles in summer\n")
	h.with(func(k *Keeper) {
		_, err := k.Revert(t.Context(), "")
		testkit.Must(t, err)
		_, err = k.Revert(t.Context(), "")
		h.expect("a second revert", errors.Is(err, ErrNoRewrite), true)
	})
	h.night()
	h.expect("file", h.read(h.path), rotten+"- Cycles in summer\n")
}

func TestTheModelSeesEachVersionOnceAndNoSecret(t *testing.T) {
	const secret = "hunter2-9f3c"
	file := "## Pets\n- The dog's name is John.\n- Vet portal password: " + secret + "\n- Vet portal password: " + secret +
		"\n- Feeds the dog at seven\n- At seven the dog is fed\n" +
		"## Updates\n- 2026-03-08: dog renamed to Tom.\n- 2026-03-09: bought a desk.\n"
	h := newHome(t, file)
	h.model = testkit.NewOllama(t, 8192, pointing("stale: is John -> renamed", "paraphrase: is fed -> Feeds"))
	outcome := h.night()
	h.expect("file", h.read(h.path), "## Pets\n- The dog's name is Tom. (2026-03-08)\n- Vet portal password: "+secret+
		"\n- Feeds the dog at seven\n- At seven the dog is fed\n## Updates\n- 2026-03-09: bought a desk.\n")
	h.expect("the doubt is on record", strings.Contains(outcome.Commit.Message, "Kept in doubt (said again)"), true)
	h.expect("the secret stayed out of the workspace's history", outcome.Commit.Why != "" && h.git("rev-list", "--all") == "", true)
	call, proposals := h.model.Calls()[0], h.proposals()
	shown := fmt.Sprint(call.Prompt(), outcome.Changes, outcome.Commit.Message, proposals)
	h.expect("the secret was shown", strings.Contains(shown, secret), false)
	h.expect("a schema was sent", len(call.Format) > 0 && len(proposals) == 1, true)

	h.night()
	h.expect("calls, with the exam", len(h.model.Calls()), 2)
	h.with(func(k *Keeper) { testkit.Must(t, k.Reject(proposals[0].ID)) })
	h.put(h.path, h.read(h.path)+"- 2026-03-10: bought a lamp.\n")
	h.expect("proposals after a rejection", h.night().Proposals, 0)
	h.expect("calls, with no second exam", len(h.model.Calls()), 3)
}

func TestWithTheModelFailingTheRulesStillRun(t *testing.T) {
	for _, answer := range []testkit.Answer{{Status: 503, Text: `{"error":"busy"}`}, {Text: "I would rather not."}} {
		h := newHome(t, rotten)
		h.model = testkit.NewOllama(t, 8192, func(testkit.Call) testkit.Answer { return answer })
		h.expect("the failure is reported", h.night().ModelError != "", true)
		h.expect("file", h.read(h.path), clean)
		h.model.Rescript(pointing())
		h.expect("it is asked again", h.night().ModelError == "" && len(h.model.Calls()) == 1, true)
	}
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (h *home) setRecord(name, class, content string) {
	h.addRecord(name, seen{"own", class, content, 1})
}

func TestOpenClawsRecordChoosesTheRoute(t *testing.T) {
	for _, c := range []struct{ class, recorded, want string }{
		{"agent", rotten, "proposed 1 false false"},
		{"agent", "older", "cleaned 0 false true"},
		{"untrusted", rotten, "cleaned 0 true false"},
		{"from a later release", rotten, "failed 0 false false"},
	} {
		h := newHome(t, rotten)
		h.setRecord("MEMORY.md", c.class, c.recorded)
		o := h.night()
		h.expect(c.class, fmt.Sprint(o.Status, " ", o.Proposals, o.Untrusted, o.AtRisk), c.want)
		h.expect(c.class+": cleaned", h.read(h.path) == clean, o.Status == Cleaned)
	}
}

func TestAMoveNeverChangesWhatOpenClawTrusts(t *testing.T) {
	for name, want := range map[string]string{"MEMORY.md": "", "memory/MEMORY-archive.md": "MEMORY-archive-2.md"} {
		h := newHome(t, "## 2026-01-05\n- "+strings.Repeat("work ", 60)+"\n")
		h.settings.Files[0].MaxChars = 200
		h.setRecord(name, "untrusted", "")
		got := ""
		for _, p := range h.proposals() {
			got = filepath.Base(p.Archive)
		}
		h.expect("with a record of "+name, got, want)
	}
}

func TestItGivesWayToAPromotion(t *testing.T) {
	h := newHome(t, rotten)
	lock := filepath.Join(h.settings.Host.StateDir, "locks", "memory-promotion-"+digest(h.workspace)+".lock")
	h.put(lock, fmt.Sprintf(`{"pid":%d}`, os.Getpid()))
	h.expect("while it is held", h.night().Status, Skipped)
	h.expect("file", h.read(h.path), rotten)
	time.AfterFunc(200*time.Millisecond, func() { _ = os.Remove(lock) })
	h.expect("once it is released", h.night().Status, Cleaned)
}

func TestNothingIsRewrittenUnlessTheOriginalIsCommitted(t *testing.T) {
	h := newHome(t, rotten)
	testkit.Must(t, os.RemoveAll(filepath.Join(h.workspace, ".git")))
	h.put(h.settings.AuditDir, "a file in the way")
	h.expect("status", h.night().Status, Failed)
	h.expect("file", h.read(h.path), rotten)
}

func TestOtherFilesUseUpOpenClawsBudget(t *testing.T) {
	h := newHome(t, clean)
	for _, name := range []string{"AGENTS.md", "SOUL.md", "USER.md"} {
		h.put(filepath.Join(h.workspace, name), strings.Repeat("x", 25_000))
	}
	h.expect("limit", h.night().Load.Limit, 16_000)
}
