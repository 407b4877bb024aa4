package bench

import (
	"fmt"
	"testing"
	"time"

	"lcmd/internal/testkit"
)

// BenchmarkForget times forgetting beside a writer, after a first night: on a small store, and on one of 4 GB.
func BenchmarkForget(b *testing.B) {
	lcmd := build(b)
	for _, s := range []shape{{40, 88, usualOutput}, {4000, 88, 215}} {
		b.Run(s.String(), func(b *testing.B) {
			db := s.generate(b)
			h := newHome(b, db.Path)
			h.run(lcmd, "--run-now")
			db.Do(`UPDATE conversations SET active = 0`)
			// What others write meanwhile is merged and wiped too.
			h.written = `INSERT INTO messages_fts (rowid, content) VALUES (-abs(random()), hex(randomblob(8)));`
			conversation := 0
			for _, flag := range []string{"session", "text"} {
				b.Run(flag, func(b *testing.B) {
					h.b = b
					var wait time.Duration
					measure(b, func() (c cost) {
						conversation++
						target := fmt.Sprint("agent:a:", conversation)
						if flag == "text" {
							target = fmt.Sprint("planted-", conversation, "-secret")
							db.Say(int64(conversation+1), "The key is "+target, testkit.Yesterday)
						}
						wait = max(wait, h.besideAWriter(func() { c = h.run(lcmd, "forget", "--yes", "--"+flag, target) }))
						return c
					})
					b.ReportMetric(float64(wait.Milliseconds()), "wait-ms")
				})
			}
		})
	}
}
