package secrets

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
)

// A long value in a URL's query may be a key under any name.
var queryValue = lazy.Compile(`[?&][\w-]+=[\w%-]{20,}`)

// Placed returns the lines that may hold a secret for where they stand, whatever their words look like:
// a person's password can be any word, and follow its name in any grammar. They are the lines that go on after
// the name of such a secret, and those below a heading or a label that has one.
func Placed(text string) []string {
	var lines []string
	var under opener
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if strings.TrimSpace(line) == "" {
			continue
		}
		isBelow := under.covers(line)
		names := slices.DeleteFunc(namesIn(line), func(n name) bool { return !isChosenByPerson(n) })
		if !isBelow {
			under = opener{}
			if len(names) > 0 {
				under = openerOf(line)
			}
		}
		goesOn := slices.ContainsFunc(names, func(n name) bool { return mayLeadToValue(line, n) })
		if isBelow || goesOn || strings.Contains(line, "://") && queryValue().MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func isChosenByPerson(n name) bool {
	return !n.isAmbiguous && (n.kind == passwordName || n.kind == phraseName || n.kind == codesName)
}

// mayLeadToValue passes over a name that ends its line, and a plural with no colon, which speaks of passwords in general.
func mayLeadToValue(line string, n name) bool {
	rest := line[n.End:]
	isPlural := strings.HasSuffix(strings.ToLower(line[n.Start:n.End]), "words")
	return strings.Trim(rest, " \t.:：*_`") != "" && (!isPlural || strings.ContainsAny(rest, ":=："))
}

// opener is a heading, or a label that ends in a colon. The zero opener covers nothing.
type opener struct {
	level   int // of a heading
	isLabel bool
	// itemIndent is that of a label in a list, whose values are indented further, or else -1.
	itemIndent int
}

func openerOf(line string) opener {
	if level := headingLevel(line); level > 0 {
		return opener{level: level}
	}
	text := strings.TrimRight(line, " \t*_`")
	o := opener{isLabel: strings.HasSuffix(text, ":") || strings.HasSuffix(text, "："), itemIndent: -1}
	if marker, _, _ := strings.Cut(strings.TrimSpace(line), " "); marker == "-" || marker == "*" || marker == "+" {
		o.itemIndent = indentOf(line)
	}
	return o
}

func (o opener) covers(line string) bool {
	level := headingLevel(line)
	if o.level > 0 {
		return level == 0 || level > o.level
	}
	return o.isLabel && level == 0 && indentOf(line) > o.itemIndent
}

func headingLevel(line string) int {
	rest := strings.TrimLeft(strings.TrimPrefix(line, "\uFEFF"), "#")
	if !strings.HasPrefix(rest, " ") {
		return 0
	}
	return strings.Count(line[:len(line)-len(rest)], "#")
}
