// Package literals finds which of many words a text holds, in one pass and in any letter case.
// Go's regexp is slow over bulk text, so each pattern runs only where one of its words is.
package literals

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// Groups has bit n set for the nth group of words.
type Groups uint32

// Has reports whether group n is among them.
func (g Groups) Has(n int) bool { return g>>n&1 != 0 }

// Finder returns a function that says which of up to 32 groups have a word in a text. The words are in lower case.
func Finder(groups ...[]string) func(text string) Groups {
	build := sync.OnceValue(func() *automaton { return newAutomaton(groups) })
	return func(text string) Groups {
		a := build()
		found, isASCII := a.scan(text)
		if !isASCII {
			if lower := strings.ToLower(text); lower != text {
				found, _ = a.scan(lower)
			}
		}
		return found
	}
}

// automaton is Aho and Corasick's. Bytes that no word tells apart share a column, which keeps its table in the cache.
type automaton struct {
	column [256]uint8
	// table has a row for each state: the groups found in it, and then for each column the start of the next row.
	table []uint32
}

func newAutomaton(groups [][]string) *automaton {
	const otherBytes = 1
	a, width := &automaton{}, uint32(otherBytes+1)
	for b := range a.column {
		a.column[b] = otherBytes
	}
	for _, words := range groups {
		for _, b := range []byte(strings.Join(words, "")) {
			if a.column[b] == otherBytes {
				a.column[b], width = uint8(width), width+1
			}
		}
	}
	copy(a.column['A':'Z'+1], a.column['a':])

	a.table = make([]uint32, width)
	for group, words := range groups {
		for _, word := range words {
			state := uint32(0)
			for _, b := range []byte(word) {
				edge := state + uint32(a.column[b])
				if a.table[edge] == 0 {
					a.table[edge] = uint32(len(a.table))
					a.table = append(a.table, make([]uint32, width)...)
				}
				state = a.table[edge]
			}
			a.table[state] |= 1 << group
		}
	}
	// Where no word goes on, a state does as its longest proper suffix does.
	type pair struct{ state, suffix uint32 }
	for queue := []pair{{}}; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		a.table[p.state] |= a.table[p.suffix]
		for column := uint32(1); column < width; column++ {
			switch next := a.table[p.state+column]; {
			case next == 0:
				a.table[p.state+column] = a.table[p.suffix+column]
			case p.state == 0:
				queue = append(queue, pair{next, 0})
			default:
				queue = append(queue, pair{next, a.table[p.suffix+column]})
			}
		}
	}
	return a
}

func (a *automaton) scan(text string) (_ Groups, isASCII bool) {
	var state, found uint32
	var seen byte
	table := a.table
	for _, b := range []byte(text) {
		state = table[state+uint32(a.column[b])]
		found, seen = found|table[state], seen|b
	}
	return Groups(found), seen < utf8.RuneSelf
}
