package search

import "context"

// Pattern is what a search looks for.
type Pattern interface {
	// matcher returns a matcher for one goroutine, which may give up once ctx is done.
	matcher(ctx context.Context) matcher
}

// matcher judges one thing at a time, such as a message, whose texts it is fed in turn.
type matcher interface {
	reset()
	// feed reports whether further text is needed for a match.
	feed(text string) (wantsMore bool)
	matches() bool
	// locate finds the best place in one text. Its strength is 1 if that is a
	// match by itself, 0 if there is nothing, and between for part of a match.
	locate(text string) (start, end int, strength float64)
	// close returns any fault that may have hidden a match.
	close() error
}

func isMatch(m matcher, text string) bool {
	m.reset()
	m.feed(text)
	return m.matches()
}
