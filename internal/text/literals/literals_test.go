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
		text := rapid.StringMatching(`[abkABK\x{212A} яЯ密z]{0,30}|[abkABK z]{0,30}`).Draw(t, "text")
		set, lower := New(groups...), strings.ToLower(text)
		found, ends := set.In(text), map[int]Groups{}
		for _, end := range set.Ends(lower) {
			ends[end.At] = end.Groups
		}
		for n, words := range groups {
			if want := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) }); found.Has(n) != want {
				t.Fatalf("group %d should give %v", n, want)
			}
			for end := range len(lower) + 1 {
				want := slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(lower[:end], word) })
				if ends[end].Has(n) != want {
					t.Fatalf("group %d should give %v at %d", n, want, end)
				}
			}
		}
	})
}

func TestAWordIsFoundWhereverItStands(t *testing.T) {
	set := New([]string{"needle"})
	for before := range 20 {
		for after := range 20 {
			if text := strings.Repeat("-", before) + "Needle" + strings.Repeat("-", after); set.In(text) != 1 {
				t.Errorf("it is missed in %q", text)
			}
		}
	}
}
