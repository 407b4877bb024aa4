package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/testkit"
)

// BenchmarkCommands times each command after a first night: on a small store, and on one of 4 GB with 350,000 messages.
func BenchmarkCommands(b *testing.B) {
	lcmd := build(b)
	for _, s := range []shape{{4, 500, usualOutput}, {4000, 88, 215}} {
		b.Run(s.String(), func(b *testing.B) {
			h := newHome(b, s.generate(b).Path)
			model := h.useModel(quoting)
			h.run(lcmd, "--run-now")
			model.Rescript(quoting)
			info, err := os.Stat(h.path)
			testkit.Must(b, err)
			b.Logf("the database has %d MB", info.Size()>>20)

			for _, command := range []string{"--run-now", "--dry-run", "status", "config", "memory status", "install --print", "demo",
				"report 1", "report 1 --html", "doctor", "undo --dry-run", "backup copy.db"} {
				b.Run(command, func(b *testing.B) {
					h.b = b
					measure(b, func() cost {
						defer os.Remove(filepath.Join(h.dir, "copy.db"))
						return h.run(append([]string{lcmd}, strings.Fields(command)...)...)
					})
				})
			}
			if calls := len(model.Calls()); calls > 0 {
				b.Fatalf("a night with nothing to do made %d calls", calls)
			}
			b.Run("undo", func(b *testing.B) {
				h.b = b
				var wait time.Duration
				measure(b, func() (c cost) {
					h.run(lcmd, "undo", "--release")
					h.run(lcmd, "--run-now")
					wait = max(wait, h.besideAWriter(func() { c = h.run(lcmd, "undo", "--yes") }))
					return c
				})
				b.ReportMetric(float64(wait.Milliseconds()), "wait-ms")
			})
		})
	}
}
