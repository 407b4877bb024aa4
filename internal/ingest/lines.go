package ingest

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
	"runtime/debug"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/tidwall/gjson"
)

const (
	// A string longer than this stays in the file, so that memory does not follow the size of a line.
	// Identities depend on it.
	longString = 1 << 20
	// longestRecord bounds what is left of a line without its long strings.
	longestRecord = 64 << 20

	// filler may stand around a record. A crash can leave a run of zeros.
	filler = " \t\r\n\x00\ufeff"

	longMark    = "lcmd-long-string-"
	longMarkLen = len(longMark) + 2*sha256.Size
)

var (
	errNotJSON = errors.New("this is not a whole JSON record")
	errCutOff  = errors.New("a record is cut off; the one after it in this line was read")
	errTooLong = fmt.Errorf("this record has more than %d MB besides its long strings", longestRecord>>20)
)

// line is one line of a transcript.
type line struct {
	// records are valid JSON objects. There is one, unless a writer was cut off.
	records []string
	long    longStrings
	fault   error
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
	// skips, if set, picks lines that are not wanted, before they are checked. It must not keep the text.
	skips func(text string) bool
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
	size, isLong := int64(len(text)), errors.Is(err, bufio.ErrBufferFull)
	if isLong {
		scanner := longLine{file: r.file, offset: r.Offset}
		err = scanner.read(text, r.buffer)
		text, size, l.long, l.fault = scanner.text, scanner.offset-r.Offset, scanner.strings, scanner.fault
	}
	if err == nil {
		r.position = position{r.Offset + size, r.Lines + 1}
	}
	text = bytes.Trim(text, filler)
	switch {
	case l.fault != nil || len(text) == 0:
	case r.isSkipped(text):
	case text[0] == '{' && json.Valid(text):
		if !isLong {
			text = bytes.Clone(text)
		}
		// Nothing else has these bytes, and a long record is not to be held twice.
		l.records = []string{validText(unsafe.String(&text[0], len(text)))}
	default:
		l.salvage(text, err == nil)
	}
	l.isTorn = l.fault != nil && err != nil && bytes.HasPrefix(text, []byte("{"))
	return l, err
}

// isSkipped is false where a carriage return may part several records.
func (r *lineReader) isSkipped(text []byte) bool {
	return r.skips != nil && bytes.IndexByte(text, '\r') < 0 && r.skips(unsafe.String(&text[0], len(text)))
}

// salvage finds the whole records in a line. After a writer is cut off, the next goes on in the same line.
func (l *line) salvage(text []byte, isEnded bool) {
	for len(text) > 0 && text[0] == '{' {
		var record json.RawMessage
		if json.NewDecoder(bytes.NewReader(text)).Decode(&record) != nil {
			break
		}
		l.records, text = append(l.records, validText(string(record))), bytes.TrimLeft(text[len(record):], filler)
	}
	if len(text) == 0 {
		return
	}
	l.fault = errNotJSON
	// What is cut off may end in an inner object, which is no record.
	last := text[startOfLastObject(text):]
	if isEnded && json.Valid(last) && gjson.GetBytes(last, "message").IsObject() && gjson.GetBytes(last, "timestamp").Exists() {
		l.records, l.fault = append(l.records, validText(string(last))), errCutOff
	}
}

// startOfLastObject matches the brace that ends text, from right to left. It returns 0 if there is none.
func startOfLastObject(text []byte) int {
	depth, inString := 0, false
	for i := len(text) - 1; i > 0; i-- {
		switch c := text[i]; {
		case c == '"':
			if backslashes := i - len(bytes.TrimRight(text[:i], `\`)); backslashes%2 == 0 {
				inString = !inString
			}
		case inString:
		case c == '}':
			depth++
		case c == '{':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return 0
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

// read goes on from the first piece of the line to its end.
func (l *longLine) read(piece []byte, from *bufio.Reader) error {
	for err := bufio.ErrBufferFull; ; piece, err = from.ReadSlice('\n') {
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
	}
}

// makeRoom takes the whole limit at once for a record that stays long. Pages that are never written cost nothing.
func (l *longLine) makeRoom(more int) {
	switch size := len(l.text) + more; {
	case size > longestRecord:
		l.fault, l.text = errTooLong, nil
	case size > 3*longString && cap(l.text) < longestRecord:
		debug.FreeOSMemory()
		l.text = append(make([]byte, 0, longestRecord+longString), l.text...)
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
