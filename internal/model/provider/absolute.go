package provider

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// AbsoluteCommand rewrites a command line so that it works from any folder.
// A word counts as a path if it has a dot or a slash and names a file here.
func AbsoluteCommand(line string) string {
	words, err := splitWords(line, modelSetting)
	if err != nil {
		return line
	}
	before := slices.Clone(words)
	for i, word := range words {
		// A bare program is found on the PATH.
		isPath := strings.Contains(word, "/") || i > 0 && strings.Contains(word, ".")
		if info, err := os.Stat(word); isPath && err == nil && !info.IsDir() && !filepath.IsAbs(word) {
			if whole, err := filepath.Abs(word); err == nil {
				words[i] = whole
			}
		}
	}
	if slices.Equal(words, before) {
		return line
	}
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, `'"\`) || strings.ContainsFunc(word, unicode.IsSpace) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
