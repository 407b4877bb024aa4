package provider

import (
	"context"
	"errors"
	"sync"
)

var errOverBudget = errors.New("the token budget is spent")

// Budget is a ceiling on the tokens of all attempts of all clients that share
// it. A nil Budget has no ceiling.
type Budget struct {
	limit int

	mu              sync.Mutex
	spent, reserved int
	exhausted       bool
	// settled is closed, and replaced, whenever a reservation ends.
	settled chan struct{}
}

// NewBudget returns a ceiling of limit tokens, or none if limit is 0.
func NewBudget(limit int) *Budget {
	if limit <= 0 {
		return nil
	}
	return &Budget{limit: limit, settled: make(chan struct{})}
}

// Exhausted reports whether a call has been turned away, or nothing is left.
func (b *Budget) Exhausted() bool {
	if b == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.exhausted || b.spent >= b.limit
}

// reserve sets tokens aside. It waits if only others' reservations are in the way.
func (b *Budget) reserve(ctx context.Context, tokens int) error {
	if b == nil {
		return nil
	}
	for {
		b.mu.Lock()
		left, settled := b.limit-b.spent, b.settled
		fits := tokens <= left-b.reserved
		if fits {
			b.reserved += tokens
		}
		b.exhausted = b.exhausted || tokens > left
		b.mu.Unlock()
		switch {
		case fits:
			return nil
		case tokens > left:
			return errOverBudget
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// settle replaces a reservation by what was used.
func (b *Budget) settle(reserved, used int) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved -= reserved
	b.spent += used
	close(b.settled)
	b.settled = make(chan struct{})
}
