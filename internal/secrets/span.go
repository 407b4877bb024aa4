package secrets

import (
	"slices"
	"strings"
)

// Span is the part of a text from one byte to before another.
type Span struct{ Start, End int }

// within returns the parts of spans that lie in part, counted from its start.
func within(spans []Span, part Span) []Span {
	var inside []Span
	for _, s := range spans {
		start, end := max(s.Start, part.Start), min(s.End, part.End)
		if start < end {
			inside = append(inside, Span{start - part.Start, end - part.Start})
		}
	}
	return inside
}

// replaced puts standIn in the place of spans, which are in order and do not overlap.
func replaced(text string, spans []Span, standIn string) string {
	if len(spans) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	copied := 0
	for _, s := range spans {
		b.WriteString(text[copied:s.Start])
		b.WriteString(standIn)
		copied = s.End
	}
	b.WriteString(text[copied:])
	return b.String()
}

// merged sorts spans and joins those that overlap.
func merged(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	var joined []Span
	for _, s := range spans {
		last := len(joined) - 1
		if last >= 0 && s.Start <= joined[last].End {
			joined[last].End = max(joined[last].End, s.End)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func trimmed(text string, part Span, chars string) Span {
	rest := strings.TrimLeft(text[part.Start:part.End], chars)
	start := part.End - len(rest)
	return Span{start, start + len(strings.TrimRight(rest, chars))}
}
