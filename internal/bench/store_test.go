package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// generator writes an agent's work in words of natural frequencies, so that
// few sentences repeat and the search indexes grow as they do on real text.
type generator struct {
	*rand.Rand
	words []string
	zipf  *rand.Zipf
	// outputLines is the mean length of a tool's output.
	outputLines int
	calls       int
}

const commonWords = `the to and a of in is it that for I we on with this be not but as at so are if can from you have will or was then
	file test now should because after when error config port use need run check change server token build passes failed decided never`

func newGenerator(outputLines int) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 2)), words: strings.Fields(commonWords), outputLines: outputLines}
	syllables := strings.Fields("re con de in ter ma lo pa si tion er ing an or ba ve mi cha tra ple ur el om st ad ic qu fo")
	for len(g.words) < 20_000 {
		word := ""
		for range 2 + g.IntN(3) {
			word += syllables[g.IntN(len(syllables))]
		}
		g.words = append(g.words, word)
	}
	g.zipf = rand.NewZipf(g.Rand, 1.15, 3, uint64(len(g.words)-1))
	return g
}

func (g *generator) word() string { return g.words[g.zipf.Uint64()] }

func (g *generator) path() string {
	return fmt.Sprintf("/srv/%s/%s/%s.go", g.words[100+g.IntN(8)], g.words[200+g.IntN(30)], g.words[300+g.IntN(300)])
}

func (g *generator) prose(sentences int) string {
	var text strings.Builder
	for range sentences {
		text.WriteString([]string{"The", "I", "We", "It", "That", "Now"}[g.IntN(6)])
		for range 6 + g.IntN(14) {
			text.WriteString(" " + g.word())
		}
		text.WriteString([]string{
			" in " + g.path(), fmt.Sprint(" on port ", 1024+g.IntN(60000)),
			fmt.Sprintf(" at v%d.%d.%d", g.IntN(5), g.IntN(30), g.IntN(9)), " 我们明天再确认", "",
		}[min(g.IntN(24), 4)] + ". ")
	}
	return strings.TrimSpace(text.String())
}

func (g *generator) output() string {
	kind, lines := g.IntN(3), make([]string, 1+int(g.ExpFloat64()*float64(g.outputLines)))
	for i := range lines {
		switch kind {
		case 0:
			lines[i] = fmt.Sprintf("2026-03-%02dT08:%02d:10Z INFO %s %s %s dur=%dms",
				1+g.IntN(28), g.IntN(60), g.word(), g.word(), g.word(), g.IntN(900))
		case 1:
			lines[i] = fmt.Sprintf("\tif %s, err := %s.%s(ctx, %s); err != nil {", g.word(), g.word(), g.word(), g.word())
		default:
			lines[i] = fmt.Sprintf("%s:%d: %s %s %s", g.path(), g.IntN(900), g.word(), g.word(), g.word())
		}
	}
	return strings.Join(lines, "\n")
}

// conversation generates n messages that end yesterday.
func (g *generator) conversation(n int) (all []sample.Message) {
	for len(all) < n {
		all = append(all, sample.Message{Role: "user", Text: g.prose(1 + g.IntN(4))})
		for range g.IntN(3) {
			g.calls++
			call := fmt.Sprint("call_", g.calls)
			all = append(all,
				sample.Message{Role: "assistant", Text: g.prose(g.IntN(2)), CallID: call, Tool: "exec",
					Arguments: fmt.Sprintf(`{"command":"grep -n %s %s"}`, g.word(), g.path())},
				sample.Message{Role: "tool", CallID: call, Tool: "exec", Text: g.output()})
		}
		all = append(all, sample.Message{Role: "assistant", Text: g.prose(2 + g.IntN(10))})
	}
	for i := range all[:n] {
		all[i].At = testkit.Yesterday.Add(time.Duration(i-n) * time.Minute)
	}
	return all[:n]
}

// shape is a store's size. With the usual output, a message has about 140 tokens.
type shape struct{ conversations, messages, outputLines int }

const usualOutput = 24

func (s shape) String() string { return fmt.Sprintf("%dx%d", s.conversations, s.messages) }

func (s shape) generate(b *testing.B) *testkit.DB {
	db, g := testkit.NewDB(b, "0.15"), newGenerator(s.outputLines)
	// The test database has these only in part, and a peer makes them itself.
	db.Do(`DROP TABLE conversation_compaction_telemetry; DROP TABLE conversation_compaction_maintenance;
		DROP TABLE conversation_bootstrap_state; DROP TABLE focus_briefs`)
	for i := range s.conversations {
		db.Add(fmt.Sprint("agent:a:", i), g.conversation(s.messages))
	}
	db.Do(`PRAGMA wal_checkpoint(TRUNCATE)`)
	return db
}
