// Package secrets finds keys, tokens and passwords in text.
package secrets

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/lazy"
	"lcmd/internal/literals"
)

var privateKey = lazy.Compile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\s*(.+?)\s*(?:-----END|\z)`)

var (
	// A heading or a lead-in that announces secrets, and a value on a line under it.
	secretsHeading = lazy.Compile(`(?i)(?:` + names + `|logins)s?(?: (?:for|of|and|&|/) [^.:]*| ?[(（].*[)）]|\p{Han}{1,4})?[^\pL\d]*$`)
	prose          = lazy.Compile(`^\pL+(?: [^\s:=]+){4}`)
	listedValue    = lazy.Compile(`(?:[:：=|]|^\s*[-*+])[*\s]*["'\x60]?([^\s"'\x60|*]{6,})["'\x60]?[\s|]*$`)
)

// Find returns the values in text that look like secrets, each once.
func Find(text string) []string {
	found := map[string]bool{}
	if strings.Contains(text, "PRIVATE KEY") {
		for _, key := range privateKey().FindAllStringSubmatch(text, -1) {
			for line := range strings.FieldsSeq(key[1]) {
				found[line] = len(line) > 8
			}
		}
	}
	add := func(p pattern, line string) {
		for _, m := range p.re().FindAllStringSubmatch(line, -1) {
			if value := strings.TrimRight(m[1], "."); value != "" && !isReference(value) && (!p.mayBeWord || !isWord(value)) && (!p.mayBeProse || !remark().MatchString(value)) {
				found[value] = true
			}
		}
	}
	announced := false
	for line := range strings.Lines(text) {
		var hints literals.Groups
		for stretch := range stretches(line) {
			here := hinted.In(stretch)
			if hints |= here; here == 0 {
				continue
			}
			for i, start := range mayMatch(stretch) {
				add(patterns[i], stretch[start:])
			}
		}
		switch {
		case hints.Has(len(patterns)) && isHeading(line) && secretsHeading().MatchString(line):
			announced = true
		case !announced:
		case strings.HasPrefix(line, "#"), prose().MatchString(line):
			announced = false
		default:
			add(pattern{re: listedValue, mayBeWord: true}, line)
		}
	}
	maps.DeleteFunc(found, func(_ string, isSecret bool) bool { return !isSecret })
	return slices.Sorted(maps.Keys(found))
}

func isHeading(line string) bool {
	line = strings.TrimRight(line, "* \t\r\n")
	return strings.HasPrefix(line, "#") || strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")
}

var remark = lazy.Compile(`(?i)^(?:required|needed|stored|saved|kept|hidden|unknown|unchanged|changed|wrong|incorrect|invalid|expired|correct|valid|missing|empty|reset|rotated|none|string|same|ask|see|use|from|true|false|null)(?:$|\W*$| (?:in|as|at|on|by|the|for|every|me)\b)|[(){};]$`)

// isReference recognizes where a secret is kept, as opposed to the secret.
func isReference(value string) bool {
	return slices.ContainsFunc([]string{"${", "~/", "/", "./", "<", "op://", "http", Masked},
		func(prefix string) bool { return strings.HasPrefix(value, prefix) }) || variableName().MatchString(value)
}

var variableName = lazy.Compile(`^(?:\$[A-Z_]+|[A-Z]+(?:_[A-Z]+)+|\d{4}-\d\d-\d\d|v?\d+(?:\.\d+)+)$`)

const longestWord = 19

func isWord(value string) bool {
	isPlain := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("-':", r) })
	return isPlain && len([]rune(value)) <= longestWord
}
