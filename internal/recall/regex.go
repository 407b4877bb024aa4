package recall

import (
	"context"
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// pattern is what a search looks for.
type pattern interface {
	// matcher returns a matcher for one goroutine, which may give up once ctx is done.
	matcher(ctx context.Context) matcher
}

// sink takes one thing at a time, such as a message, whose texts it is fed in turn.
type sink interface {
	reset()
	// feed reports whether further text could change nothing.
	feed(text string) (done bool)
}

// matcher judges what it is fed.
type matcher interface {
	sink
	// score is above 0 for a match, and higher for a better one.
	score() float64
	// locate finds the best place in one text. Its strength is 1 if that is a
	// match by itself, 0 if there is nothing, and between for part of a match.
	locate(text string) (start, end int, strength float64)
}

const (
	longestPattern = 4000
	largestProgram = 20_000
)

// regex is a regular expression in which ^ and $ hold at each line, as in grep.
type regex struct {
	re   *regexp.Regexp
	prog *syntax.Prog
	// required is in every match.
	required string
}

func parseRegex(text string) (*regex, error) {
	text = withGoEscapes(text)
	tree, err := syntax.Parse(text, syntax.Perl&^syntax.OneLine)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		cure := `put \ before a character that is meant literally, or use mode full_text`
		if bad.Code == syntax.ErrInvalidPerlOp || bad.Code == syntax.ErrInvalidNamedCapture ||
			bad.Code == syntax.ErrInvalidEscape && strings.ContainsAny(bad.Expr, "123456789k") {
			cure = "RE2 syntax has no lookaround and no backreferences"
		}
		return nil, badRequest("invalid regular expression: %s: `%s`; %s", bad.Code, head(bad.Expr, 80), cure)
	} else if err != nil {
		return nil, err
	}
	r := &regex{required: requiredLiteral(tree)}
	if r.prog, err = syntax.Compile(tree.Simplify()); err != nil {
		return nil, err
	}
	if len(r.prog.Inst) > largestProgram {
		return nil, badRequest("the regular expression repeats too much: it has %d steps, and %d are allowed", len(r.prog.Inst), largestProgram)
	}
	if r.re, err = regexp.Compile("(?m)" + text); err != nil {
		return nil, badRequest("invalid regular expression: %v", err)
	}
	return r, nil
}

// withGoEscapes rewrites \u4E00, as JavaScript spells a character for lossless-claw, to \x{4E00}.
func withGoEscapes(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	return regexp.MustCompile(`\\Q.*?(?:\\E|$)|\\u\{[[:xdigit:]]+\}|\\u[[:xdigit:]]{4}|\\.`).ReplaceAllStringFunc(text, func(escape string) string {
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
	return m.found
}

func (m *regexMatcher) score() float64 {
	if m.found {
		return 1
	}
	return 0
}

func (m *regexMatcher) locate(text string) (start, end int, strength float64) {
	if end = m.end(text); end < 0 {
		return 0, 0, 0
	}
	// Only the surroundings are left to the slow engine.
	const reach = 1000
	from := len(head(text, max(end-reach, 0)))
	if found := m.re.FindStringIndex(head(text[from:], 2*reach)); found != nil {
		return from + found[0], from + found[1], 1
	}
	return end, end, 1
}
