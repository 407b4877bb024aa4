package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"unsafe"

	"github.com/tidwall/gjson"
)

// filler may stand around a record. A crash can leave a run of zeros.
const filler = " \t\r\n\x00\ufeff"

var (
	errNotJSON = errors.New("this is not a whole JSON record")
	errCutOff  = errors.New("a record is cut off; the one after it in this line was read")
)

// line is one line of a transcript.
type line struct {
	number int
	// records are valid JSON objects. There is one, unless a writer was cut off.
	records []string
	long    LongStrings
	fault   error
	// isTorn is set for a last line whose writer may not have finished.
	isTorn bool
}

// Position is the start of a line.
type Position struct {
	Offset int64 `json:"offset,omitempty"`
	Lines  int   `json:"lines,omitempty"`
}

// buffers are shared, as most files are much smaller than one.
var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, LongString) }}

type lineReader struct {
	file   *io.SectionReader
	buffer *bufio.Reader
	// skips, if set, picks lines that are not wanted, before they are checked. It must not keep the text.
	skips func(text string) bool
	// Position moves past each line that has its line end.
	Position
	// isDone is set with the last line, which has no line end and may be blank.
	isDone bool
}

func newLineReader(file *io.SectionReader, from Position) *lineReader {
	r := &lineReader{file: file, buffer: buffers.Get().(*bufio.Reader)}
	r.seek(from)
	return r
}

func (r *lineReader) close() { buffers.Put(r.buffer) }

func (r *lineReader) seek(to Position) {
	r.Position = to
	r.buffer.Reset(io.NewSectionReader(r.file, to.Offset, r.file.Size()-to.Offset))
}

func (r *lineReader) next() (line, error) {
	l := line{number: r.Lines + 1}
	text, err := r.buffer.ReadSlice('\n')
	end := r.Offset + int64(len(text))
	isLong := errors.Is(err, bufio.ErrBufferFull)
	if isLong {
		long := longLine{file: r.file, offset: r.Offset}
		err = long.read(text, r.buffer)
		text = long.text
		end = long.offset
		l.long = long.strings
		l.fault = long.fault
	}
	switch {
	case errors.Is(err, io.EOF):
		r.isDone = true
	case err != nil:
		return line{}, err
	default:
		r.Position = Position{Offset: end, Lines: l.number}
	}
	text = bytes.Trim(text, filler)
	if l.fault == nil && len(text) > 0 && !r.isSkipped(text) {
		l.parse(text, isLong, r.isDone)
	}
	l.isTorn = l.fault != nil && r.isDone && bytes.HasPrefix(text, []byte("{"))
	return l, nil
}

// lineIn reads a record that is in memory as if it were a line of a file.
func lineIn(record []byte) (l line) {
	if text := bytes.Trim(record, filler); len(text) > 0 && len(record) < LongString {
		l.parse(text, false, false)
		return l
	}
	lines := newLineReader(io.NewSectionReader(oneLine{bytes.NewReader(record)}, 0, int64(len(record))), Position{})
	defer lines.close()
	l, _ = lines.next() // memory can always be read
	return l
}

// isSkipped is false where a carriage return may part several records.
func (r *lineReader) isSkipped(text []byte) bool {
	return r.skips != nil && bytes.IndexByte(text, '\r') < 0 && r.skips(unsafe.String(&text[0], len(text)))
}

func (l *line) parse(text []byte, isLong, isLast bool) {
	switch {
	case text[0] != '{' || !json.Valid(text):
		l.salvage(text, isLast)
	case isLong:
		// Nothing else has these bytes, and a long record is not to be held twice.
		l.records = []string{validText(unsafe.String(&text[0], len(text)))}
	default:
		l.records = []string{validText(string(text))}
	}
}

// salvage finds the whole records in a line. After a writer is cut off, the next goes on in the same line.
func (l *line) salvage(text []byte, isLast bool) {
	for len(text) > 0 && text[0] == '{' {
		var record json.RawMessage
		if json.NewDecoder(bytes.NewReader(text)).Decode(&record) != nil {
			break
		}
		l.records = append(l.records, validText(string(record)))
		text = bytes.TrimLeft(text[len(record):], filler)
	}
	if len(text) == 0 {
		return
	}
	l.fault = errNotJSON
	// What is cut off may end in an inner object, which is no record.
	last := text[startOfLastObject(text):]
	if !isLast && json.Valid(last) && isRecord(objectOf(gjson.ParseBytes(last))) {
		l.records = append(l.records, validText(string(last)))
		l.fault = errCutOff
	}
}

// isRecord tells what a host writes on a line from the objects within that.
func isRecord(o object) bool {
	wraps := o.get("message", "payload").IsObject()
	return o.has("timestamp") && (wraps || o.has("id") && o.has("type") && o.has("content"))
}

// startOfLastObject matches the brace that ends text, from right to left. It returns 0 if there is none.
func startOfLastObject(text []byte) int {
	depth := 0
	inString := false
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
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return 0
}

// oneLine reads a JSON document as a single line. No string in it has a raw line end.
type oneLine struct{ io.ReaderAt }

func (o oneLine) ReadAt(into []byte, offset int64) (int, error) {
	size, err := o.ReaderAt.ReadAt(into, offset)
	for i, c := range into[:size] {
		if c == '\n' || c == '\r' {
			into[i] = ' '
		}
	}
	return size, err
}
