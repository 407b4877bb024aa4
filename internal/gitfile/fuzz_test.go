package gitfile

import (
	"bytes"
	"crypto/sha1"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func FuzzNoteDoesNotPanic(f *testing.F) {
	f.Add("Clean\n\nLcmd-Rewrite: \"a\nLcmd-Why: \nLcmd-Order: 1\n")
	f.Fuzz(func(_ *testing.T, text string) { parseNote(text) })
}

// Whatever decodes must come back with every entry, and with a changed one found in its place.
func FuzzIndex(f *testing.F) {
	fixture := newRepository(f)
	fixture.sh("mkdir d; touch d/a d/ab new; git add d; git add -N new; git update-index --skip-worktree other")
	for _, format := range []string{"3", "4"} {
		fixture.sh("git update-index --index-version " + format)
		raw, err := os.ReadFile(filepath.Join(fixture.dir, ".git", "index"))
		fixture.check(err)
		f.Add(raw[:len(raw)-sha1.Size])
		f.Add(bytes.Replace(raw[:len(raw)-sha1.Size], []byte("new"), []byte("ABC"), 1))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		x := &index{raw: append(slices.Clip(body), make([]byte, sha1.Size)...), written: 1<<32 - 1}
		// A conflict is refused before anything is changed.
		if x.decode() != nil || slices.ContainsFunc(x.entries, indexEntry.conflicted) {
			return
		}
		others := func(x *index) []indexEntry {
			return slices.DeleteFunc(slices.Clone(x.entries), func(e indexEntry) bool { return e.name == "MEMORY.md" })
		}
		before, added := others(x), version{ID: [20]byte{1}, Mode: 0o100644}
		x.apply([]change{{Name: "MEMORY.md", New: added}})
		again := &index{raw: x.encode()}
		err := again.decode()
		isSame := slices.EqualFunc(before, others(again), func(a, b indexEntry) bool {
			return a.name == b.name && bytes.Equal(a.fixed[offsetID:], b.fixed[offsetID:])
		})
		if err != nil || !isSame || again.version("MEMORY.md") != added || !bytes.Equal(again.resolveUndo, x.resolveUndo) {
			t.Errorf("%q came back as %q (%v)", body, again.raw, err)
		}
	})
}
