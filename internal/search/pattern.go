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
	// feed reports whether further text could change the score.
	feed(text string) (wantsMore bool)
	// score is above 0 for a match, and higher for a better one.
	score() float64
	// Locate finds the best place in one text. Its strength is 1 if that is a
	// match by itself, 0 if there is nothing, and between for part of a match.
	Locate(text string) (start, end int, strength float64)
}

func scoreOf(m matcher, text string) float64 {
	m.reset()
	m.feed(text)
	return m.score()
}
