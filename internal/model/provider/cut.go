package provider

import (
	"context"
	"errors"
	"strings"
	"sync"

	"lcmd/internal/model"
	"lcmd/internal/text/tokens"
)

// Some servers drop what does not fit their context, and tell only by their count of the
// prompt's tokens. A low count proves nothing, since tokenizers and caches differ. So a prompt
// with a doubtful count is sent again with more text: a count that does not grow was cut.

const (
	// No context is this small, so a lower count leaves out a cache or is no count at all.
	leastTellingCount = 250
	// Counts this close are the same but for a token that begins or ends the text.
	countSlack = 8
	// Each word of the padding is a token or more in any tokenizer.
	paddingWords = 128
)

var padding = "\n\n" +
	strings.Repeat("the old man and his dog sat out all day but not one car was off ", paddingWords/16) +
	"\nThis request is only a check of length. Answer with one word."

// reading is a prompt's size by our estimate, and by the server's count.
type reading struct{ estimate, count int }

func (r reading) ratio() float64 { return float64(r.count) / float64(r.estimate) }

// promptSize leaves out the schema, which most servers keep out of the prompt.
func promptSize(request model.Request) int { return tokens.Estimate(request.System, request.User) }

// withCached returns the whole count. Most servers include cached tokens in it, but one below them cannot.
func withCached(count, cached int) int {
	if cached > count {
		return count + cached
	}
	return count
}

// readings are what one server's counts have shown so far.
type readings struct {
	mu   sync.Mutex
	last reading
	// A count below largestWhole is within the context. lowestRatio is that of the prompts that a check found whole.
	largestWhole int
	lowestRatio  float64
	// cut is the smallest prompt that was cut.
	cut reading
}

// isDoubtful reports whether a count calls for a check, and remembers it.
func (h *readings) isDoubtful(r reading, answerLimit int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	repeats := r.count == h.last.count && !isNear(r.estimate, h.last.estimate)
	h.last = r
	switch {
	case r.count < leastTellingCount, isNear(r.count, r.estimate):
		return false
	case repeats, isRound(r.count), isRound(r.count + answerLimit):
		return true
	case r.count >= h.largestWhole:
		return r.count < r.estimate
	}
	// Ollama cuts to half of its context, which is less than it has read before.
	return r.ratio() < min(0.8*h.lowestRatio, 1)
}

func distance(a, b int) int { return max(a-b, b-a) }

func isNear(a, b int) bool { return distance(a, b) <= countSlack }

// isRound reports whether n looks like the size of a context.
func isRound(n int) bool { return n%1000 == 0 || isNear(n, (n+512)/1024*1024) }

func (h *readings) noteWhole(r reading, padded int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.largestWhole = max(h.largestWhole, r.count, padded)
	if h.lowestRatio == 0 || r.ratio() < h.lowestRatio {
		h.lowestRatio = r.ratio()
	}
}

func (h *readings) noteCut(r reading) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.cut.estimate == 0 || r.estimate < h.cut.estimate {
		h.cut = r
	}
}

func (h *readings) smallestCut() reading {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.cut
}

// CutAt is the number of tokens to which the server has cut a prompt, or 0 if it has cut none.
func (c *Client) CutAt() int { return c.readings.smallestCut().count }

// wouldBeCut reports whether a prompt is about as long as one that was cut, or longer.
func (c *Client) wouldBeCut(request model.Request) bool {
	cut := c.readings.smallestCut()
	return cut.count > 0 && promptSize(request) >= min(max(cut.estimate*4/5, cut.count), cut.estimate)
}

// checkWhole returns errOverflow if the server, which counted count tokens, did not read all of request.
func (c *Client) checkWhole(ctx context.Context, request model.Request, count int, used *spending) error {
	r := reading{promptSize(request), count}
	if c.refusesLongPrompts || !c.readings.isDoubtful(r, request.MaxTokens) {
		return nil
	}
	// The limit of the answer stays, as some servers cut the prompt to make room for it.
	request.User += padding
	var again answer
	err := c.retry(ctx, func() (err error) {
		again, err = c.attemptWithin(ctx, request, count+mostTokens(padding)+request.MaxTokens, used)
		return err
	})
	// A server that refuses a long prompt does not cut one.
	wasRefused := errors.Is(err, errOverflow)
	if err != nil && !wasRefused {
		return err
	}
	used.cutChecks++
	if !wasRefused && distance(again.usage.prompt, count) < paddingWords/4 {
		c.readings.noteCut(r)
		return errOverflow
	}
	c.readings.noteWhole(r, again.usage.prompt)
	return nil
}
