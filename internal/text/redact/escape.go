package redact

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const escapeOpeners = `\%&`

// unescape returns the character for which an escape at the start of s stands, and the escape's size. That is 0 if there is none.
func unescape(s string) (r rune, size int) {
	if s == "" {
		return 0, 0
	}
	switch s[0] {
	case '\\':
		return unescapeJSON(s)
	case '%':
		return unescapeURL(s)
	case '&':
		return unescapeHTML(s)
	}
	return 0, 0
}

// firstIn returns the character with which s starts, escaped or not, and its size there.
func firstIn(s string) (r rune, size int) {
	if r, size := unescape(s); size > 0 {
		return r, size
	}
	return utf8.DecodeRuneInString(s)
}

// lastIn returns the character with which s ends, escaped or not.
func lastIn(s string) (last rune) {
	for s != "" {
		r, size := firstIn(s)
		last, s = r, s[size:]
	}
	return last
}

// JSON within JSON doubles the backslashes of an escape, and this many serve four levels.
const mostBackslashes = 16

func unescapeJSON(s string) (rune, int) {
	r, size := codeUnit(s)
	if !utf16.IsSurrogate(r) {
		return r, size
	}
	second, more := codeUnit(s[size:])
	return utf16.DecodeRune(r, second), size + more
}

func codeUnit(s string) (rune, int) {
	at := 0
	for at < min(len(s), mostBackslashes) && s[at] == '\\' {
		at++
	}
	if at == 0 || at == len(s) {
		return 0, 0
	}
	const letters, meanings = `"'/nrtbf`, "\"'/\n\r\t\b\f"
	if i := strings.IndexByte(letters, s[at]); i >= 0 {
		return rune(meanings[i]), at + 1
	}
	end := at + len("u0000")
	if s[at] != 'u' || end > len(s) {
		return 0, 0
	}
	unit, err := strconv.ParseUint(s[at+1:end], 16, 16)
	if err != nil {
		return 0, 0
	}
	return rune(unit), end
}

func unescapeURL(s string) (rune, int) {
	const step = len("%00")
	encoded := make([]byte, 0, utf8.UTFMax)
	for at := 0; at+step <= len(s) && s[at] == '%'; at += step {
		b, err := strconv.ParseUint(s[at+1:at+step], 16, 8)
		if err != nil {
			break
		}
		encoded = append(encoded, byte(b))
		if utf8.FullRune(encoded) {
			r, _ := utf8.DecodeRune(encoded)
			return r, at + step
		}
	}
	return 0, 0
}

func unescapeHTML(s string) (rune, int) {
	const longest = len("&#x10FFFF;")
	size := strings.IndexByte(s[:min(len(s), longest)], ';') + 1
	meant := html.UnescapeString(s[:size])
	if size == 0 || utf8.RuneCountInString(meant) != 1 {
		return 0, 0
	}
	r, _ := utf8.DecodeRuneInString(meant)
	return r, size
}
