package redact

import (
	"encoding/json"
	"strings"
)

// ReplaceInJSON is Replace for a value that must stay JSON if it is. It changes only
// strings and numbers, and a number that holds the text becomes a string.
func (t Text) ReplaceInJSON(s string) string {
	matches := t.find(s)
	if matches == nil || !json.Valid([]byte(s)) {
		return replaced(s, matches, func(span) string { return Mark })
	}
	var pieces []span
	isNumber := map[span]bool{}
	for at := 0; at < len(s) && len(matches) > 0; {
		switch {
		case matches[0].end <= at:
			matches = matches[1:]
		case s[at] == '"':
			var inString []span
			inString, at = piecesOfString(s, at+1, matches)
			pieces = append(pieces, inString...)
		case strings.IndexByte("-0123456789", s[at]) >= 0:
			number := span{at, len(s) - len(strings.TrimLeft(s[at:], "+-.0123456789eE"))}
			if matches[0].start < number.end {
				pieces = append(pieces, number)
				isNumber[number] = true
			}
			at = number.end
		default:
			at++
		}
	}
	return replaced(s, pieces, func(piece span) string {
		if isNumber[piece] {
			return `"` + Mark + `"`
		}
		return Mark
	})
}

// piecesOfString returns the parts of the matches that lie in the string whose first character is at start, and the
// place after its closing quote. No part ends within an escape. A match that begins within one is none: "\name" holds no "name".
func piecesOfString(s string, start int, matches []span) (pieces []span, after int) {
	at := start
	for s[at] != '"' {
		character := span{at, at + sizeInJSON(s[at:])}
		at = character.end
		for len(matches) > 0 && (matches[0].end <= character.start || beginsWithin(s, character, matches[0])) {
			matches = matches[1:]
		}
		if len(matches) == 0 || matches[0].start >= character.end {
			continue
		}
		if last := len(pieces) - 1; last >= 0 && matches[0].start < pieces[last].end {
			pieces[last].end = character.end
		} else {
			pieces = append(pieces, character)
		}
	}
	return pieces, at + 1
}

func beginsWithin(s string, escape, match span) bool {
	return escape.start < match.start && match.start < escape.end && s[match.start] != '\\'
}

func sizeInJSON(s string) int {
	switch {
	case strings.HasPrefix(s, `\u`):
		return len(`\u0000`)
	case s[0] == '\\':
		return len(`\n`)
	}
	return 1
}
