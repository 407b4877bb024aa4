package search

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"lcmd/internal/content"
)

const largestProgram = 20_000

// regex is a regular expression in which ^ and $ hold at each line, as in grep.
type regex struct {
	re   *regexp.Regexp
	prog *syntax.Prog
	// required is in every match.
	required string
}

// ParseRegex returns a search for a regular expression in RE2's syntax.
func ParseRegex(text string, ignoreCase bool) (Pattern, error) {
	text = withGoEscapes(text)
	if ignoreCase {
		text = "(?i)" + text
	}
	tree, err := syntax.Parse(text, syntax.Perl&^syntax.OneLine)
	if bad, isBad := errors.AsType[*syntax.Error](err); isBad {
		return nil, fmt.Errorf("invalid regular expression: %s: `%s`; %s", bad.Code, content.Head(bad.Expr, 80), cureFor(bad))
	}
	if err != nil {
		return nil, err
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	if len(prog.Inst) > largestProgram {
		return nil, fmt.Errorf("the regular expression repeats too much: it has %d steps, and %d are allowed",
			len(prog.Inst), largestProgram)
	}
	re, err := regexp.Compile("(?m)" + text)
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression: %w", err)
	}
	return &regex{re: re, prog: prog, required: requiredLiteral(tree)}, nil
}

func cureFor(bad *syntax.Error) string {
	isLookaround := bad.Code == syntax.ErrInvalidPerlOp || bad.Code == syntax.ErrInvalidNamedCapture
	isBackreference := bad.Code == syntax.ErrInvalidEscape && strings.ContainsAny(bad.Expr, "123456789k")
	if isLookaround || isBackreference {
		return "RE2 syntax has no lookaround and no backreferences"
	}
	return `put \ before a character that is meant literally, or use mode full_text`
}

// withGoEscapes rewrites \u4E00, as JavaScript spells a character for lossless-claw, to \x{4E00}.
func withGoEscapes(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	escapes := regexp.MustCompile(`\\Q.*?(?:\\E|$)|\\u\{[[:xdigit:]]+\}|\\u[[:xdigit:]]{4}|\\.`)
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		if escape[1] != 'u' || len(escape) == 2 {
			return escape
		}
		return `\x{` + strings.Trim(escape[2:], "{}") + "}"
	})
}

// requiredLiteral returns the longest text that every match holds, which may be none.
func requiredLiteral(re *syntax.Regexp) (longest string) {
	switch re.Op {
	case syntax.OpLiteral:
		// The replacement character also matches any invalid byte.
		if text := string(re.Rune); re.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(text, utf8.RuneError) {
			return text
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpRepeat && re.Min == 0 {
			return ""
		}
		for _, sub := range re.Sub {
			if literal := requiredLiteral(sub); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

func (r *regex) matcher(ctx context.Context) matcher {
	return &regexMatcher{regex: r, dfa: newDFA(r.prog), stopped: func() bool { return ctx.Err() != nil }}
}

type regexMatcher struct {
	*regex
	dfa     *dfa
	stopped func() bool
	found   bool
}

// end returns where a match ends, or -1.
func (m *regexMatcher) end(text string) int {
	if !strings.Contains(text, m.required) || m.stopped() {
		return -1
	}
	if !m.dfa.givenUp {
		if end := m.dfa.earliestEnd(text); !m.dfa.givenUp {
			return end
		}
	}
	if found := m.re.FindStringIndex(text); found != nil {
		return found[1]
	}
	return -1
}

func (m *regexMatcher) reset() { m.found = false }

func (m *regexMatcher) feed(text string) bool {
	m.found = m.found || m.end(text) >= 0
	return !m.found
}

func (m *regexMatcher) matches() bool { return m.found }
func (m *regexMatcher) close() error  { return nil }

func (m *regexMatcher) locate(text string) (start, end int, strength float64) {
	end = m.end(text)
	if end < 0 {
		return 0, 0, 0
	}
	// Only the surroundings are left to the slow engine.
	const reach = 1000
	from := len(content.Head(text, max(end-reach, 0)))
	if found := m.re.FindStringIndex(content.Head(text[from:], 2*reach)); found != nil {
		return from + found[0], from + found[1], 1
	}
	return end, end, 1
}
