package transcript

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// LongString is the size above which a string stays in its file, so that memory does not follow the size of a line.
	// Identities depend on it.
	LongString = 1 << 20
	// longestRecord bounds what is left of a line without its long strings.
	longestRecord = 64 << 20

	longMark    = "lcmd-long-string-"
	longMarkLen = len(longMark) + 2*sha256.Size
)

var errTooLong = fmt.Errorf("this record has more than %d MB besides its long strings", longestRecord>>20)

// span is a piece of a JSON string in a file, which can be decoded by itself.
type span struct{ offset, size int64 }

// LongStrings are the strings of a line that stayed in its file, by the marks that stand for them.
type LongStrings struct {
	file  io.ReaderAt
	spans map[string][]span
}

// IsEmpty reports whether the message can do without its file.
func (l LongStrings) IsEmpty() bool { return l.spans == nil }

// OccurIn reports whether text may hold the mark of one.
func (l LongStrings) OccurIn(text string) bool {
	return l.spans != nil && strings.Contains(text, longMark)
}

// Restore passes on text, piece by piece, with the strings in place of their marks. In JSON they stay encoded.
func (l LongStrings) Restore(text string, isJSON bool, write func(string) error) error {
	for l.OccurIn(text) {
		at := strings.Index(text, longMark)
		end := min(at+longMarkLen, len(text))
		spans := l.spans[text[at:end]]
		if spans == nil {
			// The text only looks like a mark.
			at++
			end = at
		}
		if err := write(text[:at]); err != nil {
			return err
		}
		for _, s := range spans {
			raw := make([]byte, s.size)
			if _, err := l.file.ReadAt(raw, s.offset); err != nil {
				return err
			}
			piece := validText(string(raw))
			if !isJSON {
				piece = unquote(`"` + piece + `"`)
			}
			if err := write(piece); err != nil {
				return err
			}
		}
		text = text[end:]
	}
	return write(text)
}

// longLine reads a line that does not fit into the buffer.
type longLine struct {
	file    *io.SectionReader
	offset  int64
	text    []byte
	strings LongStrings
	fault   error

	// The string that is being read starts at text[start], after the spans that have been taken from it.
	inString       bool
	start          int
	afterBackslash bool
	// hexLeft counts the digits that a \u escape still needs.
	hexLeft int
	spans   []span
	hash    hash.Hash
}

// read goes on from the first piece of the line to its end.
func (l *longLine) read(piece []byte, from *bufio.Reader) error {
	err := bufio.ErrBufferFull
	for {
		l.makeRoom(len(piece))
		for _, c := range piece {
			if l.fault == nil {
				l.add(c)
			}
			l.offset++
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		piece, err = from.ReadSlice('\n')
	}
}

// makeRoom takes at once all that a record can need if it stays long. Pages that are never written cost nothing.
func (l *longLine) makeRoom(more int) {
	switch size := len(l.text) + more; {
	case size > longestRecord:
		l.fault = errTooLong
		l.text = nil
	case size > 3*LongString:
		most := int(min(longestRecord+LongString, int64(len(l.text))+l.file.Size()-l.offset))
		if cap(l.text) < most {
			l.text = append(make([]byte, 0, most), l.text...)
		}
	default:
		l.text = slices.Grow(l.text, more)
	}
}

func (l *longLine) add(c byte) {
	switch {
	case !l.inString:
		l.inString = c == '"'
		l.start = len(l.text) + 1
	case l.hexLeft > 0:
		l.hexLeft--
	case l.afterBackslash:
		l.afterBackslash = false
		if c == 'u' {
			l.hexLeft = 4
		}
	case c == '"':
		l.endString()
	default:
		if len(l.text)-l.start >= LongString && utf8.RuneStart(c) && !endsInHighSurrogate(l.text) {
			l.takeSpan()
		}
		l.afterBackslash = c == '\\'
	}
	l.text = append(l.text, c)
}

func endsInHighSurrogate(text []byte) bool {
	last := bytes.ToLower(text[len(text)-6:])
	return bytes.HasPrefix(last, []byte(`\ud`)) && last[3] >= '8' && last[3] <= 'b'
}

func (l *longLine) takeSpan() {
	if l.spans == nil {
		l.hash = sha256.New()
	}
	size := int64(len(l.text) - l.start)
	l.hash.Write(l.text[l.start:])
	l.text = append(l.text, '"')
	if !json.Valid(l.text[l.start-1:]) {
		l.fault = errNotJSON
	}
	l.text = l.text[:l.start]
	l.spans = append(l.spans, span{l.offset - size, size})
}

func (l *longLine) endString() {
	l.inString = false
	if l.spans == nil {
		return
	}
	l.takeSpan()
	if l.strings.spans == nil {
		l.strings = LongStrings{l.file, map[string][]span{}}
	}
	mark := longMark + hex.EncodeToString(l.hash.Sum(nil))
	l.text = append(l.text, mark...)
	l.strings.spans[mark] = l.spans
	l.spans = nil
}
