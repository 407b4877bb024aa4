package secrets

import (
	"slices"
	"strings"

	"lcmd/internal/lazy"
)

var (
	namedValue = lazy.Compile(`(?i)(?:` + names + `|\bpin\b|login).*(?:[:=：]\s*\S|\d)`)
	longRun    = lazy.Compile(`[A-Za-z0-9+_]{20,}`)
)

// Suspect returns the lines of text that may hold a secret, without their line ends. It is wider than Find,
// for places where a false alarm costs little and a miss cannot be taken back.
func Suspect(text string) []string {
	values := Find(text)
	private := PrivateSpans(text)
	var lines []string
	start := 0
	for line := range strings.Lines(text) {
		isPrivate := len(within(private, Span{start, start + len(line)})) > 0
		start += len(line)
		line = strings.TrimRight(line, "\r\n")
		holdsValue := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(line, value) })
		if line != "" && (isPrivate || holdsValue || namedValue().MatchString(line) || longRun().MatchString(line)) {
			lines = append(lines, line)
		}
	}
	return lines
}
