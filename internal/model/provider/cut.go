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

// promptCount is a prompt's size by our estimate, and by the server's count.
type promptCount struct{ estimate, count int }

func (r promptCount) ratio() float64 { return float64(r.count) / float64(r.estimate) }

// promptSize leaves out the schema, which most servers keep out of the prompt.
func promptSize(request model.Request) int { return tokens.Estimate(request.System, request.User) }

// withCached returns the whole count. Most servers include cached tokens in it, but one below them cannot.
func withCached(count, cached int) int {
	if cached > count {
		return count + cached
	}
	return count
}

// promptCounts are what one server's counts have shown so far.
type promptCounts struct {
	mu   sync.Mutex
	last promptCount
	// A count below largestWhole is within the context. lowestRatio is that of the prompts that a check found whole.
	largestWhole int
	lowestRatio  float64
	// cut is the smallest prompt that was cut.
	cut promptCount
}

// isDoubtful reports whether a count calls for a check, and remembers it.
func (p *promptCounts) isDoubtful(r promptCount, answerLimit int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	repeats := r.count == p.last.count && !isNear(r.estimate, p.last.estimate)
	p.last = r
	switch {
	case r.count < leastTellingCount, isNear(r.count, r.estimate):
		return false
	case repeats, isRound(r.count), isRound(r.count + answerLimit):
		return true
	case r.count >= p.largestWhole:
		return r.count < r.estimate
	}
	// Ollama cuts to half of its context, which is less than it has read before.
	return r.ratio() < min(0.8*p.lowestRatio, 1)
}

func distance(a, b int) int { return max(a-b, b-a) }

func isNear(a, b int) bool { return distance(a, b) <= countSlack }

// isRound reports whether n looks like the size of a context.
func isRound(n int) bool { return n%1000 == 0 || isNear(n, (n+512)/1024*1024) }

func (p *promptCounts) noteWhole(r promptCount, padded int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.largestWhole = max(p.largestWhole, r.count, padded)
	if p.lowestRatio == 0 || r.ratio() < p.lowestRatio {
		p.lowestRatio = r.ratio()
	}
}

func (p *promptCounts) noteCut(r promptCount) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cut.estimate == 0 || r.estimate < p.cut.estimate {
		p.cut = r
	}
}

func (p *promptCounts) smallestCut() promptCount {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cut
}

// CutAt is the number of tokens to which the server has cut a prompt, or 0 if it has cut none.
func (c *Client) CutAt() int { return c.promptCounts.smallestCut().count }

// wouldBeCut reports whether a prompt is about as long as one that was cut, or longer.
func (c *Client) wouldBeCut(request model.Request) bool {
	cut := c.promptCounts.smallestCut()
	return cut.count > 0 && promptSize(request) >= min(max(cut.estimate*4/5, cut.count), cut.estimate)
}

// cannotCut spares the check, which is a whole second call. llama.cpp tells the context that it really has.
func (c *Client) cannotCut(request model.Request) bool {
	return c.refusesLongPrompts || c.server.engine == llamaCpp && worstCase(request) <= c.limits.context
}

// checkWhole returns model.ErrOverflow if the server, which counted count tokens, did not read all of request.
func (c *Client) checkWhole(ctx context.Context, request model.Request, count int, call *call) error {
	r := promptCount{promptSize(request), count}
	if c.cannotCut(request) || !c.promptCounts.isDoubtful(r, request.MaxTokens) {
		return nil
	}
	// The limit of the answer stays, as some servers cut the prompt to make room for it.
	request.User += padding
	var again answer
	err := c.retry(ctx, func() (err error) {
		again, err = c.attemptWithin(ctx, request, count+mostTokens(padding)+request.MaxTokens, call)
		return err
	})
	// A server that refuses a long prompt does not cut one.
	failure, _ := errors.AsType[callError](err)
	wasRefused := errors.Is(err, model.ErrOverflow) || failure.mayBeLength && !failure.isTransient
	if err != nil && !wasRefused {
		return err
	}
	call.cutChecks++
	if !wasRefused && distance(again.usage.prompt, count) < paddingWords/4 {
		c.promptCounts.noteCut(r)
		return model.ErrOverflow
	}
	c.promptCounts.noteWhole(r, again.usage.prompt)
	return nil
}
