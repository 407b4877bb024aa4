package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/prose"

	"golang.org/x/text/unicode/norm"
)

// foldRune drops case, and the accents of Latin letters. It returns -1 for an accent by itself.
func foldRune(r rune) rune {
	switch {
	case 0x300 <= r && r < 0x370:
		return -1
	case 0xC0 <= r && r < 0x250, 0x1E00 <= r && r < 0x1F00:
		if base := norm.NFD.PropertiesString(string(r)).Decomposition(); len(base) > 0 && base[0] < utf8.RuneSelf {
			r = rune(base[0])
		}
	case 0x3000 <= r && r < 0xA000:
		return r
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

// fold applies foldRune. strings.Map would too, at a third of the speed.
func fold(text string) string {
	folded := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		if b := text[i]; b < utf8.RuneSelf {
			if 'A' <= b && b <= 'Z' {
				b |= 0x20
			}
			folded = append(folded, b)
			i++
			continue
		}
		r, width := utf8.DecodeRuneInString(text[i:])
		i += width
		if r := foldRune(r); r >= 0 {
			folded = utf8.AppendRune(folded, r)
		}
	}
	return string(folded)
}

// unfold returns the place in text of a place in fold(text).
func unfold(text string, at int) int {
	for i, r := range text {
		if r := foldRune(r); r >= 0 {
			if at <= 0 {
				return i
			}
			at -= utf8.RuneLen(r)
		}
	}
	return len(text)
}

// spaced writes the folded words of text with a space after each, for an FTS5 table or query.
func spaced(b *strings.Builder, text string) {
	text = fold(text)
	for start, end := range prose.Words(text, "") {
		b.WriteString(text[start:end])
		b.WriteByte(' ')
	}
}

// readAlike reports whether FTS5 finds the same words in text as we do. Its
// tables of characters date from 2012, so it takes newer symbols for letters.
func readAlike(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		isPunctuation := 0x2000 <= r && r < 0x2065 || 0x2190 <= r && r < 0x2300 || 0x2500 <= r && r < 0x27C0
		return r >= 0xE00 && !isPunctuation
	})
}
