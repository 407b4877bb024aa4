package tokens

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestEstimateMatchesLosslessClaw(t *testing.T) {
	for text, want := range map[string]int{
		"": 0, "abcde": 2, "привет": 2, "你好": 3, "\U0001F600": 2,
		"\U00020000": 2, "\uF900": 1, "\u2764\uFE0F": 1, "こんにちは": 8, "안녕": 3,
	} {
		if got := Estimate(text); got != want {
			t.Errorf("Estimate(%q) = %d, want %d", text, got, want)
		}
	}
}

func TestEstimateCountsACharacterWhereverItStands(t *testing.T) {
	for before := range 20 {
		for after := range 20 {
			text := strings.Repeat("a", before) + "你\xffя" + strings.Repeat("a", after)
			if got, want := Estimate(text), (before+6+1+1+after+3)/4; got != want {
				t.Errorf("Estimate(%q) = %d, want %d", text, got, want)
			}
		}
	}
}

func TestCutPrefersLinesThenWords(t *testing.T) {
	for _, c := range []struct{ text, head string }{
		{"first line\nand more", "first line\n"},
		{"one two three four five", "one two three "},
		{"abcdefghijklmnopqrstuvwxyz", "abcdefghijklmnop"},
		{"short", "short"},
	} {
		if head, _ := Cut(c.text, 4); head != c.head {
			t.Errorf("Cut(%q) gave %q, want %q", c.text, head, c.head)
		}
	}
}

func TestCutLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.StringN(1, 200, -1).Draw(t, "text"), rapid.IntRange(2, 30).Draw(t, "limit")
		head, rest := Cut(text, limit)
		if head+rest != text || head == "" || Estimate(head) > limit || !utf8.ValidString(head) {
			t.Fatalf("Cut gave %q and %q", head, rest)
		}
	})
}
