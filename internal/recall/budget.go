package recall

import (
	"sort"
	"unicode"
	"unicode/utf16"

	"lcmd/internal/text/tokens"
)

// size measures text in tokens and in UTF-16 units, which is how JavaScript hosts count characters.
type size struct{ tokens, chars int }

func sizeOf(text string) size {
	s := size{tokens: tokens.Estimate(text)}
	for _, r := range text {
		s.chars += utf16.RuneLen(r)
	}
	return s
}

func (s size) minus(t size) size   { return size{s.tokens - t.tokens, s.chars - t.chars} }
func (s size) plus(t size) size    { return size{s.tokens + t.tokens, s.chars + t.chars} }
func (s size) over(n int) size     { return size{s.tokens / n, s.chars / n} }
func (s size) atMost(t size) size  { return size{min(s.tokens, t.tokens), min(s.chars, t.chars)} }
func (s size) atLeast(t size) size { return size{max(s.tokens, t.tokens), max(s.chars, t.chars)} }
func (s size) within(t size) bool  { return s.tokens <= t.tokens && s.chars <= t.chars }

// longestWithin returns the longest render(n), for n up to most, that fits into room.
func longestWithin(room size, most int, render func(n int) string) (text string, n int) {
	n = sort.Search(most+1, func(n int) bool { return !sizeOf(render(n)).within(room) }) - 1
	if n < 0 {
		return "", -1
	}
	return render(n), n
}

// cost is the size of text once its control characters are spelt out.
func cost(text string) int {
	total := tokens.Estimate(text)
	for _, r := range text {
		if r < ' ' && r != '\n' && r != '\t' || r >= 0x7F && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			total += 2
		}
	}
	return total
}
