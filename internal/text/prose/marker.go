package prose

import (
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
)

// CutListMarker splits a list item into its marker, such as "-" or "12.", and its text.
// Any other line has no marker. Neither result has space around it.
func CutListMarker(line string) (marker, text string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line, " \t")
	if end < 0 {
		end = len(line)
	}
	if !isBullet(line[:end]) && !isItemNumber(line[:end]) {
		return "", line
	}
	return line[:end], strings.TrimSpace(line[end:])
}

// IsListItem reports whether line starts with a bullet or an item's number.
func IsListItem(line string) bool {
	marker, _ := CutListMarker(line)
	return marker != ""
}

// WithoutBullet trims a line of its bullet. What may carry meaning stays: an item's number, and the plus of "+ 40".
func WithoutBullet(line string) string {
	marker, text := CutListMarker(line)
	isSign := marker == "+" && strings.IndexFunc(text, unicode.IsDigit) == 0
	if isBullet(marker) && !isSign {
		return text
	}
	return strings.TrimSpace(line)
}

func isBullet(word string) bool { return word == "-" || word == "*" || word == "+" || word == "•" }

func isItemNumber(word string) bool {
	ending := strings.TrimLeft(word, "0123456789")
	return ending != word && (ending == "." || ending == ")")
}

// IsFence reports whether a line opens or closes a block of code.
func IsFence(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "```") && strings.Count(line, "```") == 1
}

// WithoutEmphasis drops the stars of bold text. Others stay, as in the pattern **/*.go.
func WithoutEmphasis(line string) string {
	if !strings.Contains(line, "**") {
		return line
	}
	return boldText().ReplaceAllString(line, "$1$2")
}

var boldText = lazy.Compile(`(^|[\s(|"])\*\*([^\s*/](?:[^*]*[^\s*/])?)\*\*`)
