// Package memoryfile plans and makes conservative edits to a MEMORY.md.
//
// It removes only what another line still says, edits the original bytes by
// whole lines, and leaves a line in when unsure. Planning does no I/O.
package memoryfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// A file past one of these limits is refused.
const (
	MaxBytes = 8 << 20
	maxLines = 500_000
)

const bom = "\uFEFF"

// Check returns why content cannot be treated as a memory file, or nil.
func Check(content []byte) error {
	switch {
	case len(content) > MaxBytes:
		return fmt.Errorf("it is larger than the limit of %d MB", MaxBytes>>20)
	case bytes.IndexByte(content, 0) >= 0 || !utf8.Valid(content):
		return errors.New("it is not UTF-8 text; if it is text in another encoding, save it as UTF-8")
	case max(bytes.Count(content, []byte("\n")), bytes.Count(content, []byte("\r"))) > maxLines:
		return fmt.Errorf("it has more than the limit of %d lines", maxLines)
	}
	return nil
}

// source is a file as lines. Each keeps its ending, and a last line without one
// borrows the file's, so that any line can be removed or moved.
type source struct {
	lines                []string
	hasBOM, unterminated bool
	// usesCR is set for a file whose lines end in a lone CR. They are held with LF.
	usesCR  bool
	lineEnd string
}

func readSource(content []byte) source {
	text, hasBOM := strings.CutPrefix(string(content), bom)
	usesCR := !strings.Contains(text, "\n") && strings.Contains(text, "\r")
	if usesCR {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	s := source{lines: slices.Collect(strings.Lines(text)), hasBOM: hasBOM, usesCR: usesCR, lineEnd: "\n"}
	if len(s.lines) > 0 && strings.HasSuffix(s.lines[0], "\r\n") {
		s.lineEnd = "\r\n"
	}
	if last := len(s.lines) - 1; last >= 0 && !strings.HasSuffix(text, "\n") {
		s.lines[last] += s.lineEnd
		s.unterminated = true
	}
	return s
}

// with returns the bytes of the same file with other lines.
func (s source) with(lines []string) []byte {
	text := strings.Join(lines, "")
	if s.unterminated {
		if bare, ok := strings.CutSuffix(text, s.lineEnd); ok {
			text = bare
		} else {
			text = strings.TrimSuffix(text, "\n")
		}
	}
	if s.usesCR {
		text = strings.ReplaceAll(text, "\n", "\r")
	}
	if s.hasBOM {
		text = bom + text
	}
	return []byte(text)
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func trimEnd(line string) string { return strings.TrimRightFunc(line, unicode.IsSpace) }

// Bold, as opposed to the stars of a glob or a power.
var bold = lazy.Compile(`(^|[^\w*/])\*\*((?:[^\s*/.]|[/.]\w)(?:[^*]*[^\s*/])?)\*\*`)

// Underscores are bold only around a key, since __init__ is a name.
var boldKey = lazy.Compile(`^__([^_]+)(:__|__:)`)

// Between a script without spaces and anything else, spaces are a matter of taste.
var looseSpace = lazy.Compile(`([\p{Han}\p{Hiragana}\p{Katakana}]) (\w)|(\w) ([\p{Han}\p{Hiragana}\p{Katakana}])`)

var tightColon = lazy.Compile(`([\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]):`)

// normalize removes the differences that are only cosmetic: bold, spacing, the
// width of a colon and a final stop. Case, digits, code spans and quotations stay exact.
func normalize(text string) string {
	text, code := takeOutCode(norm.NFC.String(text))
	text = putBackCode(withPlainSpaces(withoutBold(text)), code)
	key, _, _ := keyValue(text)
	if strings.Contains(strings.ToLower(key), "passw") {
		return text
	}
	return withoutFinalStop(text)
}

// takeOutCode empties the code spans of text, and returns what they held.
func takeOutCode(text string) (rest string, code []string) {
	spans := strings.Split(text, "`")
	for i := 1; i < len(spans); i += 2 {
		code = append(code, spans[i])
		spans[i] = ""
	}
	return strings.Join(spans, "`"), code
}

func putBackCode(text string, code []string) string {
	spans := strings.Split(text, "`")
	for i, span := range code {
		spans[2*i+1] = span
	}
	return strings.Join(spans, "`")
}

func withoutBold(text string) string {
	if strings.Contains(text, "**") {
		text = bold().ReplaceAllString(text, "$1$2")
	}
	if strings.HasPrefix(text, "__") {
		text = boldKey().ReplaceAllString(text, "$1:")
	}
	return text
}

func withPlainSpaces(text string) string {
	if prose.HasUnspaced(text) {
		text = tightColon().ReplaceAllString(text, "$1: ")
		text = looseSpace().ReplaceAllString(text, "$1$2$3$4")
	}
	// A NUL, which no memory file holds, stands in for each further space within a quotation.
	parts := strings.Split(strings.ReplaceAll(text, "：", ": "), `"`)
	for i := 1; i < len(parts)-1; i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], "  ", " \x00")
	}
	words := strings.Fields(strings.Join(parts, `"`))
	text = strings.ReplaceAll(strings.Join(words, " "), "\x00", " ")
	return strings.ReplaceAll(text, " : ", ": ")
}

func withoutFinalStop(text string) string {
	for _, stop := range []string{".", "。", "।"} {
		// A dot after a space, a dot or a slash is a path.
		if bare, ok := strings.CutSuffix(text, stop); ok && bare != "" && !strings.ContainsAny(bare[len(bare)-1:], " ./") {
			return bare
		}
	}
	return text
}

// keyValue splits normalized text of the form "key: value".
func keyValue(text string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(text, ": ")
	if !ok || utf8.RuneCountInString(key) > 48 || strings.Count(key, "`")%2 == 1 {
		return "", "", false
	}
	return key, value, true
}

// isLabel reports whether text only introduces what follows: it is all bold, or ends in a colon.
func isLabel(text string) bool {
	text = strings.TrimSpace(text)
	if bare := strings.TrimRight(text, "*_ "); strings.HasSuffix(bare, ":") || strings.HasSuffix(bare, "：") {
		return true
	}
	isDecoration := func(r rune) bool { return !isInWord(r) && r != '*' && r != '_' }
	text = strings.TrimFunc(text, isDecoration)
	for _, mark := range []string{"**", "__"} {
		if len(text) > 4 && strings.HasPrefix(text, mark) && strings.Index(text[2:], mark) == len(text)-4 {
			return true
		}
	}
	return false
}
