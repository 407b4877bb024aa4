// Package memo remembers what a function made of the words that it has seen lately.
package memo

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
)

// places is about twice the words that a night's conversations use again and again. A full table takes about 2 MB.
const places = 1 << 14

// A longer text is no word, and is unlikely to come again.
const longestWord = 64

type entry[T any] struct {
	word   string
	result T
}

// Of returns a function that gives what compute gives. It is safe for concurrent use.
// Each word has one place in a table, and takes it over from the word that had it.
func Of[T any](compute func(word string) T) func(word string) T {
	seed := maphash.MakeSeed()
	table := sync.OnceValue(func() []atomic.Pointer[entry[T]] { return make([]atomic.Pointer[entry[T]], places) })
	return func(word string) T {
		if len(word) > longestWord {
			return compute(word)
		}
		place := &table()[maphash.String(seed, word)%places]
		known := place.Load()
		if known == nil || known.word != word {
			word = strings.Clone(word) // a copy does not keep a long text alive
			known = &entry[T]{word, compute(word)}
			place.Store(known)
		}
		return known.result
	}
}
