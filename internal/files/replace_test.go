package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"lcmd/internal/testkit"
)

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s has %q (%v), want %q", path, got, err, want)
	}
}

func wantEntries(t *testing.T, dir string, want int) {
	t.Helper()
	if entries, _ := os.ReadDir(dir); len(entries) != want {
		t.Errorf("the folder has %v, want %d entries", entries, want)
	}
}

func TestADraftShowsOnlyOnceCommitted(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	testkit.Must(t, Write(path, []byte("old"), 0o600))
	start := func() *Draft {
		draft, err := NewDraft(dir, func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return err
		})
		testkit.Must(t, err)
		return draft
	}
	start().Discard()
	wantContent(t, path, "old")
	wantEntries(t, dir, 1)

	draft := start()
	testkit.Must(t, draft.Commit(path))
	put(t, draft.Name())
	draft.Discard()
	wantContent(t, path, "new")
	wantEntries(t, dir, 2) // the draft's name is now another file's
}

func TestAFailedWriteLeavesNoDraft(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "folder", "file"))
	if Write(filepath.Join(dir, "folder"), nil, 0o600) == nil {
		t.Error("a folder was replaced")
	}
	if _, err := NewDraft(dir, func(io.Writer) error { return io.ErrShortWrite }); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	wantEntries(t, dir, 1)
}

func TestOnlyReplaceFollowsALink(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	testkit.Must(t, os.Symlink("target", link))
	testkit.Must(t, Replace(link, []byte("through"), 0o600))
	testkit.Must(t, Write(link, []byte("over"), 0o600))
	wantContent(t, target, "through")
	wantContent(t, link, "over")
}

func TestWriteIgnoresTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	path := filepath.Join(t.TempDir(), "file")
	testkit.Must(t, Write(path, nil, 0o644))
	info, err := os.Stat(path)
	testkit.Must(t, err)
	if info.Mode() != fs.FileMode(0o644) {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestReplaceDoesNotKeepTheOldMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	testkit.Must(t, Write(path, nil, 0o644))
	testkit.Must(t, Replace(path, []byte("a key"), 0o600))
	info, err := os.Stat(path)
	testkit.Must(t, err)
	if info.Mode() != fs.FileMode(0o600) {
		t.Errorf("the mode is %v, want 0600", info.Mode())
	}
}
