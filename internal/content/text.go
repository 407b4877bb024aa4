package content

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Head returns at most n bytes of text, and ends between two characters.
func Head(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for back := 0; back < utf8.UTFMax && n-back >= 0; back++ {
		if utf8.RuneStart(text[n-back]) {
			return text[:n-back]
		}
	}
	return text[:n]
}

// Excerpt returns about width bytes of text around the range from start to end, and where the range lies in them.
func Excerpt(text string, start, end, width int) (excerpt string, newStart, newEnd int) {
	const ellipsis, longestWord = "…", 24
	end = len(Head(text, min(end, start+width)))
	// A third of the spare room goes before the range, or more if the text ends soon after it.
	from := min(start-(width-(end-start))/3, len(text)-width)
	from = len(Head(text, max(from, 0)))
	to := max(len(Head(text, from+width)), end)
	var before, after string
	if from > 0 {
		before = ellipsis
		if i := strings.IndexAny(text[from:min(from+longestWord, start)], " \n"); i >= 0 {
			from += i + 1
		}
	}
	if to < len(text) {
		after = ellipsis
		lastWord := max(to-longestWord, end)
		if i := strings.LastIndexAny(text[lastWord:to], " \n"); i >= 0 {
			to = lastWord + i
		}
	}
	shift := len(before) - from
	// A copy does not keep a long text alive.
	return strings.Clone(before + text[from:to] + after), start + shift, end + shift
}

// unescape undoes the escapes in a piece of JSON, so that commands and code are found as they were typed.
func unescape(text string) string {
	start := strings.IndexByte(text, '\\')
	if start < 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	for start >= 0 {
		end := endOfEscapes(text, start)
		b.WriteString(text[:start])
		b.WriteString(gjson.Parse(`"` + text[start:end] + `"`).Str)
		text = text[end:]
		start = strings.IndexByte(text, '\\')
	}
	b.WriteString(text)
	return b.String()
}

// endOfEscapes takes a whole run of them, as two may make one character.
func endOfEscapes(text string, at int) int {
	for at < len(text) && text[at] == '\\' {
		if strings.HasPrefix(text[at:], `\u`) {
			at += len(`\u0000`)
		} else {
			at += len(`\n`)
		}
	}
	return min(at, len(text))
}
