package openclaw

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"lcmd/internal/testkit"
)

func TestPromoting(t *testing.T) {
	f := newFixture(t)
	if held, err := f.Promoting(f.workspace); held || err != nil {
		t.Errorf("no lock gave %v (%v)", held, err)
	}
	if _, err := os.Stat(f.dir + "/locks"); err == nil {
		t.Error("it made the folder of locks")
	}

	ended := exec.Command(check(os.Executable()), "-test.run=^$")
	testkit.Must(t, ended.Run())
	locks := map[string]bool{
		"":                                      true,
		`{"pid": 12`:                            true,
		`{"pid": -1}`:                           true,
		fmt.Sprintf(`{"pid": %d}`, os.Getpid()): true,
		fmt.Sprintf(`{"pid": %d}`, ended.Process.Pid): false,
	}
	if _, started := processStat(os.Getpid()); started != "" {
		const lock = "{\"pid\": %d, \"createdAt\": \"2026-09-08T03:00:00.000Z\", \"starttime\": %s}\n \t"
		locks[fmt.Sprintf(lock, os.Getpid(), started)] = true
		locks[fmt.Sprintf(lock, os.Getpid(), "1"+started)] = false
	}
	testkit.Must(t, os.Symlink(f.workspace, f.dir+"/link"))
	for lock, want := range locks {
		put(lockPath(f.dir), lock)
		if held, err := f.Promoting(f.dir + "/link"); held != want || err != nil || get(lockPath(f.dir)) != lock {
			t.Errorf("%q gave %v (%v)", lock, held, err)
		}
	}
	put(lockPath(f.dir), "")
	if held, err := f.Promoting(f.dir); held || err != nil {
		t.Errorf("another workspace's lock gave %v (%v)", held, err)
	}
}
