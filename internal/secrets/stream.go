package secrets

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Stream hides what Known.Hide does in a text that comes in slices, and is too long to hold. It keeps the number of lines.
type Stream struct {
	known   *Known
	pending string
	// open counts the <private> tags that the text so far has not closed.
	open int
}

// Stream starts a text that lies inside the given number of <private> tags.
func (k *Known) Stream(open int) *Stream { return &Stream{known: k, open: open} }

// Open counts the <private> tags that are open after all that has been returned.
func (s *Stream) Open() int { return s.open }

// This much is held back, as it may show what comes before it to be a secret.
const lookAhead = 16 << 10

// Write takes the next slice, and returns as much of the hidden text as is certain.
func (s *Stream) Write(slice string) string {
	s.pending += slice
	if len(s.pending) < 8*lookAhead {
		return ""
	}
	return s.Certain()
}

// Certain returns all of the pending text that no later slice can change.
func (s *Stream) Certain() string {
	if len(s.pending) < 2*lookAhead {
		return ""
	}
	return s.release(len(s.pending) - lookAhead)
}

// Close returns the rest.
func (s *Stream) Close() string { return s.release(len(s.pending)) }

// release hides and returns the pending text up to about limit.
func (s *Stream) release(limit int) string {
	s.known = s.known.With(Find(s.pending))
	secrets := s.known.spans(s.pending)
	end := limit
	if limit < len(s.pending) {
		end = cutBefore(s.pending, limit, secrets)
	}
	opened := strings.Repeat(openingTag, s.open)
	text := opened + replaced(s.pending[:end], within(secrets, Span{0, end}), Masked)
	var spans []Span
	spans, s.open = readPrivate(text)
	s.pending = s.pending[end:]
	var b strings.Builder
	copied := 0
	for _, private := range spans {
		b.WriteString(text[copied:private.Start])
		b.WriteString(Withheld)
		b.WriteString(strings.Repeat("\n", strings.Count(text[private.Start:private.End], "\n")))
		copied = private.End
	}
	return b.String() + text[copied:]
}

// cutBefore returns a place near limit, at best the start of a line, that divides no secret and no tag.
func cutBefore(text string, limit int, secrets []Span) int {
	at := limit
	for !utf8.RuneStart(text[at]) && at > limit-utf8.UTFMax {
		at--
	}
	if lineEnd := strings.LastIndexByte(text[limit-lookAhead:limit], '\n'); lineEnd >= 0 {
		at = limit - lookAhead + lineEnd + 1
	}
	whole := slices.Clone(secrets)
	for _, t := range privateTags(text) {
		whole = append(whole, t.Span)
	}
	for _, part := range merged(whole) {
		if part.Start < at && at < part.End {
			return part.End
		}
	}
	return at
}
