package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/prose"
)

// The stops of Chinese and Japanese are tokens, so that no word is found across one.
const (
	wideStops = "，。、！？"
	tokenizer = `tokenize = "porter unicode61 remove_diacritics 2 categories 'L* M* N* So' tokenchars '` + wideStops + `'"`
)

// gap is put between tokens that have no space between them. FTS5 takes it for one.
const gap = '\x01'

// forTokenizer returns text as FTS5 is to read it, which by itself would take a run of Chinese for one word.
// Without its gaps the result is as long as text, so a place in one is a place in the other.
func forTokenizer(text string) string {
	read := make([]byte, 0, len(text)+len(text)/8)
	for i := 0; i < len(text); {
		if b := text[i]; b < utf8.RuneSelf {
			read = append(read, max(b, ' '))
			i++
			continue
		}
		r, width := utf8.DecodeRuneInString(text[i:])
		switch {
		case prose.ContinuesWord(r):
			read = utf8.AppendRune(read, r)
		case standsAlone(r):
			read = append(utf8.AppendRune(append(read, gap), r), gap)
		default:
			read = append(read, strings.Repeat(" ", width)...)
		}
		i += width
	}
	return string(read)
}

// standsAlone reports whether r is a token by itself.
func standsAlone(r rune) bool {
	const firstEmoji = 0x2600
	isEmoji := r >= firstEmoji && r != utf8.RuneError && unicode.Is(unicode.So, r)
	return prose.IsWordRune(r) || isEmoji || strings.ContainsRune(wideStops, r)
}

func isInToken(r rune) bool { return prose.IsWordRune(r) || standsAlone(r) }

// asPhrase writes text as a phrase of an FTS5 query, in which nothing is an operator.
func asPhrase(text string) string {
	return `"` + strings.ReplaceAll(forTokenizer(text), `"`, " ") + `"`
}

// partsOfNames returns the words inside names such as retryCount, by which a question may ask for them.
func partsOfNames(text string) (parts []string) {
	for start, end := range prose.Words(text, "") {
		from := start
		for i := start + 1; i < end; i++ {
			if isLower(text[i-1]) && isUpper(text[i]) {
				parts = append(parts, text[from:i])
				from = i
			}
		}
		if from > start {
			parts = append(parts, text[from:end])
		}
	}
	return parts
}

func isLower(b byte) bool { return 'a' <= b && b <= 'z' }
func isUpper(b byte) bool { return 'A' <= b && b <= 'Z' }
