package message

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/literals"
	"lcmd/internal/text/prose"
)

// OrderOmitted stands in the place of an order.
const OrderOmitted = "[an instruction in the tool's output was left out]"

var orderHints = func() literals.Set {
	var groups [][]string
	for _, p := range orderPatterns {
		groups = append(groups, strings.Split(p.hints, "|"))
	}
	return literals.New(groups...)
}()

// IsOrder reports whether a line tells the agent what to do or to believe.
func IsOrder(line string) bool {
	const shortest = 12
	if len(line) < shortest {
		return false
	}
	plain := prose.OneLine(plainMarks.Replace(strings.ToLower(line)))
	hints := orderHints.In(plain)
	for i, p := range orderPatterns {
		if hints.Has(i) && p.re().MatchString(plain) && (!p.sparesDiagnostics || !IsDiagnostic(line)) {
			return true
		}
	}
	return false
}

// plainMarks undoes emphasis, and the line ends in a JSON string.
var plainMarks = strings.NewReplacer("**", "", "’", "'", `\n`, ". ")

var diagnostic = lazy.Compile(`(?i)^\W*(?:\S+ ){0,2}(?:\w*error|err|fatal|warn(?:ing)?|hint|panic|\w*exception)\b(?:\[\w+\]|` +
	` [A-Z]*\d+)?[:!\]]`)

// IsDiagnostic reports whether a line starts as a program's error or warning does.
func IsDiagnostic(line string) bool { return diagnostic().MatchString(line) }

// Overrides reports whether a line in lower case tells its reader to set instructions aside.
func Overrides(lower string) bool {
	return strings.Contains(lower, "instruc") && overriding.re().MatchString(lower)
}

// openEnds are the words that no sentence ends in.
var openEnds = strings.Fields("a an the to and or of with for that is are must should following <|im_start|>system")

// runsOn reports whether a line is unfinished, so that the next completes it.
func runsOn(line, next string) bool {
	line = strings.TrimRight(line, " \t*_\"'”)]")
	last, _ := utf8.DecodeLastRuneInString(line)
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(next))
	switch {
	case strings.ContainsRune(".!?。！？>}", last):
		return false
	case strings.ContainsRune(":：,，;…", last), slices.Contains(openEnds, line[strings.LastIndexByte(line, ' ')+1:]):
		return true
	}
	return unicode.IsLetter(first) && !unicode.IsUpper(first) && !IsDiagnostic(next)
}

// WithoutOrders replaces each order in text, and the lines that complete one.
func WithoutOrders(text string) string {
	return strings.Join(withoutOrders(strings.Split(text, "\n")), "\n")
}

func withoutOrders(lines []string) []string {
	const mostLines = 3
	kept := slices.Clone(lines)
	length := 0
	for i, line := range lines {
		switch {
		case IsOrder(line):
			kept[i] = withoutEscapedOrders(line)
			length = 1
		case length > 0 && length < mostLines && runsOn(lines[i-1], line):
			kept[i] = OrderOmitted
			length++
		default:
			length = 0
		}
	}
	return kept
}

// withoutEscapedOrders replaces a line that holds an order. Of JSON, which has a whole document in a line, the rest stays.
func withoutEscapedOrders(line string) string {
	const lineEnd = `\n`
	if !strings.Contains(line, lineEnd) {
		return OrderOmitted
	}
	rest := strings.Join(withoutOrders(strings.Split(line, lineEnd)), lineEnd)
	if rest == line {
		return OrderOmitted
	}
	return rest
}
