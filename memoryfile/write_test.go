package memoryfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"lcmd/internal/testkit"
)

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "MEMORY.md")
	testkit.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	got, _ := os.ReadFile(path)
	if others, _ := os.ReadDir(filepath.Dir(path)); string(got) != want || len(others) != 1 {
		t.Errorf("got %q among %v, want %q", got, others, want)
	}
}

func TestReplaceKeepsModeAndOwnerAndYieldsToAWriter(t *testing.T) {
	path, owner := fileWith(t, "a\na\n"), os.Getuid()
	if owner == 0 {
		owner = 1234
	}
	testkit.Must(t, errors.Join(os.Chown(path, owner, -1), os.Chmod(path, 0o664), Replace(path, []byte("a\na\n"), []byte("a\n"))))
	if info, _ := os.Stat(path); info.Mode() != 0o664 || int(info.Sys().(*syscall.Stat_t).Uid) != owner {
		t.Errorf("the file is now %v, of %v", info.Mode(), info.Sys())
	}
	if err := Replace(path, []byte("older\n"), []byte("b\n")); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
	wantFile(t, path, "a\n")
}

func TestAWriteToTheReplacedFileIsCarriedOver(t *testing.T) {
	for late, want := range map[string]string{"a\na\nnew\n": "a\nnew\n", "rewritten\n": "rewritten\n"} {
		old, err := os.Open(fileWith(t, late))
		testkit.Must(t, err)
		path := fileWith(t, "a\n")
		if err := errors.Join(rescue(path, old, []byte("a\na\n")), old.Close()); errors.Is(err, ErrChanged) != (late == want) {
			t.Errorf("got %v", err)
		}
		wantFile(t, path, want)
	}
}

func TestRevertKeepsWhatWasWrittenSince(t *testing.T) {
	const before, after = "# T\n- a\n- a\n- Dog: John\n- z\n- z", "# T\n- a\n- Dog: Tom\n- z"
	for current, want := range map[string]string{
		after: before,
		"# T\n- new\n- a\n- Dog: Tom\n- z\n- y\n": "# T\n- new\n- a\n- a\n- Dog: John\n- z\n- z\n- y\n",
		"# T\n- a\n- Dog: Max\n":                  "# T\n- a\n- a\n- Dog: John\n- z\n- Dog: Max\n",
		before:                                    before,
	} {
		if got := string(Revert([]byte(before), []byte(after), []byte(current))); got != want {
			t.Errorf("%q became %q, want %q", current, got, want)
		}
	}
}
