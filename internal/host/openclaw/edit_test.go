package openclaw

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/testkit"
)

const (
	oneTea  = "# Memory\n- Tea, no sugar.\n"
	twoTeas = oneTea + "- Tea, no sugar.\n"
)

// fixture is a host with a workspace, in which the agent has written twoTeas.
type fixture struct {
	Host
	standIn
	workspace string
}

func newFixture(t *testing.T) fixture {
	dir := t.TempDir()
	f := fixture{Host{StateDir: dir, ConfigPath: dir + "/other.json"}, standIn{dir: dir}, dir + "/workspace"}
	f.write(twoTeas)
	bin := t.TempDir()
	testkit.Must(t, os.Symlink(check(os.Executable()), bin+"/openclaw"))
	t.Setenv("PATH", bin)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	return f
}

func (f fixture) edit(ctx context.Context, before, after string) error {
	return f.Edit(ctx, "main", f.workspace, "MEMORY.md", []byte(before), []byte(after))
}

// expect checks the file, and that no automation is left.
func (f fixture) expect(t *testing.T, text string) {
	t.Helper()
	if got, jobs := get(f.memory()), check(filepath.Glob(f.dir+"/jobs/*")); got != text || jobs != nil {
		t.Errorf("the file is %.200q, want %.200q; automations left: %q", got, text, jobs)
	}
}

// expectError checks for a one-line error with the reason in it, and with no sentinel but kind.
func expectError(t *testing.T, err, kind error, reason string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want %q", err, reason)
	}
	t.Log(err)
	for _, sentinel := range []error{ErrRefused, ErrConflict, context.Canceled} {
		if errors.Is(err, sentinel) != errors.Is(kind, sentinel) {
			t.Errorf("got %q, want the kind %v", err, kind)
		}
	}
}

func waitFor(t *testing.T, done func() bool) {
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Error("waited in vain")
			return
		}
	}
}

func TestEditAsksForLittleAndCleansUp(t *testing.T) {
	f := newFixture(t)
	put(f.dir+"/jobs/left", jobName)
	put(f.dir+"/jobs/users", "backup")
	testkit.Must(t, f.edit(t.Context(), twoTeas, oneTea))
	testkit.Must(t, os.Remove(f.dir+"/jobs/users"))
	f.expect(t, oneTea)
	calls := get(f.dir + "/calls")
	for _, want := range []string{f.ConfigPath + " create ", " --disabled ", " --no-deliver ", " --tools read,edit ", " --agent=main "} {
		if !strings.Contains(calls, want) || strings.Contains(calls, "Tea") {
			t.Errorf("want %q and no text of the file in:\n%s", want, calls)
		}
	}
}

func TestEditJudgesByTheFile(t *testing.T) {
	for _, c := range []struct {
		when, how, file string
		kind            error
		reason          string
	}{
		{"before-create", "chatter", oneTea, nil, ""},
		{"before-create", "be down", twoTeas, ErrRefused, ": Gateway not reachable"},
		{"before-create", "crash", twoTeas, ErrRefused, "unknown command"},
		{"after-create", "say nothing", twoTeas, ErrRefused, "JSON"},
		{"after-create", "promote", twoTeas, ErrConflict, "promoting"},
		{"after-create", "change line ends", strings.ReplaceAll(twoTeas, "\n", "\r\n"), ErrConflict, "changed"},
		{"before-run", "be down", twoTeas, ErrRefused, "not reachable"},
		{"before-run", "deny", twoTeas, ErrRefused, "OpenClaw: the agent may not"},
		{"before-run", "edit a copy", twoTeas, ErrRefused, "another copy"},
		{"before-run", "append", twoTeas + "- New\n", ErrConflict, "changed"},
		{"after-run", "append", oneTea + "- New\n", nil, ""},
		{"after-run", "crash", oneTea, nil, ""},
		{"after-run", "overwrite", "- New\n", nil, "expected text"},
		{"after-run", "distrust", oneTea, nil, "untrusted"},
		{"before-list", "be down", oneTea, nil, ""},
	} {
		t.Run(c.when+" "+c.how, func(t *testing.T) {
			f := newFixture(t)
			put(f.dir+"/"+c.when, c.how)
			if err := f.edit(t.Context(), twoTeas, oneTea); c.reason == "" {
				testkit.Must(t, err)
			} else {
				expectError(t, err, c.kind, c.reason)
			}
			f.expect(t, c.file)
		})
	}
}

func TestEditDoesNotStartWhatCouldDoHarm(t *testing.T) {
	for reason, c := range map[string]struct {
		prepare func(fixture)
		kind    error
	}{
		"since it was read": {func(f fixture) { f.misbehave("append") }, ErrConflict},
		"gone":              {func(f fixture) { os.Remove(f.memory()) }, ErrConflict},
		"since the agent":   {func(f fixture) { setRecord(f.dir, recordOf(f.dir, "agent", oneTea)) }, ErrConflict},
		"promoting":         {func(f fixture) { f.misbehave("promote") }, ErrConflict},
		"untrusted":         {func(f fixture) { f.misbehave("distrust") }, ErrRefused},
		"no record":         {func(f fixture) { os.Remove(databasePath(f.dir)) }, ErrRefused},
		"record of":         {func(f fixture) { setRecord(f.dir, "{") }, ErrRefused},
		"not on the PATH":   {func(f fixture) { os.Setenv("PATH", f.workspace) }, ErrRefused},
		"link to outside": {func(f fixture) {
			check(0, os.Rename(f.memory(), f.dir+"/elsewhere.md"))
			check(0, os.Symlink(f.dir+"/elsewhere.md", f.memory()))
		}, ErrRefused},
	} {
		t.Run(reason, func(t *testing.T) {
			f := newFixture(t)
			c.prepare(f)
			expectError(t, f.edit(t.Context(), twoTeas, oneTea), c.kind, reason)
			if calls := get(f.dir + "/calls"); calls != "" {
				t.Errorf("it ran:\n%s", calls)
			}
		})
	}
}

func TestEditRefusesWhatAScriptCannotDo(t *testing.T) {
	f := newFixture(t)
	for reason, texts := range map[string][2]string{
		"over 1 MiB": {strings.Repeat("- a\n", 1<<18+1), "- a\n"},
		"UTF-8":      {"- caf\xe9\n- a\n", "- a\n"},
		"blank":      {bom + "\r\n", "- a\n"},
		"64 KiB":     {"- a\n", numbered(9000, "- Fact %d\n")},
	} {
		f.write(texts[0])
		expectError(t, f.edit(t.Context(), texts[0], texts[1]), ErrRefused, reason)
		f.expect(t, texts[0])
	}
}

func TestEditCleansUpWhenCancelled(t *testing.T) {
	for when, file := range map[string]string{"after-create": twoTeas, "before-run": twoTeas, "after-run": oneTea} {
		t.Run(when, func(t *testing.T) {
			f := newFixture(t)
			put(f.dir+"/"+when, "hang")
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				defer cancel()
				waitFor(t, func() bool { return get(f.dir+"/hanging") != "" })
			}()
			if err := f.edit(ctx, twoTeas, oneTea); file == oneTea {
				testkit.Must(t, err)
			} else {
				expectError(t, err, context.Canceled, "")
			}
			f.expect(t, file)
		})
	}
}

func TestEditGivesUpOnACommandThatHangs(t *testing.T) {
	defer func(usual time.Duration) { commandTimeout = usual }(commandTimeout)
	commandTimeout = 2 * time.Second
	f := newFixture(t)
	put(f.dir+"/before-run", "hang")
	expectError(t, f.edit(t.Context(), twoTeas, oneTea), ErrRefused, "did not finish")
	f.expect(t, twoTeas)
}
