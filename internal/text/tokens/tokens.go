// Package tokens estimates the size of text exactly as lossless-claw has since 0.8.0.
package tokens

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"
)

var cjk = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3000, Hi: 0x30FF, Stride: 1},
		{Lo: 0x3400, Hi: 0x4DBF, Stride: 1},
		{Lo: 0x4E00, Hi: 0x9FFF, Stride: 1},
		{Lo: 0xAC00, Hi: 0xD7AF, Stride: 1},
		{Lo: 0xFF00, Hi: 0xFFEF, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1},
		{Lo: 0x2A700, Hi: 0x2EBEF, Stride: 1},
	},
}

// quarters is the weight of one code point in quarter tokens.
func quarters(r rune) int {
	switch {
	case r < 0x3000:
		return 1
	case unicode.Is(cjk, r):
		return 6
	case r > 0xFFFF:
		return 8
	}
	return 1
}

// Estimate returns the number of tokens in texts, taken as one.
func Estimate(texts ...string) int {
	total := 0
	for _, text := range texts {
		for text != "" {
			plain := asciiLength(text)
			total += plain
			if plain == len(text) {
				break
			}
			r, size := utf8.DecodeRuneInString(text[plain:])
			total += quarters(r)
			text = text[plain+size:]
		}
	}
	return (total + 3) / 4
}

// asciiLength is the number of ASCII characters with which text starts. All of history is measured, so it takes eight at a time.
func asciiLength(text string) int {
	const highBits = 0x8080808080808080
	rest := text
	for len(rest) >= 8 && binary.LittleEndian.Uint64([]byte(rest[:8]))&highBits == 0 {
		rest = rest[8:]
	}
	for rest != "" && rest[0] < utf8.RuneSelf {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}

// Cut splits text into a head of at most limit tokens and the rest. It cuts
// after a line or else a word, if one ends in the second half of the head.
// The head of a text that is not empty holds at least one code point.
func Cut(text string, limit int) (head, rest string) {
	if len(text) <= 4*limit && asciiLength(text) == len(text) {
		return text, ""
	}
	total, line, word := 0, 0, 0
	for i, r := range text {
		total += quarters(r)
		if total > 4*limit && i > 0 {
			switch {
			case line > i/2:
				i = line
			case word > i/2:
				i = word
			}
			return text[:i], text[i:]
		}
		switch r {
		case '\n':
			line = i + 1
		case ' ', '\t', '。', '，', '、':
			word = i + utf8.RuneLen(r)
		}
	}
	return text, ""
}
