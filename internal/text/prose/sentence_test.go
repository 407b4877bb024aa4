package prose

import (
	"slices"
	"testing"
)

func TestSplitterPrefersTheFirstSeparator(t *testing.T) {
	got := Splitter(", and ", ", ")("build, test, and ship 1,250")
	if want := []string{"build", "test", "ship 1,250"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOneLine(t *testing.T) {
	for _, text := range []string{"a b", " a b ", "a  b", "a\tb", "a\r\nb", "a\u00a0b", "a \u3000b\n"} {
		if got := OneLine(text); got != "a b" {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestHasMoreWordsCountsAsLowerWordsDoes(t *testing.T) {
	for _, text := range []string{"", "...", "Yes", "Don’t, I said", "明天再确认 ok", "it's v2.1 now"} {
		count := len(LowerWords(text))
		if HasMoreWords(text, count) || count > 0 && !HasMoreWords(text, count-1) {
			t.Errorf("%q has %d words", text, count)
		}
	}
}
