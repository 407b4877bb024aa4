// Package model holds the workers of a job that asks models. It bounds the calls
// in flight, and makes none to a model that is down or past the token limit.
package model

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// ErrTokenLimit is the error of every call once one has found no room in the budget.
var ErrTokenLimit = errors.New("LCMD_MAX_TOKENS was reached")

// Pool is one job's workers. It is safe for concurrent use.
type Pool struct {
	// Tasks has a place for each task that holds its input in memory: one more than
	// there are calls, so that the next is ready. Send to take a place, and receive to free it.
	Tasks chan struct{}

	slots      chan struct{}
	overBudget atomic.Bool
}

// New returns a pool with concurrency calls in flight.
func New(concurrency int) *Pool {
	return &Pool{Tasks: make(chan struct{}, concurrency+1), slots: make(chan struct{}, concurrency)}
}

// Go waits for a place, and then starts task as one of running.
func (p *Pool) Go(running *sync.WaitGroup, task func()) {
	p.Tasks <- struct{}{}
	running.Go(func() {
		defer func() { <-p.Tasks }()
		task()
	})
}

// OverBudget reports whether a call has been turned away by the token limit.
func (p *Pool) OverBudget() bool { return p.overBudget.Load() }

// Call makes one request in one of the slots. The Usage holds even with an error.
func (p *Pool) Call(ctx context.Context, model *Member, request Request) (Reply, Usage, error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return Reply{}, Usage{}, context.Cause(ctx)
	}
	if err := model.Outage(); err != nil {
		return Reply{}, Usage{}, err
	}
	if p.OverBudget() {
		return Reply{}, Usage{}, ErrTokenLimit
	}
	reply, err := model.Complete(ctx, request)
	spent := Usage{PromptTokens: reply.PromptTokens, ReplyTokens: reply.ReplyTokens}
	switch {
	case err != nil && ctx.Err() == nil:
		err = model.noteOutage(err)
	case reply.OverBudget:
		p.overBudget.Store(true)
		err = ErrTokenLimit
	case err == nil && !reply.Unsent:
		spent.Calls = 1
	}
	return reply, spent, err
}

// Member is one of a job's models. Once it is down, it is not asked again.
type Member struct {
	Model
	mu     sync.Mutex
	outage error
}

// Outage says why the model is down, or is nil.
func (m *Member) Outage() error { return m.noteOutage(nil) }

func (m *Member) noteOutage(err error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.outage = cmp.Or(m.outage, err)
	return m.outage
}
