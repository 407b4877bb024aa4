package bench

import (
	"os"
	"path/filepath"
	"testing"

	"lcmd/internal/testkit"
)

// BenchmarkSearch times searches on a compacted store, by words and then with the vectors of a model that answers at once.
func BenchmarkSearch(b *testing.B) {
	lcmd := build(b)
	for _, s := range []shape{{4, 500, usualOutput}, {700, 500, usualOutput}} {
		b.Run(s.String(), func(b *testing.B) {
			h := newHome(b, s.generate(b).Path)
			h.run(lcmd, "--run-now")
			h.run(lcmd, "grep", "--mode", "full_text", "port")
			c := h.run(lcmd, "--run-now")
			b.Logf("after the first search, a night finished the index in %v of CPU time and %.0f MB: %d MB", c.cpu, c.peakMB, h.indexMB())
			words := newGenerator(0).words
			for name, pattern := range map[string]string{"rare": words[6000], "common": "port"} {
				h.time(b, "grep/"+name, lcmd, "grep", "--mode", "full_text", pattern)
			}
			h.timeQuestions(b, lcmd, "words")

			model := testkit.NewOllama(b, 512, nil)
			model.Embeds(testkit.BagOfWords(384))
			h.env = append(h.env, "OLLAMA_HOST="+model.URL, "LCMD_EMBEDDING_MODEL=ollama/scripted")
			c = h.run(lcmd, "--run-now")
			b.Logf("a night embedded %d passages in %v of CPU time and %.0f MB: %d MB", len(model.Embedded()), c.cpu, c.peakMB, h.indexMB())
			h.timeQuestions(b, lcmd, "vectors")
		})
	}
}

func (h *home) indexMB() (size int64) {
	paths, _ := filepath.Glob(filepath.Join(h.dir, ".local/state/lcmd/search-*.db"))
	for _, path := range paths {
		info, err := os.Stat(path)
		testkit.Must(h.b, err)
		size += info.Size()
	}
	return size >> 20
}

// timeQuestions asks one with words of all frequencies, and one with only the commonest.
func (h *home) timeQuestions(b *testing.B, lcmd, by string) {
	words := newGenerator(0).words
	h.time(b, by+"/usual", lcmd, "ask", "What about the change in", words[120], words[400], words[1500], words[6000])
	h.time(b, by+"/common", lcmd, "ask", "What about the change, the server, the build and the error?")
}

func (h *home) time(b *testing.B, name string, command ...string) {
	b.Run(name, func(b *testing.B) {
		h.b = b
		measure(b, func() cost { return h.run(command...) })
	})
	h.b = b
}
