package secrets

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// valueSet finds any number of values in one pass, by their first four bytes.
type valueSet struct {
	// values are sorted.
	values  []string
	byStart map[uint32][]string
	// mayStart has a bit for the hash of each start, which spares nearly every place the map.
	mayStart [1 << 10]uint64
	// tiny are the values that are too short for that.
	tiny []string
}

const startBytes = 4

func startOf(text string) uint32 { return binary.LittleEndian.Uint32([]byte(text[:startBytes])) }

func bitFor(start uint32) (index uint32, bit uint64) {
	const golden = 0x9E3779B1
	hash := start * golden >> 16
	return hash / 64, 1 << (hash % 64)
}

func newValueSet(values []string) *valueSet {
	set := &valueSet{values: slices.Compact(slices.Sorted(slices.Values(values))), byStart: map[uint32][]string{}}
	for _, value := range set.values {
		switch {
		case len(value) >= startBytes:
			start := startOf(value)
			index, bit := bitFor(start)
			set.mayStart[index] |= bit
			set.byStart[start] = append(set.byStart[start], value)
		case len(value) == startBytes-1:
			set.tiny = append(set.tiny, value)
		}
	}
	return set
}

func (set *valueSet) has(value string) bool {
	_, found := slices.BinarySearch(set.values, value)
	return found
}

// in yields the places of the values in text, in no order.
func (set *valueSet) in(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		offer := func(at int, value string) bool {
			found := Span{at, at + len(value)}
			return !strings.HasPrefix(text[at:], value) || isPartOfMore(text, found) || yield(found)
		}
		for _, value := range set.tiny {
			for at := range occurrences(text, value) {
				if !offer(at, value) {
					return
				}
			}
		}
		for at := 0; at+startBytes <= len(text) && len(set.byStart) > 0; at++ {
			start := startOf(text[at:])
			if index, bit := bitFor(start); set.mayStart[index]&bit == 0 {
				continue
			}
			for _, value := range set.byStart[start] {
				if !offer(at, value) {
					return
				}
			}
		}
	}
}

// isPartOfMore reports whether a plain word or number is a part of a longer one, or of a name:
// the password "postgres" must not take the host postgres.internal with it.
func isPartOfMore(text string, found Span) bool {
	const longestWord, longestNumber, joiners = 19, 8, "./_-"
	value := text[found.Start:found.End]
	isNumber := len(value) <= longestNumber && consistsOf(value, isDigit)
	if !isNumber && (len(value) > longestWord || !consistsOf(value, isCased)) {
		return false
	}
	before, after := text[:found.Start], text[found.End:]
	if hasAt(after, 0, joiners) {
		after = after[1:]
	}
	if next, _ := utf8.DecodeRuneInString(after); isCased(next) || isDigit(next) {
		return true
	}
	// It may follow a flag, a name or an escaped line end with no space.
	for _, lead := range []string{" -p", " -P", "PIN", `\n`, `\t`} {
		if strings.HasSuffix(before, lead) {
			return false
		}
	}
	if hasAt(before, len(before)-1, joiners) {
		before = before[:len(before)-1]
	}
	previous, _ := utf8.DecodeLastRuneInString(before)
	return isCased(previous) || isDigit(previous)
}
