package secrets

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
)

var (
	// A call, an index, a generic type or a member, as in get(x), env["X"], List<T> and cfg.secret.
	expression = lazy.Compile(`^[*&!@$(\[\]{.]*([A-Za-z_]\w*)(?:(?:\??\.|::|->)[A-Za-z_]\w*)*(?:[(\[{<].*|[!?]?)$`)
	// A flag, or the next setting.
	setting = lazy.Compile(`^(?:--[a-z][a-z-]*(?:=.*)?|-[a-z]\w*|[A-Za-z_][A-Za-z_.]{2,}=[^=].*)$`)
)

// isCode reports whether a word without quotes is an expression.
func isCode(word string) bool {
	const longestCode = 200
	if word == "" || !strings.ContainsAny(word, "*&()[]{}<.:>-=|") {
		return false
	}
	if word[0] == '>' || containsAny(word, "()", "[]", "{}", ");", "===", "!==", "&&", "||", "=>", "?.[") && len(word) > longestCode/10 {
		return true
	}
	if len(word) > longestCode {
		return false
	}
	if setting().MatchString(word) || strings.ContainsAny(word, "()[]{}|") && countWords(word) > 1 {
		return true
	}
	m := expression().FindStringSubmatch(word)
	if m == nil || m[1] == word {
		return false
	}
	names, _, _ := strings.Cut(word, "(")
	isName := consistsOf(strings.TrimRightFunc(m[1], isDigit), isLower) || isJoinedWords(m[1])
	return isName && !isRandom(names)
}

// isIdentifier reports whether v has so many words that, unless something says so, it is no password.
func (v value) isIdentifier() bool {
	const fewestWords = 3
	return countWords(v.text) >= fewestWords && !isRandom(v.text)
}

// countWords counts the words in a value, or returns 0 if they are not the greater part of its letters.
func countWords(value string) int {
	words, inWords, letters := 0, 0, 0
	for piece := range pieces(value) {
		if isDigit(rune(piece[0])) {
			continue
		}
		letters += len(piece)
		if isPronounceable(piece) {
			words++
			inWords += len(piece)
		}
	}
	if inWords*3 < letters*2 {
		return 0
	}
	return words
}

// isPattern recognizes a regular expression or a string of escapes.
func isPattern(value string) bool {
	return containsAny(value, `A-Z`, `a-z`, `0-9`, `(?:`, `[^`) && strings.Contains(value, "[") || strings.Count(value, `\x`) > 1 ||
		containsAny(value, `\s+`, `\s*`, `\d+`, `\w+`, `\w*`)
}

// isInCode reports whether v stands without quotes in a line of a program, where it is a name and no string.
func (s *scanner) isInCode(n name, v value) bool {
	if v.isQuoted || s.isShellAssignment(n, v) {
		return false
	}
	before := lineBefore(s.text, min(n.Start, v.Start))
	between := s.text[min(n.End, v.Start):max(n.Start, v.Start)]
	after := lineAfter(s.text, max(n.End, v.next))
	isStatement := strings.Contains(between, " = ") && (strings.HasPrefix(after, ";") || strings.HasSuffix(before, "."))
	hasOperator := containsAny(before+"…"+between+"…"+after, ":=", " == ", " === ", " != ", " !== ", "()")
	// A string holds what people typed, though it may stand in a program.
	isInString := strings.Count(before, `"`)%2 == 1
	isExpression := hasOperator || strings.HasSuffix(after, "{") || isCallOpen(before) || isStatement
	return isExpression && !isInString && !strings.Contains(before, "://") || startsStatement(before)
}

// isCallOpen reports whether text ends among the arguments of a call.
func isCallOpen(text string) bool {
	at := strings.LastIndexAny(text, "()")
	return at > 0 && text[at] == '(' && isAlphanumeric(rune(text[at-1]))
}

func startsStatement(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return startsWithAny(line, "func ", "def ", "class ", "import {", "export {", "return ", "var ", "const ", "case ")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
