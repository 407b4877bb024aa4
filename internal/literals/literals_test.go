package literals

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestItAgreesWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`[abk я密]{1,4}`), 0, 4), 0, 32).Draw(t, "groups")
		text := rapid.StringMatching(`[abkABK\x{212A} яЯ密z]{0,30}`).Draw(t, "text")
		found := Finder(groups...)(text)
		for n, words := range groups {
			if want := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(text), word) }); found.Has(n) != want {
				t.Fatalf("group %d should give %v", n, want)
			}
		}
	})
}
