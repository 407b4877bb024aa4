// Package redact finds a text in the forms that it takes in storage, and replaces it.
package redact

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Mark stands where a text was.
const Mark = "[forgotten]"

const (
	// A text of fewer bytes cannot be a secret or a name, and would be found all over.
	shortestText = 4
	// A text of fewer characters also occurs in longer words by chance, so it counts only as a word of its own.
	distinctive = 8
)

// Text is something to remove. It is found in any letter case, with any white space between
// its words, over wrapped or numbered lines, and with characters escaped as in JSON at any depth, in a URL or in HTML.
type Text struct {
	// spellings are the text as given, with its accents composed and decomposed, and with ß as its capitals.
	spellings []pattern
	// sentences are the pieces of a long text that a summary may quote. They are set by Quoted.
	sentences []pattern
	mayBeCut  bool
	source    string
}

// New returns an error for a text that is too short, or that could not be told from its Mark.
func New(text string) (Text, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	t := Text{source: text}
	switch {
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return t, errors.New("it is not text in UTF-8")
	case len(text) < shortestText:
		return t, fmt.Errorf("it must have at least %d characters", shortestText)
	case !strings.ContainsFunc(text, isWordRune):
		return t, errors.New("it must have a letter or a digit")
	}
	composed := norm.NFC.String(text)
	spellings := []string{composed, strings.ReplaceAll(composed, "ß", "SS"), text, norm.NFD.String(text)}
	for _, spelling := range slices.Compact(spellings) {
		t.spellings = append(t.spellings, newPattern(spelling))
	}
	if t.In(Mark) {
		return t, fmt.Errorf("it is part of %s, which stands for what has been forgotten", Mark)
	}
	return t, nil
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// IsShort reports whether the text is found only as a word of its own.
func (t Text) IsShort() bool { return t.spellings[0].isShort }

// span is the place of a match, in bytes.
type span struct{ start, end int }

// find returns the matches in order. None overlaps another.
func (t Text) find(s string) []span {
	var found []span
	for _, p := range slices.Concat(t.spellings, t.sentences) {
		found = append(found, p.find(s)...)
		if t.mayBeCut {
			found = append(found, p.findCut(s)...)
		}
	}
	return joined(found)
}

func joined(spans []span) (all []span) {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	for _, s := range spans {
		if last := len(all) - 1; last >= 0 && s.start < all[last].end {
			all[last].end = max(all[last].end, s.end)
		} else {
			all = append(all, s)
		}
	}
	return all
}

// In reports whether s holds the text.
func (t Text) In(s string) bool { return t.find(s) != nil }

// Replace puts the Mark in the place of each match.
func (t Text) Replace(s string) string {
	return replaced(s, t.find(s), func(span) string { return Mark })
}

// ReplaceInParts is Replace for texts that are read as one, each from a new line. Each part gets a Mark for its piece of a match.
func (t Text) ReplaceInParts(parts []string) (changed []string) {
	matches := t.find(strings.Join(parts, "\n"))
	start := 0
	for _, part := range parts {
		var pieces []span
		for _, match := range matches {
			if piece := (span{max(match.start-start, 0), min(match.end-start, len(part))}); piece.start < piece.end {
				pieces = append(pieces, piece)
			}
		}
		changed = append(changed, replaced(part, pieces, func(span) string { return Mark }))
		start += len(part) + 1
	}
	return changed
}

// Blank overwrites each match with as many bytes, for a file whose parts must stay in their places.
func (t Text) Blank(s string) string {
	return replaced(s, t.find(s), func(match span) string { return strings.Repeat("*", match.end-match.start) })
}

func replaced(s string, spans []span, with func(span) string) string {
	if spans == nil {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	done := 0
	for _, match := range spans {
		out.WriteString(s[done:match.start])
		out.WriteString(with(match))
		done = match.end
	}
	out.WriteString(s[done:])
	return out.String()
}
