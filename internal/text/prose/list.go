package prose

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/literals"
)

// Entries returns the list that follows the line "[name]" in a file of word lists, up to the next blank line.
// Commas and line ends separate its entries. The files are embedded, so a missing list is a bug and panics.
func Entries(file, name string) []string {
	_, list, found := strings.Cut(file, "["+name+"]\n")
	if !found {
		panic("there is no word list " + name)
	}
	list, _, _ = strings.Cut(list, "\n\n")
	entries := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\n' })
	for i, entry := range entries {
		entries[i] = strings.TrimSpace(entry)
	}
	return entries
}

// List is a set of words and phrases. They match whole words in any letter case.
// Symbols, and entries in a script without spaces, match anywhere.
type List struct {
	byFirstWord map[string][][]string
	unspaced    []string
	// mostWords is the length of the longest entry.
	mostWords int
	// hints has a piece of each entry.
	hints literals.Set
}

// ReadList returns the Entries of some lists in a file, as one.
func ReadList(file string, names ...string) *List {
	l := &List{byFirstWord: map[string][][]string{}}
	var hints []string
	for _, name := range names {
		for _, entry := range Entries(file, name) {
			words := LowerWords(entry)
			l.mostWords = max(l.mostWords, len(words))
			if len(words) == 0 || HasUnspaced(entry) {
				l.unspaced = append(l.unspaced, entry)
				hints = append(hints, strings.ToLower(entry))
				continue
			}
			l.byFirstWord[words[0]] = append(l.byFirstWord[words[0]], words)
			// People type apostrophes in two ways.
			hint, _, _ := strings.Cut(slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) }), "'")
			hints = append(hints, hint)
		}
	}
	l.hints = literals.New(hints)
	return l
}

// MayBeIn is a quick test that is true wherever In is.
func (l *List) MayBeIn(text string) bool { return l.hints.In(text) != 0 }

// Is reports whether text is an entry, apart from case and punctuation.
func (l *List) Is(text string) bool {
	if HasMoreWords(text, l.mostWords) {
		return false
	}
	words := LowerWords(text)
	if len(words) == 1 && slices.Contains(l.unspaced, words[0]) {
		return true
	}
	return len(words) > 0 && l.EntryAt(words) == len(words)
}

// Starts reports whether text begins with an entry.
func (l *List) Starts(text string) bool {
	const longestEntry = 40
	opening := text[:min(len(text), longestEntry)]
	start, end := NextWord(opening, 0, "'’")
	first := strings.ToLower(strings.ReplaceAll(opening[start:end], "’", "'"))
	if l.byFirstWord[first] != nil && l.EntryAt(LowerWords(opening)) > 0 {
		return true
	}
	return slices.ContainsFunc(l.unspaced, func(entry string) bool { return strings.HasPrefix(text, entry) })
}

// In reports whether text holds an entry.
func (l *List) In(text string) bool {
	if !l.MayBeIn(text) {
		return false
	}
	for words := LowerWords(text); len(words) > 0; words = words[1:] {
		if l.EntryAt(words) > 0 {
			return true
		}
	}
	isASCII := len(text) == utf8.RuneCountInString(text)
	return !isASCII && slices.ContainsFunc(l.unspaced, func(entry string) bool { return holdsUnspaced(text, entry) })
}

// Strip returns the words of text that are part of no entry.
func (l *List) Strip(text string) []string {
	for _, entry := range l.unspaced {
		text = strings.ReplaceAll(text, entry, " ")
	}
	var rest []string
	for words := LowerWords(text); len(words) > 0; {
		length := l.EntryAt(words)
		if length == 0 {
			rest = append(rest, words[0])
		}
		words = words[max(length, 1):]
	}
	return rest
}

// EntryAt returns the length of the longest entry with which words, which are in lower case, begin.
func (l *List) EntryAt(words []string) int {
	if len(words) == 0 {
		return 0
	}
	length := 0
	for _, entry := range l.byFirstWord[words[0]] {
		if len(entry) <= len(words) && slices.Equal(entry, words[:len(entry)]) {
			length = max(length, len(entry))
		}
	}
	return length
}

// holdsUnspaced does not find ログ in ブログ: a run of katakana is one word.
func holdsUnspaced(text, entry string) bool {
	before, after, found := strings.Cut(text, entry)
	first, _ := utf8.DecodeRuneInString(entry)
	if !found || !unicode.Is(unicode.Katakana, first) {
		return found
	}
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return !unicode.Is(unicode.Katakana, previous) && !unicode.Is(unicode.Katakana, next)
}
