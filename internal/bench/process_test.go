package bench

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"lcmd/internal/testkit"
)

// build makes the binary with the SQLite driver that the benchmark itself was built with.
func build(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "lcmd")
	cmd := exec.Command("go", "build", "-o", path)
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == "-tags" {
			cmd.Args = append(cmd.Args, "-tags", setting.Value)
		}
	}
	cmd.Args = append(cmd.Args, "./cmd/lcmd")
	cmd.Dir = testkit.Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return path
}

// home is a folder with a database, in which commands run.
type home struct {
	b    *testing.B
	dir  string
	env  []string
	path string
	// written is what the writer of besideAWriter does with the lock, if anything.
	written string
}

func newHome(b *testing.B, database string) *home {
	dir := b.TempDir()
	return &home{b: b, dir: dir, path: database, env: []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "LCM_DATABASE_PATH=" + database}}
}

// copyHome gives a home with a copy of a database that nothing is writing to.
func copyHome(b *testing.B, db *testkit.DB) *home {
	h := newHome(b, filepath.Join(b.TempDir(), "lcm.db"))
	// Another process copies it: closing the file here would drop this process's locks.
	testkit.Must(b, exec.Command("cp", db.Path, h.path).Run())
	// Otherwise the first program to sync the file would pay for writing all of it.
	syscall.Sync()
	return h
}

// cost is what a process took.
type cost struct {
	wall, cpu time.Duration
	peakMB    float64
}

// run needs GNU time: the kernel would count the benchmark's own memory towards a direct child's peak.
func (h *home) run(command ...string) cost {
	h.b.Helper()
	peakFile := filepath.Join(h.dir, "peak")
	cmd := exec.Command("time", append([]string{"-f", "%M", "-o", peakFile}, command...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = h.dir, h.env, io.Discard, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		h.b.Fatalf("%v: %v\n%.2000s", command, err, &stderr)
	}
	wall := time.Since(start)
	text, err := os.ReadFile(peakFile)
	testkit.Must(h.b, err)
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	testkit.Must(h.b, err)
	return cost{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), kilobytes / 1024}
}

// measure reports the mean times and the highest peak of as many runs as the benchmark asks for.
func measure(b *testing.B, run func() cost) (mean cost) {
	for b.Loop() {
		c := run()
		mean = cost{mean.wall + c.wall, mean.cpu + c.cpu, max(mean.peakMB, c.peakMB)}
	}
	mean.wall, mean.cpu = mean.wall/time.Duration(b.N), mean.cpu/time.Duration(b.N)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(mean.wall.Seconds(), "wall-s")
	b.ReportMetric(mean.cpu.Seconds(), "cpu-s")
	b.ReportMetric(mean.peakMB, "peak-MB")
	return mean
}

// besideAWriter runs work while taking the write lock every 10 ms, as the gateway might, and returns the longest wait for it.
func (h *home) besideAWriter(work func()) (longest time.Duration) {
	gateway := testkit.OpenDB(h.b, h.path)
	defer gateway.Close()
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		var err error
		for err == nil {
			select {
			case <-stop:
				stopped <- nil
				return
			case <-time.After(10 * time.Millisecond):
			}
			start := time.Now()
			_, err = gateway.Exec(`BEGIN IMMEDIATE`)
			longest = max(longest, time.Since(start))
			if err == nil {
				_, err = gateway.Exec(h.written + `COMMIT`)
			}
		}
		<-stop
		stopped <- err
	}()
	work()
	close(stop)
	testkit.Must(h.b, <-stopped)
	return longest
}
