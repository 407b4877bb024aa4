// Package secrets finds and masks keys, tokens, passwords and private text.
//
// A value is a secret by its format, by its place in an address or a command, or by its name.
// The less a name or a place says, the more the value must look like a secret.
package secrets

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/literals"
)

// Version must be raised when Find comes to find more, so that conversations are searched again.
const Version = 2

// Find returns the values in text that look like secrets, each once.
func Find(text string) []string {
	var values []string
	for _, s := range locate(text) {
		// A copy does not keep a long text alive.
		values = append(values, strings.Clone(text[s.Start:s.End]))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// scanner collects the places of the secrets in a text.
type scanner struct {
	text  string
	found []Span

	// These say how far the last list, cookie header, column of cards and overlong word were read, and which rows of a table.
	// A name inside them is not followed again, which would take quadratic time.
	listedUpTo, cookiesUpTo, cardsUpTo, overlongUpTo int
	rows                                             Span
	// triedUpTo has the same for each command.
	triedUpTo map[int]int
}

// The groups of hints. Each command has one more.
const (
	wordHint = iota
	stemHint
	privateKeyHint
	firstCommandHint
)

var hints = literals.New(slices.Concat(nameHints(), [][]string{privateKeyStarts}, commandHints())...)

func locate(text string) []Span {
	s := scanner{text: withoutEscapes(withoutColours(text)), triedUpTo: map[int]int{}}
	for field := range longFields(s.text) {
		s.readField(field)
	}
	nameEnd := 0
	for _, hint := range hints.Ends(s.text) {
		end, groups := hint.At, hint.Groups
		if end > max(nameEnd, s.overlongUpTo) {
			if n := nameAt(s.text, end, groups); n.kind != noName {
				nameEnd = n.End
				s.readNamed(n)
			}
		}
		if groups.Has(privateKeyHint) {
			s.readPrivateKey(end)
		}
		if groups>>firstCommandHint != 0 {
			s.readCommands(end, groups>>firstCommandHint)
		}
	}
	return s.found
}

func (s *scanner) add(secret Span) {
	if secret.End > secret.Start {
		s.found = append(s.found, secret)
	}
}

func (s *scanner) at(part Span) string { return s.text[part.Start:part.End] }

var colour = lazy.Compile(`\x1b\[[\d;]*m`)

// withoutColours puts spaces in the place of a terminal's colour codes.
func withoutColours(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colour().ReplaceAllStringFunc(text, func(code string) string { return strings.Repeat(" ", len(code)) })
}

// withoutEscapes makes JSON inside JSON, and the lines of a JSON string, read as plain text. Every byte keeps its place.
func withoutEscapes(text string) string {
	if !strings.Contains(text, `\`) || !strings.Contains(text, `"`) {
		return text
	}
	plain := []byte(text)
	for i := 0; i < len(text); i++ {
		next := strings.IndexByte(text[i:], '\\')
		if next < 0 {
			break
		}
		start := i + next
		i = skip(text, start, `\`)
		if !hasAt(text, i, `"nrt`) {
			continue
		}
		for at := start; at <= i; at++ {
			plain[at] = ' '
		}
		switch text[i] {
		case '"':
			plain[i] = '"'
		case 'n':
			plain[i] = '\n'
		}
	}
	return string(plain)
}
