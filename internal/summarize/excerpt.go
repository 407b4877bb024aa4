package summarize

import (
	"slices"

	"lcmd/internal/ledger"
	"lcmd/internal/text/prose"
)

const (
	// leading is above every other priority.
	leading = binding + 1
	// A summary is paid for in every turn beside many others, and an excerpt stands alone. So less of it is padding.
	excerptFactor = 2
)

// Frame says what an excerpt must quote and what it need not, by the ids of messages.
type Frame struct {
	// Leads are the messages whose start is kept, about LeadTokens of it, and any question with which they end.
	// Where room is short, they get it in this order.
	Leads      []int64
	LeadTokens int
	// Elsewhere are quoted only where another quote would mislead without them.
	Elsewhere map[int64]bool
}

// Excerpter returns a function that gives the best quotes in about room tokens, oldest first. They are for
// a reader who has nothing else of the conversation, and so wants its outcome more than each request.
func (n *Notes) Excerpter(frame Frame) func(room int) []Line {
	r := newRanking(slices.Clone(n.quotes))
	for i := range r.candidates {
		r.candidates[i].weighForExcerpt()
	}
	for i, message := range frame.Leads {
		r.lead(message, frame.LeadTokens, leading+priority(len(frame.Leads)-i))
	}
	isAllowed := func(c *candidate) bool { return c.priority >= leading || !frame.Elsewhere[c.MessageID] }
	return func(room int) []Line {
		r.uncover()
		return linesOf(n.quotes, r.choose(Size{room, room}, isAllowed))
	}
}

// weighForExcerpt has all but the user's rules and vetoes compete. A question tells little, as its answer names the subject too.
func (c *candidate) weighForExcerpt() {
	if c.isUsers() && c.source != vetoed && !c.isRule() {
		c.priority = optional
	}
	isPastedLog := c.isUsers() && !ledger.IsProse(c.text)
	if isPastedLog {
		c.worth /= excerptFactor
	} else if !prose.IsQuestion(c.text) {
		c.worth *= excerptFactor
	}
}

// lead puts the start of a message before all else, and the question with which it ends.
func (r *ranking) lead(message int64, size int, ofFirstQuote priority) {
	var own []*candidate
	for i := range r.candidates {
		if c := &r.candidates[i]; c.MessageID == message {
			own = append(own, c)
		}
	}
	for i, c := range own {
		isClosingQuestion := i == len(own)-1 && prose.IsQuestion(c.text)
		if size > 0 || isClosingQuestion {
			c.priority = leading
			c.weight = 1
		}
		size -= c.cost
	}
	if own != nil {
		own[0].priority = ofFirstQuote
	}
}
