package literals

import (
	"encoding/binary"
	"iter"
	"strings"
)

// Exact finds any number of texts as they are spelt, in one pass, by their first four bytes. Unlike a Set it is cheap to make.
type Exact struct {
	byStart map[uint32][]string
	// mayStart has a bit for the hash of each start, which spares nearly every place the map.
	mayStart [1 << 10]uint64
	// tiny are the texts that are too short for that.
	tiny []string
}

const startBytes = 4

func startOf(text string) uint32 { return binary.LittleEndian.Uint32([]byte(text[:startBytes])) }

func bitFor(start uint32) (index uint32, bit uint64) {
	const golden = 0x9E3779B1
	hash := start * golden >> 16
	return hash / 64, 1 << (hash % 64)
}

// NewExact passes over an empty text.
func NewExact(texts []string) *Exact {
	e := &Exact{byStart: map[uint32][]string{}}
	for _, text := range texts {
		switch {
		case len(text) >= startBytes:
			start := startOf(text)
			index, bit := bitFor(start)
			e.mayStart[index] |= bit
			e.byStart[start] = append(e.byStart[start], text)
		case text != "":
			e.tiny = append(e.tiny, text)
		}
	}
	return e
}

// In yields each place at which one of the texts starts in source, with that text, in no order.
func (e *Exact) In(source string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, text := range e.tiny {
			for at := range Occurrences(source, text) {
				if !yield(at, text) {
					return
				}
			}
		}
		for at := 0; at+startBytes <= len(source) && len(e.byStart) > 0; at++ {
			start := startOf(source[at:])
			if index, bit := bitFor(start); e.mayStart[index]&bit == 0 {
				continue
			}
			for _, text := range e.byStart[start] {
				if strings.HasPrefix(source[at:], text) && !yield(at, text) {
					return
				}
			}
		}
	}
}

// Occurrences yields each place at which part starts in text. They do not overlap.
func Occurrences(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			at := strings.Index(text[from:], part)
			if at < 0 || !yield(from+at) {
				return
			}
			from += at + len(part)
		}
	}
}
