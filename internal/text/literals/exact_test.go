package literals

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestExactAgreesWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching(`[aA密]{0,6}`), 0, 12).Draw(t, "texts")
		source := rapid.StringMatching(`[aA密]{0,40}`).Draw(t, "source")
		found := map[string]bool{}
		for at, text := range NewExact(texts).In(source) {
			if !strings.HasPrefix(source[at:], text) {
				t.Fatalf("%q is not at %d", text, at)
			}
			found[text] = true
		}
		for _, text := range texts {
			if want := text != "" && strings.Contains(source, text); found[text] != want {
				t.Fatalf("%q should give %v", text, want)
			}
		}
	})
}
