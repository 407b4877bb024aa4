package verify

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTheIndexFindsEveryLineThatHasAKey(t *testing.T) {
	texts := []string{
		"They deployed it, and will deploy again on Friday.", "Hoping for 1,250 users; I hope so.", "The possibility is possible.",
		"ПРОВЕРКА прошла, проверка снова", "明天再确认 the plan", "relational RELATIONS relate", "a b c x9 9x ties tie", "", "happy happiness",
	}
	var lines []line
	for i, text := range texts {
		lines = append(lines, line{text, i})
	}
	x := newIndex(lines)
	for _, key := range keysOf(strings.Join(texts, " ") + " absent") {
		var want []int
		for i, text := range texts {
			if slices.Contains(keysOf(text), key) {
				want = append(want, i)
			}
		}
		if got := x.linesWith(key); !slices.Equal(got, want) {
			t.Errorf("%q is in lines %v, not %v", key, want, got)
		}
	}
}

func TestFindAgreesWithAPlainSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func(most int) string {
		var text strings.Builder
		for range 1 + random.IntN(most) {
			text.WriteByte("aaaabbc "[random.IntN(8)])
		}
		return text.String()
	}
	for range 5000 {
		source, text := letters(40), letters(5)
		start := random.IntN(len(source) + 1)
		want := strings.Index(source[start:], text)
		if want != none {
			want += start
		}
		if got := newEvidence(source).find(text, start); got != want {
			t.Fatalf("%q in %q from %d: got %d, want %d", text, source, start, got, want)
		}
	}
}
