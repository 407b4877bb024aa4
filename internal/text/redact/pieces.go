package redact

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	pieceSize = 1 << 20
	// A match is taken to have at most this many bytes for each of the text's, and this much white space.
	bytesEach, mostSpace = 24, 1 << 16
)

// EachPiece visits what r holds in pieces that can be searched one by one, as no cut goes through a match.
// Up to a megabyte is one piece.
func (t Text) EachPiece(r io.Reader, visit func(piece string) error) error {
	reach := bytesEach*len(t.source) + mostSpace
	rest := ""
	for {
		var window strings.Builder
		window.WriteString(rest)
		_, err := io.CopyN(&window, r, int64(pieceSize+2*reach-len(rest)))
		if errors.Is(err, io.EOF) {
			return visit(window.String())
		} else if err != nil {
			return err
		}
		cut := window.Len() - 2*reach
		cut += t.cutIn(window.String()[cut:], reach)
		rest = window.String()[cut:]
		if err := visit(window.String()[:cut]); err != nil {
			return err
		}
	}
}

// cutIn returns a place in s, near at, that is within no match or character and, if it can be helped, no word.
func (t Text) cutIn(s string, at int) int {
	const near = 1024
	if blank := strings.LastIndexAny(s[at-near:at], " \n,"); blank >= 0 {
		at += blank + 1 - near
	}
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(s[at]); i++ {
		at++
	}
	for _, match := range t.find(s) {
		if match.start < at && at < match.end {
			return match.end
		}
	}
	return at
}
