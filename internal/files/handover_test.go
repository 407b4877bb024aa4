package files

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"lcmd/internal/testkit"
)

const agent = 65534

// agentsFolder returns a folder of another user's.
func agentsFolder(t *testing.T) string {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	dir := Resolve(t.TempDir())
	testkit.Must(t, os.Chown(dir, agent, agent))
	return dir
}

func put(t *testing.T, path string) {
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.Must(t, os.WriteFile(path, nil, 0o600))
}

func TestOnlyWhatRootHasJustMadeIsHandedOver(t *testing.T) {
	dir, roots := agentsFolder(t), t.TempDir()
	put(t, dir+"/data/locked")
	testkit.Must(t, os.Chown(dir+"/data", agent, agent))
	put(t, dir+"/old")
	testkit.Must(t, os.Chtimes(dir+"/old", time.Time{}, time.Now().Add(-time.Hour)))

	h := Watch(dir+"/data", dir+"/a/b/state", dir+"/lcm.db", roots+"/own", "")
	handed := []string{"data/1/new", "a/b/state/run.lock", "lcm.db", "lcm.db-wal"}
	for _, name := range append(handed, "data/locked", "unrelated") {
		put(t, filepath.Join(dir, name))
	}
	put(t, roots+"/own/file")
	put(t, roots+"/secret")
	testkit.Must(t, os.Symlink(roots, dir+"/data/link"))
	testkit.Must(t, os.Link(roots+"/secret", dir+"/data/hard"))
	testkit.Must(t, os.Rename(dir+"/old", dir+"/data/moved"))
	testkit.Must(t, h.Close())

	for _, name := range append(handed, "data/1", "a", "a/b") {
		if IsRoots(filepath.Join(dir, name)) {
			t.Errorf("%s is still root's", name)
		}
	}
	kept := []string{dir + "/data/locked", dir + "/unrelated", dir + "/data/moved", roots, roots + "/own/file", roots + "/secret"}
	for _, path := range kept {
		if !IsRoots(path) {
			t.Errorf("%s was given away", path)
		}
	}
}

func TestALongRunHandsOverAsItGoes(t *testing.T) {
	dir := agentsFolder(t)
	h := Watch(dir + "/files")
	put(t, dir+"/files/1/payload")
	for deadline := time.Now().Add(time.Minute); IsRoots(dir + "/files/1/payload"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the payload is still root's")
		}
	}
	testkit.Must(t, h.Close())
}
