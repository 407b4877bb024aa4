package secrets

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/text/literals"
)

// valueSet finds any number of values in one pass.
type valueSet struct {
	// values are sorted.
	values []string
	finder *literals.Exact
}

func newValueSet(values []string) *valueSet {
	const shortest = 3
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	sought := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return len(value) < shortest })
	return &valueSet{values, literals.NewExact(sought)}
}

func (set *valueSet) has(value string) bool {
	_, found := slices.BinarySearch(set.values, value)
	return found
}

// in yields the places of the values in text, in no order.
func (set *valueSet) in(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for at, value := range set.finder.In(text) {
			found := Span{at, at + len(value)}
			if !isPartOfMore(text, found) && !yield(found) {
				return
			}
		}
	}
}

// isPartOfMore reports whether a plain word or number is a part of a longer one, or of a name:
// the password "postgres" must not take the host postgres.internal with it.
func isPartOfMore(text string, found Span) bool {
	const longestWord, longestNumber, joiners = 19, 8, "./_-"
	value := text[found.Start:found.End]
	isNumber := len(value) <= longestNumber && consistsOf(value, isDigit)
	if !isNumber && (len(value) > longestWord || !consistsOf(value, isCased)) {
		return false
	}
	before, after := text[:found.Start], text[found.End:]
	if hasAt(after, 0, joiners) {
		after = after[1:]
	}
	if next, _ := utf8.DecodeRuneInString(after); isCased(next) || isDigit(next) {
		return true
	}
	// It may follow a flag, a name or an escaped line end with no space.
	for _, lead := range []string{" -p", " -P", "PIN", `\n`, `\t`} {
		if strings.HasSuffix(before, lead) {
			return false
		}
	}
	if hasAt(before, len(before)-1, joiners) {
		before = before[:len(before)-1]
	}
	previous, _ := utf8.DecodeLastRuneInString(before)
	return isCased(previous) || isDigit(previous)
}
