package search

import (
	"strings"
	"unicode/utf8"

	"lcmd/internal/text/prose"
)

// term is a word, a phrase, or else symbols that must stand as they are.
type term struct {
	words []word
	// start is how each occurrence begins, once folded.
	start  string
	weight float64
}

type word struct {
	text, stem string
	// attached is set if nothing may stand between it and the word before.
	attached bool
}

func newTerm(text string) term {
	text = fold(text)
	t := term{start: text, weight: 1}
	previousEnd := -1
	for start, end := range prose.Words(text, "") {
		w := word{text: text[start:end], stem: prose.Stem(text[start:end])}
		// Latin inside Chinese is written with and without spaces.
		w.attached = start == previousEnd && prose.HasUnspaced(w.text) && prose.HasUnspaced(t.words[len(t.words)-1].text)
		t.words = append(t.words, w)
		previousEnd = end
	}
	if t.words != nil {
		t.start = t.words[0].start()
	}
	return t
}

// start is what all words of this stem begin with. Porter's rules can leave a last letter that the word did not have.
func (w word) start() string {
	if n := len(w.stem); n > 1 && strings.ContainsAny(w.stem[n-1:], "eil") {
		return w.stem[:n-1]
	}
	return w.stem
}

// hasForm reports whether other is w or an inflection of it. The cheap tests spare most of the stemming.
func (w word) hasForm(other string) bool {
	return other == w.text || strings.HasPrefix(other, w.start()) && prose.Stem(other) == w.stem
}

// find returns the first occurrence of t in a folded text at or after from. start is -1 if there is none.
func (t term) find(text string, from int) (start, end int) {
	for {
		found := strings.Index(text[from:], t.start)
		if found < 0 {
			return -1, -1
		}
		start = from + found
		if end := t.endFrom(text, start); end > 0 {
			return start, end
		}
		from = start + len(t.start)
	}
}

// endFrom returns the end of an occurrence that begins at start, or 0.
func (t term) endFrom(text string, start int) int {
	if t.words == nil {
		return start + len(t.start)
	}
	first, _ := utf8.DecodeRuneInString(t.start)
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	if prose.ContinuesWord(before) && prose.ContinuesWord(first) {
		return 0
	}
	at := start
	for _, w := range t.words {
		from, end := prose.NextWord(text, at, "")
		if w.attached && from > at || !w.hasForm(text[from:end]) {
			return 0
		}
		at = end
	}
	return at
}

// asPhrase is for an index of words. A word holds no quotation mark, so nothing in it is an operator.
func (t term) asPhrase() string {
	var words []string
	for _, w := range t.words {
		words = append(words, w.text)
	}
	return strings.Join(words, " ")
}

// asSubstring is for an index of trigrams. It is the longest run that every occurrence has, if that makes one.
func (t term) asSubstring() string {
	var longest, run string
	for _, w := range t.words {
		if !w.attached {
			run = ""
		}
		run += w.start()
		if utf8.RuneCountInString(run) > utf8.RuneCountInString(longest) {
			longest = run
		}
	}
	if utf8.RuneCountInString(longest) < 3 {
		return ""
	}
	return longest
}
