// Package literals finds which of many words a text holds, in one pass.
// Go's regexp is slow over bulk text, so each pattern runs only where one of its words is.
package literals

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Groups has bit n set for the nth group of words.
type Groups uint32

// Has reports whether group n is among them.
func (g Groups) Has(n int) bool { return g>>n&1 != 0 }

// Set is up to 32 groups of words in lower case, which match in any letter case.
type Set struct{ automaton func() *automaton }

// New returns a set that costs nothing until it is used.
func New(groups ...[]string) Set {
	return Set{sync.OnceValue(func() *automaton { return newAutomaton(groups) })}
}

// In says which groups have a word in text.
func (s Set) In(text string) Groups {
	if strings.ContainsFunc(text, isOtherCapital) {
		text = strings.ToLower(text)
	}
	a := s.automaton()
	first, second := a.halves(text)
	var one, other, found uint32
	for i := range len(first) {
		one, other = a.next(one, first[i]), a.next(other, second[i])
		found |= a.table[one] | a.table[other]
	}
	return Groups(found)
}

// isOtherCapital holds for the capitals that the automaton does not know: those outside ASCII.
func isOtherCapital(r rune) bool { return r >= utf8.RuneSelf && unicode.ToLower(r) != r }

// End is a place in a text at which words end, and their groups.
type End struct {
	At int
	Groups
}

// Ends returns, in order, where words end in a text. Capitals outside ASCII do not match.
func (s Set) Ends(text string) []End {
	a := s.automaton()
	first, second := a.halves(text)
	var early, late []End
	var one, other uint32
	for i := range len(first) {
		one, other = a.next(one, first[i]), a.next(other, second[i])
		if a.table[one] != 0 {
			early = append(early, End{i + 1, Groups(a.table[one])})
		}
		if at := len(text) - len(second) + i + 1; a.table[other] != 0 && at > len(first) {
			late = append(late, End{at, Groups(a.table[other])})
		}
	}
	return append(early, late...)
}

// halves overlap by a word. Each step waits for the one before, so two halves side by side take the time of one.
func (a *automaton) halves(text string) (first, second string) {
	half := min(len(text), (len(text)+a.longest)/2)
	return text[:half], text[len(text)-half:]
}

func (a *automaton) next(state uint32, b byte) uint32 { return a.table[state+uint32(a.column[b])] }

// automaton is Aho and Corasick's. Bytes that no word tells apart share a column, which keeps its table in the cache.
type automaton struct {
	column [256]uint8
	// table has a row for each state: the groups found in it, and then for each column the start of the next row.
	table []uint32
	// longest is the length of the longest word.
	longest int
}

func newAutomaton(groups [][]string) *automaton {
	const otherBytes = 1
	a := &automaton{}
	width := uint32(otherBytes + 1)
	for b := range a.column {
		a.column[b] = otherBytes
	}
	for _, words := range groups {
		for _, b := range []byte(strings.Join(words, "")) {
			if a.column[b] == otherBytes {
				a.column[b] = uint8(width)
				width++
			}
		}
	}
	copy(a.column['A':'Z'+1], a.column['a':])

	// There is at most a state for each byte of each word, and one to start in.
	mostStates := 1 + len(strings.Join(slices.Concat(groups...), ""))
	a.table = make([]uint32, width, mostStates*int(width))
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
			a.longest = max(a.longest, len(word))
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
