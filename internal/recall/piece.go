package recall

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/secrets"
)

// source passes a text to visit in slices that may end anywhere, until visit returns false.
type source func(visit func(slice string) bool) error

// through returns the text as stream hides it.
func (s source) through(stream *secrets.Stream) source {
	return func(visit func(string) bool) error {
		more := true
		err := s(func(slice string) bool {
			more = visit(stream.Write(slice))
			return more
		})
		if err == nil && more {
			visit(stream.Close())
		}
		return err
	}
}

// from returns the text without its first bytes.
func (s source) from(offset int) source {
	return func(visit func(string) bool) error {
		left := offset
		return s(func(slice string) bool {
			skipped := min(left, len(slice))
			left -= skipped
			return skipped == len(slice) || visit(slice[skipped:])
		})
	}
}

// lines returns the text from its line first to its line last. They count from 1, and 0 sets no bound.
func (s source) lines(first, last int) source {
	return func(visit func(string) bool) error {
		line := 1
		isPast := func() bool { return last > 0 && line > last }
		return s(func(slice string) bool {
			var wanted strings.Builder
			for text := range strings.Lines(slice) {
				if line >= first && !isPast() {
					wanted.WriteString(text)
				}
				line += strings.Count(text, "\n")
			}
			return visit(wanted.String()) && !isPast()
		})
	}
}

// A long text is searched in pieces, which overlap so that a match of up to this size is never cut.
const overlap = 4 << 10

// eachPiece passes on a text in overlapping pieces, each with the number of its
// first line. They start and end with a line, or else a word, wherever one does.
func eachPiece(ctx context.Context, from source, visit func(piece string, line int) bool) error {
	pending, line, more := "", 1, true
	err := from(func(slice string) bool {
		if len(pending) > 4*overlap {
			end := boundary(pending, len(pending)-1)
			more = ctx.Err() == nil && visit(pending[:end], line)
			next := boundary(pending, end-overlap)
			line, pending = line+strings.Count(pending[:next], "\n"), pending[next:]
		}
		pending += slice
		return more
	})
	if err == nil && more {
		visit(pending, line)
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	return err
}

// boundary returns the best place to cut text at or shortly before at.
func boundary(text string, at int) int {
	from := max(at-overlap, 0)
	for _, separator := range []byte("\n ") {
		if i := strings.LastIndexByte(text[from:at], separator); i >= 0 {
			return from + i + 1
		}
	}
	return len(head(text, at))
}

// eachText passes on what a search sees of a block, until visit returns false.
func (l *Library) eachText(ctx context.Context, b block, visit func(string) bool) error {
	name := ""
	if b.kind == KindToolCall && b.tool != "" {
		name = b.tool + " "
	}
	read := func(piece string, _ int) bool {
		if b.isJSON {
			piece = unescape(piece)
		}
		piece, name = name+piece, ""
		return visit(piece)
	}
	if b.text.IsWhole() {
		read(b.text.Head, 1)
		return nil
	}
	return eachPiece(ctx, l.source(ctx, b, 0), read)
}

// unescape undoes the escapes in a piece of JSON, so that commands and code are found as they were typed.
func unescape(text string) string {
	var b strings.Builder
	for {
		start := strings.IndexByte(text, '\\')
		if start < 0 && b.Len() == 0 {
			return text
		} else if start < 0 {
			b.WriteString(text)
			return b.String()
		}
		b.Grow(len(text))
		end := start
		for end < len(text) && text[end] == '\\' {
			if end += 2; end <= len(text) && text[end-1] == 'u' {
				end += 4
			}
		}
		end = min(end, len(text))
		b.WriteString(text[:start])
		b.WriteString(gjson.Parse(`"` + text[start:end] + `"`).Str)
		text = text[end:]
	}
}

// excerpt returns about width bytes of text around the given range, and where the range starts and ends in them.
func excerpt(text string, start, end, width int) (_ string, _, _ int) {
	const ellipsis, longestWord = "…", 24
	end = len(head(text, min(end, start+width)))
	from := len(head(text, max(min(start-(width-(end-start))/3, len(text)-width), 0)))
	to := max(len(head(text, from+width)), end)
	before, after := "", ""
	if from > 0 {
		before = ellipsis
		from += 1 + strings.IndexAny(text[from:min(from+longestWord, start)], " \n")
	}
	if to < len(text) {
		after = ellipsis
		if last := max(to-longestWord, end); strings.ContainsAny(text[last:to], " \n") {
			to = last + strings.LastIndexAny(text[last:to], " \n")
		}
	}
	shift := len(before) - from
	// Joining copies, so that a long text is not kept alive.
	return strings.Clone(before + text[from:to] + after), start + shift, end + shift
}
