package secrets

import (
	"strings"
	"testing"
)

func TestAKnownSecretIsMaskedInEachSpellingButACommonWordOnlyAsAPassword(t *testing.T) {
	known := new(Known).With([]string{"p@ss&w0rd/9", "swordfish", "postgres", "summer", "4821", "2024", "4539 1488 0343 6467"})
	for text, want := range map[string]string{
		`keep p@ss&w0rd/9, p%40ss%26w0rd%2F9 or p@ss\u0026w0rd/9`: "keep [secret], [secret] or [secret]",
		"We keep swordfish and 4821 for now.":                     "We keep [secret] and [secret] for now.",
		"I ordered the swordfish on port 48210.":                  "I ordered the swordfish on port 48210.",
		"Pay with 4539148803436467.":                              "Pay with [secret].",
		"We moved to postgres in summer 2024.":                    "We moved to postgres in summer 2024.",
		"postgres://app:postgres@db/shop":                         "postgres://app:[secret]@db/shop",
		"Try summer, which was my password once.":                 "Try [secret], which was my password once.",
	} {
		if got := known.Mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAStreamHidesWhatAWholeTextDoesWhereverItIsCut(t *testing.T) {
	const unit = "password: Otter4471mango <private note=\"a\">naïve</private> é "
	for shift := 0; shift < len(unit); shift += 3 {
		text := strings.Repeat(".", shift) + strings.Repeat(unit, 2500)
		stream := new(Known).Stream(0)
		var got strings.Builder
		for at := 0; at < len(text); at += 1000 {
			got.WriteString(stream.Write(text[at:min(at+1000, len(text))]))
		}
		got.WriteString(stream.Close())
		// A cut inside private text leaves a mark on each side.
		if strings.ReplaceAll(got.String(), Withheld+Withheld, Withheld) != new(Known).Hide(text) {
			t.Fatalf("shifted by %d, the texts differ", shift)
		}
	}
}

func TestALineOfAPrivateBlockIsWithheldWhenItIsQuotedAlone(t *testing.T) {
	mask := Masker("- Likes tea\n<private>\n- Sees a doctor on Mondays\n</private>\n")
	if got := mask("- Sees a doctor on Mondays") + mask("- Likes tea"); got != "- [private]- Likes tea" {
		t.Errorf("got %q", got)
	}
}

func TestALineIsSuspectOnLessThanMaskingAsks(t *testing.T) {
	for line, want := range map[string]bool{
		"- The NAS takes Otter4471mango": true, "- token: blueberry": true, "- Bike lock PIN, the red one, 4821": true,
		"- Likes tea": false, "- Cost per token claude-opus-4-20250514": false, "- The API key is in ~/.config/app/key": false,
	} {
		if got := Suspect(line+"\r\n") != nil; got != want {
			t.Errorf("%q: suspect is %v", line, got)
		}
	}
}
