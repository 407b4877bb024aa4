package bench

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// quoting answers with lines from all over the prompt, so that the checks have real work to do.
func quoting(c testkit.Call) testkit.Answer {
	lines := strings.Split(c.Prompt(), "\n")
	var answer strings.Builder
	wanted := 2 * c.Options.NumPredict
	step := max(len(c.Prompt())/wanted, 3)
	for i := 2; i < len(lines)-3 && answer.Len() < wanted; i += step {
		if sentence, _, _ := strings.Cut(strings.TrimSpace(lines[i]), ". "); len(sentence) < 240 {
			answer.WriteString("- " + sentence + "\n")
		}
	}
	return testkit.Answer{Text: testkit.Paraphrase(c.Prompt(), 0) + "\n" + answer.String()}
}

func (h *home) useModel(script testkit.Script) *testkit.Ollama {
	model := testkit.NewOllama(h.b, 32768, script)
	h.env = append(h.env, "OLLAMA_HOST="+model.URL, "LCM_SUMMARY_MODEL=ollama/scripted")
	return model
}

// nights times a first night on copies of a database. A peer takes turns with it, as a shared machine's speed drifts.
func nights(b *testing.B, lcmd string, db *testkit.DB, peer string) {
	for _, summarizer := range []string{"model", "builtin"} {
		b.Run(summarizer, func(b *testing.B) {
			var wait, peerCPU time.Duration
			mean := measure(b, func() (c cost) {
				if peer != "" {
					h := copyHome(b, db)
					peerCPU += h.run(peer, h.path).cpu
					testkit.Must(b, os.Remove(h.path))
				}
				h := copyHome(b, db)
				defer os.Remove(h.path)
				if summarizer == "model" {
					defer h.useModel(quoting).Rescript(nil)
				}
				wait = max(wait, h.besideAWriter(func() { c = h.run(lcmd, "--run-now") }))
				return c
			})
			b.ReportMetric(float64(wait.Milliseconds()), "wait-ms")
			if peerCPU > 0 {
				peerCPU /= time.Duration(b.N)
				b.ReportMetric(peerCPU.Seconds(), "peer-cpu-s")
				b.ReportMetric(mean.cpu.Seconds()/peerCPU.Seconds(), "of-peer")
			}
		})
	}
}

// BenchmarkNight times a first night with a model that answers at once, and with builtin.
// PEER may name a program that compacts the database whose path it is given.
func BenchmarkNight(b *testing.B) {
	lcmd := build(b)
	for _, s := range []shape{{1, 2000, usualOutput}, {1, 20_000, usualOutput}, {1, 100_000, usualOutput}, {200, 500, usualOutput}} {
		b.Run(s.String(), func(b *testing.B) { nights(b, lcmd, s.generate(b), os.Getenv("PEER")) })
	}
}

// BenchmarkRealNight is BenchmarkNight on the transcripts in the folder that SESSIONS names. As imported, a night also
// indexes them for search and for briefings. Under a gateway's keys it only compacts them, as the peer does.
func BenchmarkRealNight(b *testing.B) {
	sessions := os.Getenv("SESSIONS")
	if sessions == "" {
		b.Skip("SESSIONS names no folder of transcripts")
	}
	lcmd, db := build(b), shape{}.generate(b)
	newHome(b, db.Path).run(lcmd, "import", sessions)
	db.Do(`PRAGMA wal_checkpoint(TRUNCATE)`)
	b.Run("imported", func(b *testing.B) { nights(b, lcmd, db, os.Getenv("PEER")) })
	db.Do(`UPDATE conversations SET session_key = 'agent:a:' || conversation_id`)
	// An import adds the trust rows that a gateway's own messages have, which would otherwise be the night's work.
	newHome(b, db.Path).run(lcmd, "import", b.TempDir())
	db.Do(`PRAGMA wal_checkpoint(TRUNCATE)`)
	b.Run("gateway", func(b *testing.B) { nights(b, lcmd, db, os.Getenv("PEER")) })
}

// BenchmarkAwkwardNight times shapes that no tuning had in mind.
func BenchmarkAwkwardNight(b *testing.B) {
	lcmd := build(b)
	withMessage := func(role string, text func(*generator) string) func(*testing.B) *testkit.DB {
		return func(b *testing.B) *testkit.DB {
			db, g := testkit.NewDB(b, "0.15"), newGenerator(usualOutput)
			messages := g.conversation(300)
			messages[100] = sample.Message{Role: role, Text: text(g), At: messages[100].At}
			db.Add("agent:a:main", messages)
			db.Do(`PRAGMA wal_checkpoint(TRUNCATE)`)
			return db
		}
	}
	repeated := func(piece func(*generator) string, size int) func(*generator) string {
		return func(g *generator) string {
			var text strings.Builder
			for text.Len() < size {
				text.WriteString(piece(g))
			}
			return text.String()
		}
	}
	for _, c := range []struct {
		name     string
		generate func(*testing.B) *testkit.DB
	}{
		{"50MB-output", withMessage("tool", repeated(func(g *generator) string { return g.output() + "\n" }, 50<<20))},
		{"50MB-prose", withMessage("user", repeated(func(g *generator) string { return g.prose(5) + "\n" }, 50<<20))},
		{"5MB-line", withMessage("user", repeated(func(g *generator) string { return g.prose(5) + " " }, 5<<20))},
		{"5MB-word", withMessage("user", repeated(func(g *generator) string { return "\x00\xff" + g.word() + "." }, 5<<20))},
		{"1x100000-gaps", func(b *testing.B) *testkit.DB {
			db := shape{1, 100_000, usualOutput}.generate(b)
			// The gateway leaves such gaps when it prunes heartbeats.
			db.Do(`DELETE FROM context_items WHERE message_id % 500 = 8; DELETE FROM messages WHERE message_id % 500 = 8;
				PRAGMA wal_checkpoint(TRUNCATE)`)
			return db
		}},
		{"4000x100", shape{4000, 100, usualOutput}.generate},
		{"1x350000", shape{1, 350_000, usualOutput}.generate},
	} {
		b.Run(c.name, func(b *testing.B) { nights(b, lcmd, c.generate(b), "") })
	}
}

// BenchmarkSlots counts the calls in flight, on average, with 8 slots and 500 ms a call.
func BenchmarkSlots(b *testing.B) {
	const callTime = 500 * time.Millisecond
	lcmd, db := build(b), shape{1, 20_000, usualOutput}.generate(b)
	var calls atomic.Int64
	mean := measure(b, func() cost {
		h := copyHome(b, db)
		h.useModel(func(c testkit.Call) testkit.Answer {
			calls.Add(1)
			time.Sleep(callTime)
			return quoting(c)
		})
		h.env = append(h.env, "LCMD_CONCURRENCY=8")
		return h.run(lcmd, "--run-now")
	})
	b.ReportMetric(float64(calls.Load())*callTime.Seconds()/float64(b.N)/mean.wall.Seconds(), "slots-busy")
}
