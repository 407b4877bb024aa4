package content

import (
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lcmd/internal/secrets"
)

// Source passes a text to visit in slices that may end anywhere, until visit returns false.
type Source func(visit func(slice string) bool) error

// Bytes reads r to its end, as it is.
func Bytes(r io.Reader) Source {
	return func(visit func(string) bool) error {
		buffer := make([]byte, 32<<10)
		for {
			n, err := r.Read(buffer)
			if n > 0 && !visit(string(buffer[:n])) || errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
		}
	}
}

// Decoded reads r in whichever form of Unicode its editor marked.
func Decoded(r io.Reader) Source {
	return Bytes(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
}

// Through returns the text as stream hides it.
func (s Source) Through(stream *secrets.Stream) Source {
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

// From returns the text without its first bytes.
func (s Source) From(offset int) Source {
	return func(visit func(string) bool) error {
		left := offset
		return s(func(slice string) bool {
			skipped := min(left, len(slice))
			left -= skipped
			return skipped == len(slice) || visit(slice[skipped:])
		})
	}
}

// Lines returns the text from its line first to its line last. They count from 1, and 0 sets no bound.
func (s Source) Lines(first, last int) Source {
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

// Overlap is what two pieces share, so that a match of up to this size is never cut.
const Overlap = 4 << 10

// EachPiece passes on the text in overlapping pieces, each with the number of its
// first line. They start and end with a line, or else a word, wherever one does.
func (s Source) EachPiece(ctx context.Context, visit func(piece string, line int) bool) error {
	var pending string
	line := 1
	more := true
	err := s(func(slice string) bool {
		if len(pending) > 4*Overlap {
			end := boundary(pending, len(pending)-1)
			more = ctx.Err() == nil && visit(pending[:end], line)
			next := boundary(pending, end-Overlap)
			line += strings.Count(pending[:next], "\n")
			pending = pending[next:]
		}
		pending += slice
		return more
	})
	if err != nil {
		return err
	}
	if more {
		visit(pending, line)
	}
	return context.Cause(ctx)
}

// boundary returns the best place to cut text at or shortly before at.
func boundary(text string, at int) int {
	from := max(at-Overlap, 0)
	for _, separator := range []byte("\n ") {
		if i := strings.LastIndexByte(text[from:at], separator); i >= 0 {
			return from + i + 1
		}
	}
	return len(Head(text, at))
}
