// Package batch has a model that gathers the calls in flight, and sends them through a batch API.
//
// A batch is recorded before it is waited for, and a request is known by its hash. So a later
// run that makes the same request gets the answer that was paid for. Until then the server keeps it.
package batch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"lcmd/internal/model"
)

// batchesTried is how many batches may leave a request unanswered. An ordinary call then shows what is wrong with it.
const batchesTried = 3

// Records keeps what is known of batches from one run to the next.
type Records interface {
	// Batches returns the oldest first.
	Batches() ([]model.Batch, error)
	SaveBatch(model.Batch) error
	DropBatch(model.Batch) error
}

// Options are what a Model works with.
type Options struct {
	// Ordinary is the same model, for the calls that no batch answers.
	Ordinary model.Model
	API      model.BatchAPI
	Records  Records
	// OnlyCollect takes the answers of earlier batches, and sends no new one.
	OnlyCollect bool
	Log         *slog.Logger
}

// Account is what a Model has done.
type Account struct {
	// Cost covers the answers that came from batches.
	model.Cost
	// Lacking is set once the server has shown that it has no batch API.
	Lacking error
	// Failed counts the requests that no batch would answer, and Trouble is what the server said of one.
	Failed  int
	Trouble string
}

// Model answers each call once its batch has ended. It is safe for concurrent use, and must be closed.
type Model struct {
	Options
	// life ends the sending and watching that go on in the background.
	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	mu sync.Mutex
	// flights are all the batches of this server, and holding says which of them is to answer a key.
	flights []*flight
	holding map[string]*flight
	// boarding is the batch that still takes requests, or nil.
	boarding *flight
	account  Account
}

// New takes up the batches that earlier runs have left at the same server. It makes no call.
func New(ctx context.Context, opts Options) (*Model, error) {
	records, err := opts.Records.Batches()
	if err != nil {
		return nil, err
	}
	m := &Model{Options: opts, holding: map[string]*flight{}}
	m.life, m.end = context.WithCancel(ctx)
	for _, record := range records {
		if record.Server != opts.API.Server() {
			continue
		}
		f := newFlight(record)
		m.flights = append(m.flights, f)
		for _, key := range record.Keys {
			m.holding[key] = f
		}
	}
	return m, nil
}

// Name is the model's name without its provider.
func (m *Model) Name() string { return m.Ordinary.Name() }

// Window is the size of the model's context.
func (m *Model) Window() int { return m.Ordinary.Window() }

// Account says what the model has done so far.
func (m *Model) Account() Account {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.account
}

var (
	errUnanswered = errors.New("the batch has no answer to the request")
	errNotSent    = errors.New("no new batch is to be sent")
)

// Complete answers one request, which may take a day.
func (m *Model) Complete(ctx context.Context, request model.Request) (model.Reply, error) {
	key := m.keyOf(request)
	for range batchesTried {
		reply, err := m.ask(ctx, key, request)
		if errors.Is(err, errNotSent) || errors.Is(err, model.ErrNoBatches) {
			return m.Ordinary.Complete(ctx, request)
		}
		if !errors.Is(err, errUnanswered) {
			return reply, err
		}
	}
	m.mu.Lock()
	m.account.Failed++
	m.mu.Unlock()
	return m.Ordinary.Complete(ctx, request)
}

// keyOf is stored, and is as long as Anthropic allows a custom_id to be.
func (m *Model) keyOf(r model.Request) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %d", m.Name(), r.System, r.User, r.Schema, r.MaxTokens)))
}

// ask waits for one batch, within the budget.
func (m *Model) ask(ctx context.Context, key string, request model.Request) (reply model.Reply, err error) {
	settle, err := m.API.Reserve(ctx, request)
	if err != nil {
		return reply, err
	}
	defer func() { settle(reply.PromptTokens + reply.ReplyTokens) }()
	if ctx.Err() != nil {
		return reply, context.Cause(ctx)
	}
	f := m.flightFor(key, request)
	if f == nil {
		return reply, errNotSent
	}
	f.start.Do(func() { m.background.Go(func() { m.fly(f) }) })
	select {
	case <-f.done:
	case <-ctx.Done():
		return reply, context.Cause(ctx)
	}
	if f.err != nil {
		return reply, f.err
	}
	return m.take(f, key, request)
}

// flightFor returns the batch that has a request, which it adds to the next one if need be. It returns nil if there is to be none.
func (m *Model) flightFor(key string, request model.Request) *flight {
	m.mu.Lock()
	defer m.mu.Unlock()
	if f := m.holding[key]; f != nil {
		return f
	}
	if m.OnlyCollect || m.account.Lacking != nil {
		return nil
	}
	if m.boarding == nil {
		m.boarding = newFlight(model.Batch{})
		m.flights = append(m.flights, m.boarding)
	}
	m.boarding.requests[key] = request
	m.boarding.joinedAt = time.Now()
	m.holding[key] = m.boarding
	return m.boarding
}

// take returns a reply from a batch that has ended.
func (m *Model) take(f *flight, key string, request model.Request) (model.Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	reply, isAnswered := f.result.Replies[key]
	if !isAnswered {
		if m.holding[key] == f {
			delete(m.holding, key)
		}
		m.account.Trouble = f.result.Trouble
		return reply, errUnanswered
	}
	if f.taken[key] {
		// Two sources were the same, and were paid for once.
		return model.Reply{Text: reply.Text, CutOff: reply.CutOff, Failure: reply.Failure, Unsent: true}, nil
	}
	f.taken[key] = true
	if reply.PromptTokens == 0 {
		reply.PromptTokens = request.Tokens()
	}
	m.account.Calls++
	m.account.PromptTokens += reply.PromptTokens
	m.account.ReplyTokens += reply.ReplyTokens
	return reply, nil
}
