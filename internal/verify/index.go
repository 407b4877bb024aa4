package verify

import (
	"slices"
	"strings"

	"lcmd/internal/text/prose"
)

// keyOf returns the stem of a word, or "" if it is too common to tell what a text is about.
func keyOf(word string) string {
	word = strings.ToLower(word)
	if prose.IsStopWord(word) || word == "t" {
		return ""
	}
	return prose.Stem(word)
}

// keysOf returns the keys of the words in text, each once.
func keysOf(text string) (keys []string) {
	text = ungrouped(text)
	for start, end := range prose.Words(text, "") {
		if key := keyOf(text[start:end]); key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// index finds the lines that hold a key. A summary asks for few of a source's words,
// so these are only sorted by their first two bytes, and stemmed when a key that starts so is wanted.
type index struct {
	byStart [startsApart][]use
	found   map[string][]int
}

// use is a word in lower case, and the line in which it stands.
type use struct {
	word string
	line int
}

func newIndex(lines []line) *index {
	x := &index{found: map[string][]int{}}
	for i, l := range lines {
		text := ungrouped(strings.ToLower(l.text))
		for start, end := range prose.Words(text, "") {
			word := text[start:end]
			x.byStart[startOf(word)] = append(x.byStart[startOf(word)], use{word, i})
		}
	}
	return x
}

// startsApart tells all pairs of small Latin letters apart. Other starts share their numbers.
const startsApart = 32 * 32

func startOf(word string) int {
	var start [2]byte
	copy(start[:], word)
	return (32*int(start[0]) + int(start[1])) % startsApart
}

// linesWith returns the indexes of the lines that hold a key, in order.
func (x *index) linesWith(key string) []int {
	if lines, isKnown := x.found[key]; isKnown || key == "" {
		return lines
	}
	// A stem is the start of its word, but for the last letter of those such as "deploi" and "hope".
	root := key[:len(key)-1]
	keys := map[string]string{}
	var lines []int
	for _, u := range x.byStart[startOf(key)] {
		if !strings.HasPrefix(u.word, root) {
			continue
		}
		if _, isKnown := keys[u.word]; !isKnown {
			keys[u.word] = keyOf(u.word)
		}
		if keys[u.word] == key {
			lines = append(lines, u.line)
		}
	}
	x.found[key] = slices.Compact(lines)
	return x.found[key]
}
