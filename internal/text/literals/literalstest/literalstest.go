// Package literalstest checks that a list of hints has not drifted from the pattern that it guards.
package literalstest

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"
	"unicode"
)

// MatchImpliesHint writes many texts that pattern matches, and fails if hasHint misses one.
func MatchImpliesHint(t *testing.T, pattern *regexp.Regexp, hasHint func(string) bool) {
	t.Helper()
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		t.Fatal(err)
	}
	const tries, mostReported = 3000, 5
	w := writer{random: rand.New(rand.NewPCG(1, 2))}
	matches := 0
	var missed []string
	for range tries {
		w.Reset()
		w.write(tree)
		// The writer ignores anchors, so not all that it writes is a match.
		if !pattern.MatchString(w.String()) {
			continue
		}
		matches++
		if !hasHint(w.String()) {
			missed = append(missed, w.String())
		}
	}
	if matches == 0 || len(missed) > 0 {
		t.Errorf("%d of %d matches hold no hint: %q", len(missed), matches, missed[:min(len(missed), mostReported)])
	}
}

// writer takes a random path through a pattern.
type writer struct {
	strings.Builder
	random *rand.Rand
}

func (w *writer) write(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		w.writeLiteral(re)
	case syntax.OpCharClass:
		pair := 2 * w.random.IntN(len(re.Rune)/2)
		low, high := re.Rune[pair], min(re.Rune[pair+1], re.Rune[pair]+unicode.MaxASCII)
		w.WriteRune(low + w.random.Int32N(high-low+1))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		w.WriteByte("x .1"[w.random.IntN(4)])
	case syntax.OpAlternate:
		w.write(re.Sub[w.random.IntN(len(re.Sub))])
	default:
		for range w.repeats(re) {
			for _, sub := range re.Sub {
				w.write(sub)
			}
		}
	}
}

func (w *writer) writeLiteral(re *syntax.Regexp) {
	text := string(re.Rune)
	if re.Flags&syntax.FoldCase != 0 && w.random.IntN(2) == 0 {
		text = strings.ToLower(text)
	}
	w.WriteString(text)
}

func (w *writer) repeats(re *syntax.Regexp) int {
	switch re.Op {
	case syntax.OpStar:
		return w.random.IntN(3)
	case syntax.OpPlus:
		return 1 + w.random.IntN(3)
	case syntax.OpQuest:
		return w.random.IntN(2)
	case syntax.OpRepeat:
		return re.Min + w.random.IntN(2)
	default:
		return 1
	}
}
