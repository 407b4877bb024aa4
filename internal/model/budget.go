package model

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// ErrTokenLimit means that the budget has no room for a call. It ends a run, but is no fault.
var ErrTokenLimit = errors.New("LCMD_MAX_TOKENS was reached")

// Budget is a ceiling on the tokens of all attempts of all models that share it, and
// their bill. A nil Budget has no ceiling. It is safe for concurrent use.
type Budget struct {
	// limit is 0 for no ceiling. It does not change after the first call.
	limit int

	mu sync.Mutex
	// reserved is for the calls in flight, and held for batches.
	spent, reserved, held int
	bill                  Bill
	// settled is closed, and replaced, whenever a reservation ends.
	settled chan struct{}
}

// NewBudget returns a ceiling of limit tokens, or none if limit is 0.
func NewBudget(limit int) *Budget {
	return &Budget{limit: limit, settled: make(chan struct{})}
}

// IsLimited reports whether there is a ceiling.
func (b *Budget) IsLimited() bool { return b != nil && b.limit > 0 }

// Reserve sets tokens aside until Settle. It waits if only calls are in the way, and returns ErrDeferred if batches are.
func (b *Budget) Reserve(ctx context.Context, tokens int) error {
	if !b.IsLimited() {
		return nil
	}
	for {
		retry, err := b.tryReserve(tokens)
		if retry == nil {
			return err
		}
		select {
		case <-retry:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// tryReserve returns a channel to wait on if the outcome depends on calls in flight.
func (b *Budget) tryReserve(tokens int) (retry <-chan struct{}, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	left := b.limit - b.spent
	if tokens > left {
		return nil, ErrTokenLimit
	}
	if tokens > left-b.held {
		return nil, ErrDeferred
	}
	if tokens > left-b.held-b.reserved {
		return b.settled, nil
	}
	b.reserved += tokens
	return nil, nil
}

// Settle replaces a reservation by what was used.
func (b *Budget) Settle(reserved, used int) {
	if !b.IsLimited() {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved -= reserved
	b.spent += used
	close(b.settled)
	b.settled = make(chan struct{})
}

// Hold sets tokens aside for a batch until Release, whether or not they fit.
func (b *Budget) Hold(tokens int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held += tokens
}

// Release ends a hold.
func (b *Budget) Release(tokens int) { b.Hold(-tokens) }

// Charge adds to the bill what a model that may cost money has used.
func (b *Budget) Charge(name string, price Price, used Cost) {
	if b == nil || used.Tokens() == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bill.Dollars += price.Of(used)
	if !price.IsKnown() && !slices.Contains(b.bill.Unpriced, name) {
		b.bill.Unpriced = append(b.bill.Unpriced, name)
	}
}

// Bill returns what has been charged.
func (b *Budget) Bill() Bill {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bill
}
