package verify

import (
	"slices"
	"strings"

	"lcmd/internal/text/memo"
	"lcmd/internal/text/prose"
)

// keyOf returns the stem of a word, or "" if it is too common to tell what a text is about.
var keyOf = memo.Of(func(word string) string {
	word = strings.ToLower(word)
	if prose.IsStopWord(word) || word == "t" {
		return ""
	}
	return prose.Stem(word)
})

func eachKey(text string, visit func(key string)) {
	text = ungrouped(text)
	for start, end := range prose.Words(text, "") {
		if key := keyOf(text[start:end]); key != "" {
			visit(key)
		}
	}
}

// keysOf returns the keys of the words in text, each once.
func keysOf(text string) (keys []string) {
	eachKey(text, func(key string) {
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	})
	return keys
}

// index has for each key the lines that hold it, in order.
type index map[string]*[]int

func newIndex(lines []line) index {
	x := make(index, 2*len(lines))
	for i, l := range lines {
		eachKey(l.text, func(key string) {
			switch holders := x[key]; {
			case holders == nil:
				x[key] = &[]int{i}
			case (*holders)[len(*holders)-1] != i:
				*holders = append(*holders, i)
			}
		})
	}
	return x
}

func (x index) linesWith(key string) []int {
	if x[key] == nil {
		return nil
	}
	return *x[key]
}
