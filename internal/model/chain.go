package model

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// ErrOverflow means that a prompt did not fit a model's context.
var ErrOverflow = errors.New("the prompt does not fit the model's context")

// Rejection is the error of a Call whose answer failed its check.
type Rejection struct{ error }

func (r Rejection) Unwrap() error { return r.error }

// Failure is the error of Ask if a model worked, but none gave an answer. It is the first such model's reason.
type Failure struct{ error }

func (f Failure) Unwrap() error { return f.error }

// Chain is one job's models, in the order in which to try them. It bounds the calls in
// flight, and makes none to a model that is down or past the token limit. It is safe for concurrent use.
type Chain struct {
	models     []Model
	slots      chan struct{}
	overBudget atomic.Bool

	mu sync.Mutex
	// outages has, for each model, the error with which it went down.
	outages []error
}

// NewChain returns a chain of one model or more, with at most concurrency calls in flight.
func NewChain(models []Model, concurrency int) *Chain {
	return &Chain{models: models, slots: make(chan struct{}, concurrency), outages: make([]error, len(models))}
}

// Models returns the models in order, including those that are down.
func (c *Chain) Models() []Model { return c.models }

// Outages says why each model that went down did so.
func (c *Chain) Outages() []error {
	var outages []error
	for i := range c.models {
		if err := c.outage(i); err != nil {
			outages = append(outages, err)
		}
	}
	return outages
}

// OverBudget reports whether a call has been turned away by the token limit.
func (c *Chain) OverBudget() bool { return c.overBudget.Load() }

// Await returns once the requests that were deferred are worth making again. No call may be in flight.
func (c *Chain) Await(ctx context.Context) error {
	for _, m := range c.models {
		if deferring, defers := m.(Deferring); defers {
			if err := deferring.Await(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Result is what came of Ask.
type Result struct {
	// Model is the one that answered, or nil.
	Model Model
	// Usage covers every model that was tried, and holds even with an error.
	Usage Usage
}

// Ask gives each model a turn until try returns nil. It is for try to fit its requests
// to that model, to make them through the Turn, and to keep what passes its check.
//
// The asking ends early if ctx ends, with ErrTokenLimit or ErrDeferred, or if try returns ErrOverflow to say
// that it would rather split its prompt. Any other error is a Failure, or else all the outages joined.
func (c *Chain) Ask(ctx context.Context, try func(*Turn) error) (Result, error) {
	var result Result
	var failure error
	for i, m := range c.models {
		turn := &Turn{model: m, chain: c, index: i}
		err := try(turn)
		result.Usage.Add(turn.usage)
		switch {
		case err == nil:
			result.Model = m
			return result, nil
		case ctx.Err() != nil:
			return result, context.Cause(ctx)
		case errors.Is(err, ErrTokenLimit):
			return result, ErrTokenLimit
		case errors.Is(err, ErrDeferred):
			return result, ErrDeferred
		case errors.Is(err, ErrOverflow):
			return result, ErrOverflow
		case failure == nil && !errors.Is(err, c.outage(i)):
			failure = Failure{err}
		}
	}
	if failure != nil {
		return result, failure
	}
	return result, errors.Join(c.Outages()...)
}

// Turn is one model's try at one question. It is not safe for concurrent use.
type Turn struct {
	model Model
	chain *Chain
	index int
	usage Usage
}

// Model is the model whose turn it is.
func (t *Turn) Model() Model { return t.model }

// Call makes one request, and hands the answer to check. If check returns an error, Call returns it as a
// Rejection. With no answer it returns ErrOverflow, or why the request failed or was not made.
func (t *Turn) Call(ctx context.Context, request Request, check func(Reply) error) error {
	reply, err := t.chain.complete(ctx, t.index, request)
	t.usage.PromptTokens += reply.PromptTokens
	t.usage.ReplyTokens += reply.ReplyTokens
	t.usage.Calls += reply.CutChecks
	wasAnswered := err == nil && !reply.Unsent && !reply.Replayed
	wasInterrupted := err != nil && ctx.Err() != nil && reply.PromptTokens > 0
	if wasAnswered || wasInterrupted {
		t.usage.Calls++
	}
	if err != nil {
		return err
	}
	if reply.Overflow && reply.Failure != "" {
		return fmt.Errorf("%w: %s", ErrOverflow, reply.Failure)
	}
	if reply.Overflow {
		return ErrOverflow
	}
	if reply.Failure != "" {
		return errors.New(reply.Failure)
	}
	if err := check(reply); err != nil {
		if !reply.Replayed {
			t.usage.Rejected++
		}
		return Rejection{err}
	}
	if reply.Replayed {
		t.usage.Reused++
	}
	return nil
}

// complete sends a request to one of the models, in one of the slots.
func (c *Chain) complete(ctx context.Context, index int, request Request) (Reply, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return Reply{}, context.Cause(ctx)
	}
	if err := c.outage(index); err != nil {
		return Reply{}, err
	}
	// A model that defers may have an answer that is paid for already.
	if _, defers := c.models[index].(Deferring); c.OverBudget() && !defers {
		return Reply{}, ErrTokenLimit
	}
	reply, err := c.models[index].Complete(ctx, request)
	if errors.Is(err, ErrTokenLimit) {
		c.overBudget.Store(true)
	} else if err != nil && ctx.Err() == nil && !errors.Is(err, ErrDeferred) {
		err = c.noteOutage(index, err)
	}
	return reply, err
}

func (c *Chain) outage(index int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.outages[index]
}

// noteOutage keeps and returns a model's first error, so that all the calls in flight give the same reason.
func (c *Chain) noteOutage(index int, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outages[index] == nil {
		c.outages[index] = err
	}
	return c.outages[index]
}
