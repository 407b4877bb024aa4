package ascii

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestItAgreesWithTheStandardLibrary(t *testing.T) {
	piece := rapid.OneOf(
		rapid.StringMatching(`[ -~]{0,300}`), rapid.StringMatching(`[\x00-\x7f]{0,20}`), rapid.StringN(0, 2, -1),
		rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 2), func(b []byte) string { return string(b) }),
		rapid.SampledFrom([]string{"@AZ[`az{", strings.Repeat("Ab ", 99), "İ", "\u212A", "\x7f", "\x1f"}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), "")
		prefix := func(low, high rune) int {
			return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return low <= r && r <= high }))
		}
		if got, want := Prefix(text), prefix(0, 0x7F); got != want {
			t.Errorf("Prefix is %d, want %d", got, want)
		}
		if got, want := VisiblePrefix(text), prefix(' ', '~'); got != want {
			t.Errorf("VisiblePrefix is %d, want %d", got, want)
		}
		if got, want := Lower(text), strings.ToLower(text); got != want {
			t.Errorf("Lower gives %q, want %q", got, want)
		}
	})
}
