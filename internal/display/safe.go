package display

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns text with every control and direction character spelt out, so
// that nothing from a conversation or a server can steer the terminal.
func Safe(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Verbatim is Safe for a text that keeps its line breaks and tabs.
func Verbatim(text string) string {
	var b strings.Builder
	copied := 0
	for i, r := range text {
		isPlain := ' ' <= r && r <= '~' || r == '\n' || r == '\t' || r == '\r' && strings.HasPrefix(text[i:], "\r\n")
		if isPlain || unicode.IsLetter(r) {
			continue
		}
		_, width := utf8.DecodeRuneInString(text[i:])
		if safe := Safe(text[i : i+width]); safe != text[i:i+width] {
			b.WriteString(text[copied:i])
			b.WriteString(safe)
			copied = i + width
		}
	}
	if copied == 0 {
		return text
	}
	return b.String() + text[copied:]
}

// safeLines is Safe for each line of a text, with its tabs as spaces.
func safeLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, Safe(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	return lines
}
