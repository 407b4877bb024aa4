// Package ascii passes over the ASCII in a text eight bytes at a time. Most of a conversation is ASCII, but
// one other character is enough to put the standard library on its slow path for all of it.
package ascii

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Multiplying by each puts a byte in each of the eight places.
const (
	each    = 0x0101010101010101
	topBits = 0x80 * each
)

func eightBytes(text string) uint64 { return binary.LittleEndian.Uint64([]byte(text[:8])) }

// between sets the top bit of each ASCII byte that is from low to high.
func between(bytes, low, high uint64) uint64 {
	return (bytes + (0x80-low)*each) &^ (bytes + (0x7F-high)*each) & topBits
}

// Prefix counts the ASCII bytes that text starts with.
func Prefix(text string) int {
	rest := text
	for len(rest) >= 32 && (eightBytes(rest)|eightBytes(rest[8:])|eightBytes(rest[16:])|eightBytes(rest[24:]))&topBits == 0 {
		rest = rest[32:]
	}
	for ; len(rest) >= 8; rest = rest[8:] {
		if others := eightBytes(rest) & topBits; others != 0 {
			return len(text) - len(rest) + bits.TrailingZeros64(others)/8
		}
	}
	for rest != "" && rest[0] < utf8.RuneSelf {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}

// VisiblePrefix counts the bytes from space to tilde that text starts with.
func VisiblePrefix(text string) int {
	rest := text
	for len(rest) >= 8 && between(eightBytes(rest), ' ', '~')&^eightBytes(rest) == topBits {
		rest = rest[8:]
	}
	for rest != "" && ' ' <= rest[0] && rest[0] <= '~' {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}

// Lower gives what strings.ToLower gives.
func Lower(text string) string {
	var lower strings.Builder
	lower.Grow(len(text))
	var buffer [256]byte
	for text != "" {
		n := 0
		for ; n < len(buffer) && len(text) >= 8 && eightBytes(text)&topBits == 0; n, text = n+8, text[8:] {
			binary.LittleEndian.PutUint64(buffer[n:], eightBytes(text)|between(eightBytes(text), 'A', 'Z')>>2)
		}
		if lower.Write(buffer[:n]); n == 0 {
			r, size := utf8.DecodeRuneInString(text)
			lower.WriteRune(unicode.ToLower(r))
			text = text[size:]
		}
	}
	return lower.String()
}
