package mapper

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lcmd/internal/text/tokens"
)

const longestLine = 16 << 20

// decoded follows a byte order mark, and drops it.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// lines reads the lines of a file that are not blank.
type lines struct {
	scanner *bufio.Scanner
	// number and text are those of the last line read. text is good until the next is.
	number int
	text   []byte
}

func newLines(r io.Reader) *lines {
	scanner := bufio.NewScanner(filling{decoded(r)})
	scanner.Buffer(make([]byte, 64<<10), longestLine)
	scanner.Split(splitLines)
	return &lines{scanner: scanner}
}

// filling reads all that is asked for. A Scanner searches its line from the start after each read.
type filling struct{ io.Reader }

func (f filling) Read(p []byte) (int, error) {
	n, err := io.ReadFull(f.Reader, p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

// splitLines is bufio.ScanLines, for which a CR alone ends a line too.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	i := bytes.IndexAny(data, "\r\n")
	isLoneCR := i >= 0 && data[i] == '\r' && i+1 < len(data) && data[i+1] != '\n'
	if isLoneCR {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (l *lines) next() bool {
	for l.scanner.Scan() {
		l.number++
		// Files that were joined keep their marks.
		l.text = bytes.TrimSpace(bytes.TrimPrefix(l.scanner.Bytes(), []byte("\ufeff")))
		if len(l.text) > 0 {
			return true
		}
	}
	return false
}

func (l *lines) err() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than 16 MiB", l.number+1)
	}
	return l.scanner.Err()
}

// compact checks that data is one JSON value, and returns it without spaces. Numbers keep their digits.
func compact(data []byte) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8")
	}
	var out bytes.Buffer
	if json.Compact(&out, data) != nil {
		// Unlike Compact, Unmarshal says where.
		return nil, json.Unmarshal(data, new(json.RawMessage))
	}
	return out.Bytes(), nil
}

func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// escapes matches a short escape or one of ASCII, which both stay, or else a run of \u escapes.
var escapes = regexp.MustCompile(`\\[^u]|\\u00[0-7].|(?:\\u(?:00[^0-7].|0[^0]..|[^0]...))+`)

// unescapeLetters writes out the letters beyond ASCII that a JSON text has as \u escapes,
// which cost a model several times the tokens, and which small ones misread.
func unescapeLetters(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		var letters string
		err := json.Unmarshal([]byte(`"`+escape+`"`), &letters)
		if err != nil || letters[0] < utf8.RuneSelf || strings.ContainsRune(letters, utf8.RuneError) {
			return escape
		}
		return letters
	})
}

func clip(text string, limit int) string {
	head, rest := tokens.Cut(text, limit)
	if rest != "" {
		head += "..."
	}
	return head
}
