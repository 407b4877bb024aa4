package capture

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
	"strings"
	"unicode/utf8"
)

const (
	// A string longer than this stays in the file, so that memory does not follow the size of a line.
	// Identities depend on it.
	longString = 1 << 20
	// longestRecord bounds what is left of a line without its long strings.
	longestRecord = 64 << 20

	longMark    = "lcmd-long-string-"
	longMarkLen = len(longMark) + 2*sha256.Size
)

var (
	errNotJSON = errors.New("it is not a JSON record")
	errTooLong = fmt.Errorf("it has more than %d MB besides its long strings", longestRecord>>20)
)

// line is one line of a transcript. Its text is valid JSON, unless it is blank or has a fault.
type line struct {
	text  string
	long  longStrings
	fault error
	// isTorn is set for a last line whose writer may not have finished.
	isTorn bool
}

// position is the start of a line.
type position struct {
	Offset int64 `json:"offset"`
	Lines  int   `json:"lines"`
}

// lineReader reads a file up to the size that it had when it was opened.
type lineReader struct {
	file   *io.SectionReader
	buffer *bufio.Reader
	// position moves past each line that has its line end.
	position
}

func (r *lineReader) seek(to position) {
	r.position = to
	r.buffer.Reset(io.NewSectionReader(r.file, to.Offset, r.file.Size()-to.Offset))
}

// next returns io.EOF with the last line, which may be blank.
func (r *lineReader) next() (l line, err error) {
	text, err := r.buffer.ReadSlice('\n')
	size := int64(len(text))
	if errors.Is(err, bufio.ErrBufferFull) {
		r.seek(r.position)
		scanner := longLine{file: r.file, offset: r.Offset}
		err = scanner.read(r.buffer)
		text, size, l.long, l.fault = scanner.text, scanner.offset-r.Offset, scanner.strings, scanner.fault
	}
	if err == nil {
		r.position = position{r.Offset + size, r.Lines + 1}
	}
	// A crash can leave a run of zeros before the next record.
	text = bytes.Trim(text, " \t\r\n\x00\ufeff")
	if l.fault == nil && len(text) > 0 && (text[0] != '{' || !json.Valid(text)) {
		l.fault = errNotJSON
	}
	if l.fault != nil {
		l.isTorn = err != nil && bytes.HasPrefix(text, []byte("{"))
		return l, err
	}
	l.text = validText(string(text))
	return l, err
}

// validText reads bytes that are not UTF-8 as the hosts do.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// span is a piece of a JSON string in a file, which can be decoded by itself.
type span struct{ offset, size int64 }

// longStrings are the strings of a line that stayed in its file, by the marks that stand for them.
type longStrings struct {
	file  io.ReaderAt
	spans map[string][]span
}

func (l longStrings) occurIn(text string) bool {
	return l.spans != nil && strings.Contains(text, longMark)
}

// restore passes on text, piece by piece, with the strings in place of their marks. In JSON they stay encoded.
func (l longStrings) restore(text string, isJSON bool, write func(string) error) error {
	for l.occurIn(text) {
		at := strings.Index(text, longMark)
		end := min(at+longMarkLen, len(text))
		spans := l.spans[text[at:end]]
		if spans == nil {
			at, end = at+1, at+1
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
	file    io.ReaderAt
	offset  int64
	text    []byte
	strings longStrings
	fault   error

	// The string that is being read starts at text[start], after the spans that have been taken from it.
	inString bool
	start    int
	// escape counts the bytes that an escape still needs; -1 follows a backslash.
	escape int
	spans  []span
	hash   hash.Hash
}

func (l *longLine) read(from *bufio.Reader) error {
	for ; ; l.offset++ {
		c, err := from.ReadByte()
		if err != nil {
			return err
		}
		if c == '\n' {
			l.offset++
			return nil
		}
		if len(l.text) > longestRecord {
			l.fault, l.text = errTooLong, l.text[:0]
		}
		if l.fault == nil {
			l.add(c)
		}
	}
}

func (l *longLine) add(c byte) {
	switch {
	case !l.inString:
		l.inString, l.start = c == '"', len(l.text)+1
	case l.escape > 0:
		l.escape--
	case l.escape < 0 && c == 'u':
		l.escape = 4
	case l.escape < 0:
		l.escape = 0
	case c == '"':
		l.endString()
	default:
		if len(l.text)-l.start >= longString && utf8.RuneStart(c) && !endsInHighSurrogate(l.text) {
			l.takeSpan()
		}
		if c == '\\' {
			l.escape = -1
		}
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
	if l.text = append(l.text, '"'); !json.Valid(l.text[l.start-1:]) {
		l.fault = errNotJSON
	}
	l.text, l.spans = l.text[:l.start], append(l.spans, span{l.offset - size, size})
}

func (l *longLine) endString() {
	if l.inString = false; l.spans == nil {
		return
	}
	l.takeSpan()
	if l.strings.spans == nil {
		l.strings = longStrings{l.file, map[string][]span{}}
	}
	mark := longMark + hex.EncodeToString(l.hash.Sum(nil))
	l.text, l.strings.spans[mark], l.spans = append(l.text, mark...), l.spans, nil
}
