package gitfile

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"lcmd/internal/gitdir"
)

const (
	original = "- tea\n- tea\n- dog\n"
	cleaned  = "- tea\n- dog\n"
	message  = "Clean MEMORY.md\n\nRemoved a duplicate."
)

// fixture is a home folder with a workspace, cut off from the machine's git settings.
type fixture struct {
	t               testing.TB
	home, dir, name string
	before, after   string
	archive         bool
	Keeper
}

func newFixture(t testing.TB) *fixture {
	home := gitdir.Resolve("/", t.TempDir())
	for _, pair := range os.Environ() {
		if key, _, _ := strings.Cut(pair, "="); strings.HasPrefix(key, "GIT_") || key == "XDG_CONFIG_HOME" {
			t.Setenv(key, "")
			os.Unsetenv(key)
		}
	}
	for key, value := range map[string]string{
		"HOME": home, "LC_ALL": "C", "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_EDITOR": "true",
		"GIT_AUTHOR_NAME": "Ann", "GIT_AUTHOR_EMAIL": "ann@example.com",
		"GIT_COMMITTER_NAME": "Ann", "GIT_COMMITTER_EMAIL": "ann@example.com",
		"GIT_OPTIONAL_LOCKS": "0", "GIT_CEILING_DIRECTORIES": filepath.Dir(home),
	} {
		t.Setenv(key, value)
	}
	f := &fixture{t: t, home: home, dir: filepath.Join(home, "ws"), name: "MEMORY.md", before: original, after: cleaned}
	f.AuditDir = filepath.Join(home, "state", "audit")
	f.Secrets = func(text []byte) []string { return regexp.MustCompile(`sk-\w+`).FindAllString(string(text), -1) }
	f.check(os.Mkdir(f.dir, 0o755))
	return f
}

// newRepository commits the memory file and one other.
func newRepository(t testing.TB) *fixture {
	f := newFixture(t)
	f.write(f.name, original)
	f.sh("git init -q --template= -b main; mkdir .git/info; echo 1 >other; git add .; git commit -qm first")
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.t.Helper()
	if !reflect.DeepEqual(got, want) {
		f.t.Fatalf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func (f *fixture) sh(script string, args ...string) string {
	f.t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = f.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (f *fixture) path() string { return filepath.Join(f.dir, f.name) }

func (f *fixture) write(name, content string) {
	path := gitdir.Resolve(f.dir, name)
	f.check(os.MkdirAll(filepath.Dir(path), 0o755))
	f.check(os.WriteFile(path, []byte(content), 0o644))
}

func (f *fixture) edits() []Edit {
	edits := []Edit{{f.path(), []byte(f.before), []byte(f.after)}}
	if f.archive {
		edits = append(edits, Edit{filepath.Join(filepath.Dir(f.path()), "memory", "archive.md"), nil, []byte("- old\n")})
	}
	return edits
}

func (f *fixture) apply(edits []Edit) {
	for _, e := range edits {
		if e.After == nil {
			f.check(os.Remove(e.Path))
		} else {
			f.write(e.Path, string(e.After))
		}
	}
}

func (f *fixture) record(edits []Edit) Commit {
	f.t.Helper()
	commit, err := f.Record(message, edits)
	f.check(err)
	return commit
}

func (f *fixture) rewrite(edits []Edit) Commit {
	f.t.Helper()
	f.check(f.Preserve(edits))
	f.apply(edits)
	return f.record(edits)
}

func (f *fixture) log() []Commit {
	f.t.Helper()
	commits, err := f.Log(f.path())
	f.check(err)
	return commits
}

func reversed(edits []Edit) (back []Edit) {
	for _, e := range edits {
		back = append(back, Edit{e.Path, e.After, e.Before})
	}
	return back
}

func (f *fixture) fsck(repository string) {
	f.t.Helper()
	out := f.sh(`git -C "$1" fsck --strict --no-dangling 2>&1`, repository)
	f.equal("git fsck", regexp.MustCompile(`(?m)^notice: .*\n`).ReplaceAllString(out, ""), "")
}

// verify checks a commit against real git, and against each way of reading it back.
func (f *fixture) verify(c Commit, edits []Edit) {
	f.t.Helper()
	f.fsck(c.Repository)
	f.equal("HEAD", f.sh(`git -C "$1" log -1 --format=%H`, c.Repository), c.ID+"\n")
	f.equal("files changed", strings.Count(f.sh(`git -C "$1" show --format= --name-only`, c.Repository), "\n"), len(edits))
	f.equal("message", c.Message, message)
	got, err := f.Edits(c)
	f.check(err)
	f.equal("edits", got, edits)
	f.equal("newest in the log", f.log()[0], c)
	f.equal("a repeat", f.record(edits), c)
	f.equal("leftovers", f.sh(`find "$HOME" -name lcmd-pending -o -name '*.tmp'`), "")
}

// snapshot changes whenever anything under dir is written.
func (f *fixture) snapshot(dir string) map[string]string {
	files := map[string]string{}
	f.check(filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err == nil {
			files[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
		}
		return err
	}))
	return files
}
