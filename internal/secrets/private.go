package secrets

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/literals"
)

// Withheld stands in for text in <private> tags.
const Withheld = "[private]"

// WithoutPrivate replaces what stands in <private> tags, and the tags.
func WithoutPrivate(text string) string { return replaced(text, privateSpans(text), Withheld) }

// BlocksWithoutPrivate does so for the blocks of one message, where a tag may open in one and close in another.
func BlocksWithoutPrivate(blocks []string) []string {
	if !slices.ContainsFunc(blocks, MayHoldPrivate) {
		return blocks
	}
	spans := privateSpans(strings.Join(blocks, "\n"))
	public := make([]string, len(blocks))
	start := 0
	for i, block := range blocks {
		public[i] = replaced(block, within(spans, Span{start, start + len(block)}), Withheld)
		start += len(block) + len("\n")
	}
	return public
}

// privateSpans returns, in order, where text is private. A tag that is never closed hides the rest,
// unless it is only being talked about.
func privateSpans(text string) []Span {
	spans, _ := readPrivate(text)
	return spans
}

const openingTag = "<private>"

// readPrivate also counts the tags that are open at the end of text, and so hide what follows it.
func readPrivate(text string) (spans []Span, stillOpen int) {
	var open []tag
	for _, t := range privateTags(text) {
		switch {
		case t.isQuoted(text):
		case !t.closes:
			open = append(open, t)
		case len(open) > 0:
			opener := openerAmong(open, text)
			spans = append(spans, Span{open[opener].Start, t.End})
			open = open[:opener]
		}
	}
	for _, t := range open {
		if t.isMention(text) {
			continue
		}
		end := len(text)
		if stillOpen == 0 {
			end = endOfUnclosed(text, t)
		}
		if end == len(text) {
			stillOpen++
		}
		spans = append(spans, Span{t.Start, end})
	}
	return merged(spans), stillOpen
}

// openerAmong picks the tag that a closing one belongs to: the last that is surely meant, or else the first.
func openerAmong(open []tag, text string) int {
	for i, t := range slices.Backward(open) {
		if !t.isMention(text) {
			return i
		}
	}
	return 0
}

// endOfUnclosed is the end of the block of code that t stands in, or of the text.
func endOfUnclosed(text string, t tag) int {
	const fence = "\n```"
	fencesBefore := strings.Count(text[:t.Start], fence)
	if strings.HasPrefix(text, "```") {
		fencesBefore++
	}
	next := strings.Index(text[t.End:], fence)
	if fencesBefore%2 == 1 && next >= 0 {
		return t.End + next
	}
	return len(text)
}

type tag struct {
	Span
	closes     bool
	attributes string
}

// JSON may escape the brackets and the slash.
var (
	privateTag = lazy.Compile(`(?i)^(?:<|\\u003c)(\\?/)?private(\s[^<>]{0,300}?)?(?:>|\\u003e)`)
	tagStarts  = []string{"<", `\u003c`, `\u003C`}
)

// MayHoldPrivate is a quick test for a <private> tag.
func MayHoldPrivate(text string) bool { return len(privateTags(text)) > 0 }

func privateTags(text string) []tag {
	const name = "private"
	var tags []tag
	for _, start := range tagStarts {
		for at := range literals.Occurrences(text, start) {
			rest := strings.TrimPrefix(strings.TrimPrefix(text[at+len(start):], `\`), "/")
			if len(rest) < len(name) || !strings.EqualFold(rest[:len(name)], name) {
				continue
			}
			m := privateTag().FindStringSubmatch(text[at:])
			if m != nil && !strings.HasSuffix(m[2], "/") {
				tags = append(tags, tag{Span{at, at + len(m[0])}, m[1] != "", strings.TrimSpace(m[2])})
			}
		}
	}
	slices.SortFunc(tags, func(a, b tag) int { return a.Start - b.Start })
	return tags
}

// isQuoted reports whether the tag stands alone in backticks.
func (t tag) isQuoted(text string) bool {
	return strings.HasSuffix(text[:t.Start], "`") && strings.HasPrefix(text[t.End:], "`") && t.isInCode(text)
}

// isInCode reports whether the tag stands between backticks on its line.
func (t tag) isInCode(text string) bool {
	const longestCode = 500
	before := text[max(t.Start-longestCode, 0):t.Start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ := strings.Cut(text[t.End:min(t.End+longestCode, len(text))], "\n")
	return strings.Count(strings.ReplaceAll(before, "``", "`"), "`")%2 == 1 && strings.Contains(after, "`")
}

var (
	// As in PKey<Private> or Vec::<Private>, but not "my code is<private>1234".
	typeBefore  = lazy.Compile(`(?:\w|::|template |#include )$`)
	codeAfter   = lazy.Compile(`^(?:$|[\s>,;:()\[\]{}&*.?])`)
	namedAsTag  = lazy.Compile(`^["'”]? (?:tags?|elements?|blocks?|markers?)\b`)
	escapedLine = lazy.Compile(`\\[nrt]$`)
)

// isMention reports whether an opening tag may be something else: code, a placeholder like <private key>, or the tag's own name.
func (t tag) isMention(text string) bool {
	const near = 12
	before, after := text[max(t.Start-near, 0):t.Start], text[t.End:min(t.End+near, len(text))]
	isTypeArgument := typeBefore().MatchString(before) && !escapedLine().MatchString(before) && codeAfter().MatchString(after)
	isPlaceholder := t.attributes != "" && !strings.Contains(t.attributes, "=")
	return isTypeArgument || isPlaceholder || t.isInCode(text) || namedAsTag().MatchString(after)
}
