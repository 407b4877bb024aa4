// Package batch has a model that defers each request, and sends them together through a batch API.
//
// A request is known by its hash, and a batch is recorded before it is sent. So whichever
// run makes the same request again, once its batch has ended, gets the answer that was paid for.
package batch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"

	"lcmd/internal/model"
)

const (
	// batchesTried is how many batches may leave a request unanswered. An ordinary call then shows what is wrong with it.
	batchesTried = 3
	// batchBytes of prompts are sent at once, so that no more are in memory. Any number of batches may be in flight.
	batchBytes = 2 << 20
)

// Records keeps batches and their replies from one run to the next.
type Records interface {
	// Batches returns the oldest first.
	Batches() ([]model.Batch, error)
	// SaveBatch also notes that the batch has these requests, by key.
	SaveBatch(model.Batch, map[string]model.Request) error
	// SaveReplies keeps the replies of a batch, and forgets its other requests.
	SaveReplies(model.Batch, map[string]model.Reply) error
	DropBatch(model.Batch) error
	// Reply returns a request's reply, or else the name of the batch that has the request, if any.
	Reply(key string) (reply *model.Reply, batch string, err error)
	// DropReplies spares those of a scope that still waits for a batch.
	DropReplies(keys []string) error
}

// Options are what a Model works with.
type Options struct {
	// Ordinary is the same model, for the calls that no batch answers.
	Ordinary model.Model
	API      model.BatchAPI
	Records  Records
	Budget   *model.Budget
	// Patience is for a server that goes down while it has a batch.
	Patience *model.Patience
	// OnlyCollect takes the answers of earlier batches, and sends no new one.
	OnlyCollect bool
	Log         *slog.Logger
}

// Account is what a Model has done.
type Account struct {
	// Collected counts the answers that came from batches. Unused is the cost of those that no request has taken.
	Collected int
	Unused    model.Cost
	// Lacking says why the server gets no more batches, if it does not.
	Lacking error
	// Failed counts the requests that no batch would answer, and Trouble is what the server said of one.
	Failed  int
	Trouble string
}

// Model is a model.Deferring. It is safe for concurrent use, and must be closed.
type Model struct {
	Options

	mu sync.Mutex
	// next is the batch that still takes requests, and flights are those that have not ended.
	next    *flight
	flights []*flight
	// room is the most requests that the server is to have at once.
	room int
	// misses counts the batches that have left a request unanswered.
	misses map[string]int
	// uncounted has the cost of each reply that this run has collected, until it is taken.
	uncounted map[string]model.Cost
	taken     []string
	// outage is why a batch could not be sent, and undeleted why some could not be deleted.
	outage, undeleted error
	account           Account
}

// Open takes up the batches that earlier runs have left at the same server, and collects those that have ended.
func Open(ctx context.Context, opts Options) (*Model, error) {
	records, err := opts.Records.Batches()
	if err != nil {
		return nil, err
	}
	m := &Model{Options: opts, room: math.MaxInt32, misses: map[string]int{}, uncounted: map[string]model.Cost{}}
	m.next = m.newFlight()
	for _, record := range records {
		switch {
		case record.Server != m.API.Server():
		case record.IsCollected:
			m.remove(ctx, record)
		default:
			m.Budget.Hold(record.WorstCase)
			m.flights = append(m.flights, &flight{Batch: record})
		}
	}
	err = m.catchUp(ctx)
	if err != nil {
		// Await meets it again, if the run needs the batch.
		m.Log.Warn("a batch could not be collected", "error", err)
	}
	// One that cannot be read tonight may hold paid answers, so it is passed over only once batches are turned off.
	if err == nil || m.OnlyCollect {
		m.passOverStuck()
	}
	return m, nil
}

// Name is the model's name without its provider.
func (m *Model) Name() string { return m.Ordinary.Name() }

// Window is the size of the model's context.
func (m *Model) Window() int { return m.Ordinary.Window() }

var errNoBatch = errors.New("no batch is to answer the request")

// Complete returns the answer that a batch has given, or else model.ErrDeferred.
func (m *Model) Complete(ctx context.Context, request model.Request) (model.Reply, error) {
	reply, err := m.answer(ctx, m.keyOf(request), request)
	if errors.Is(err, errNoBatch) {
		return m.Ordinary.Complete(ctx, request)
	}
	return reply, err
}

// keyOf is stored. With a batch's name, it must fit the 64 characters of a custom id.
func (m *Model) keyOf(r model.Request) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s\x00%d\x00%s", m.Name(), r.System, r.Schema, r.MaxTokens, r.User))
	return fmt.Sprintf("%x", hash[:16])
}

func (m *Model) answer(ctx context.Context, key string, request model.Request) (model.Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	reply, batch, err := m.Records.Reply(key)
	_, isQueued := m.next.requests[key]
	switch {
	case err != nil:
		return model.Reply{}, err
	case reply != nil:
		return m.take(key, *reply), nil
	case isQueued, slices.ContainsFunc(m.flights, func(f *flight) bool { return f.Name == batch }):
		return model.Reply{}, model.ErrDeferred
	case m.outage != nil:
		return model.Reply{}, m.outage
	case m.OnlyCollect, m.account.Lacking != nil, m.misses[key] >= batchesTried:
		return model.Reply{}, errNoBatch
	case m.outstanding() >= m.room:
		return model.Reply{}, model.ErrDeferred
	}
	if err := m.enqueue(ctx, key, request); err != nil {
		return model.Reply{}, err
	}
	return model.Reply{}, model.ErrDeferred
}

// take gives a reply its cost the first time, and only in the run that collected it.
func (m *Model) take(key string, reply model.Reply) model.Reply {
	cost, isNew := m.uncounted[key]
	delete(m.uncounted, key)
	m.taken = append(m.taken, key)
	reply.Replayed = !isNew
	reply.PromptTokens = cost.PromptTokens
	reply.ReplyTokens = cost.ReplyTokens
	return reply
}

func (m *Model) outstanding() int {
	requests := m.next.Requests
	for _, f := range m.flights {
		requests += f.Requests
	}
	return requests
}

// enqueue adds a request to the next batch, if the budget has room for it.
func (m *Model) enqueue(ctx context.Context, key string, request model.Request) error {
	worst := m.API.WorstCase(request)
	if err := m.Budget.Reserve(ctx, worst); err != nil {
		return err
	}
	m.Budget.Hold(worst)
	m.Budget.Settle(worst, 0)
	m.next.requests[key] = request
	m.next.Requests++
	m.next.WorstCase += worst
	m.next.bytes += len(request.System) + len(request.User)
	if m.next.bytes >= batchBytes {
		m.send(ctx)
	}
	return nil
}

// Close leaves the batches in flight to a later run. It drops the replies that were taken, so
// that the next run asks anew where one was turned down. The good ones must have been saved by then.
func (m *Model) Close() (Account, error) {
	for _, f := range append(m.flights, m.next) {
		m.Budget.Release(f.WorstCase)
	}
	for _, cost := range m.uncounted {
		m.account.Unused.Add(cost)
	}
	return m.account, errors.Join(m.undeleted, m.Records.DropReplies(m.taken))
}
