package provider

import (
	"errors"
	"strings"
	"unicode"
)

// splitWords splits a command line at spaces, with a POSIX shell's quotes and
// backslashes. Nothing is expanded, and no other character is special.
// An error names setting as the place to correct.
func splitWords(line, setting string) (program, error) {
	var (
		words           []string
		word            strings.Builder
		quote           rune
		inWord, escaped bool
	)
	for _, r := range line {
		switch {
		case escaped:
			if escaped = false; r == '\n' {
				continue
			}
			if quote == '"' && !strings.ContainsRune("\"\\$`", r) {
				word.WriteByte('\\')
			}
			word.WriteRune(r)
		case r == '\\' && quote != '\'':
			escaped = true
			continue
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote == 0 && unicode.IsSpace(r):
			if inWord {
				words, inWord = append(words, word.String()), false
				word.Reset()
			}
			continue
		default:
			word.WriteRune(r)
		}
		inWord = true
	}
	if inWord {
		words = append(words, word.String())
	}
	switch {
	case quote != 0 || escaped:
		return nil, errors.New("the command line ends inside a quote or after a backslash; correct " + setting)
	case len(words) == 0 || words[0] == "":
		return nil, errors.New("the command line names no program; set " + setting + " to one that reads a prompt on standard input")
	}
	return words, nil
}
