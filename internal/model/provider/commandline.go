package provider

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// splitWords splits a command line with a POSIX shell's quotes and backslashes. Nothing
// is expanded, and no other character is special. An error names setting as the place to correct.
func splitWords(line, setting string) (program, error) {
	words, err := shellquote.Split(line)
	if err != nil {
		return nil, errors.New("the command line ends inside a quote or after a backslash; correct " + setting)
	}
	if len(words) == 0 || words[0] == "" {
		return nil, errors.New("the command line names no program; set " + setting + " to one that reads a prompt on standard input")
	}
	return words, nil
}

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
		mayBePath := strings.Contains(word, "/") || i > 0 && strings.Contains(word, ".")
		if !mayBePath || !isRelativeFile(word) {
			continue
		}
		if whole, err := filepath.Abs(word); err == nil {
			words[i] = whole
		}
	}
	if slices.Equal(words, before) {
		return line
	}
	return shellquote.Join(words...)
}

func isRelativeFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !filepath.IsAbs(path)
}
