package recall

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	porter "github.com/blevesearch/go-porterstemmer"
	"golang.org/x/text/unicode/norm"

	"lcmd/internal/summarize"
)

// Words are read as FTS5's "porter unicode61" reads them, so that a scan and an
// index agree. The exception is a script without spaces, where FTS5 takes a
// whole run for one word. Here each of its characters is a word.

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r < 0x2000 && unicode.IsMark(r)
}

// continues reports whether r joins with its neighbours into one word.
func continues(r rune) bool { return isWordRune(r) && !summarize.IsUnspaced(r) }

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
			folded, i = append(folded, b), i+1
			continue
		}
		r, width := utf8.DecodeRuneInString(text[i:])
		if r, i = foldRune(r), i+width; r >= 0 {
			folded = utf8.AppendRune(folded, r)
		}
	}
	return string(folded)
}

// unfold returns the place in text of a place in fold(text).
func unfold(text string, at int) int {
	for i, r := range text {
		if r = foldRune(r); r >= 0 {
			if at <= 0 {
				return i
			}
			at -= utf8.RuneLen(r)
		}
	}
	return len(text)
}

// nextWord finds the first word of text at or after from. Both results are len(text) if there is none.
func nextWord(text string, from int) (start, end int) {
	skipped := strings.IndexFunc(text[from:], isWordRune)
	if skipped < 0 {
		return len(text), len(text)
	}
	start = from + skipped
	switch length := strings.IndexFunc(text[start:], func(r rune) bool { return !continues(r) }); length {
	case -1:
		return start, len(text)
	case 0:
		_, length = utf8.DecodeRuneInString(text[start:])
		fallthrough
	default:
		return start, start + length
	}
}

// wordsIn yields the start and end of each word.
func wordsIn(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start, end := nextWord(text, 0); start < len(text) && yield(start, end); {
			start, end = nextWord(text, end)
		}
	}
}

// stem takes a folded word.
func stem(word string) string {
	const shortest, longest = 3, 64
	if len(word) < shortest || len(word) > longest || word[len(word)-1] >= utf8.RuneSelf {
		return word
	}
	return string(porter.StemWithoutLowerCasing([]rune(word)))
}

// spaced writes the folded words of text with a space after each, for an FTS5 table or query.
func spaced(b *strings.Builder, text string) {
	text = fold(text)
	for start, end := range wordsIn(text) {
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
