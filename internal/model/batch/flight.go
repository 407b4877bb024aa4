package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lcmd/internal/model"
)

const (
	// A batch is sent once no request has joined it for this long.
	lull = 2 * time.Second
	// The pause between two polls grows by half each time.
	firstPause, longestPause = time.Second, time.Minute
	// An answer that no run has asked for in this time is given up.
	longestKept = 7 * 24 * time.Hour
	// closingTime is all that Close may take.
	closingTime = 20 * time.Second
)

// flight is one batch on its way.
type flight struct {
	// record has no ID until the batch is sent, and requests are kept only until then.
	record   model.Batch
	requests map[string]model.Request
	// joinedAt is when the last request came.
	joinedAt time.Time

	start sync.Once
	// done is closed once there is a result or an error.
	done   chan struct{}
	result *model.BatchResult
	err    error
	// taken has the keys whose replies were handed out.
	taken map[string]bool
}

func newFlight(record model.Batch) *flight {
	return &flight{record: record, requests: map[string]model.Request{}, done: make(chan struct{}), taken: map[string]bool{}}
}

func (f *flight) isSent() bool { return f.record.ID != "" }

func (f *flight) isUncollected() bool { return f.isSent() && f.result == nil }

// fly sends a batch, unless an earlier run has, and waits for its result.
func (m *Model) fly(f *flight) {
	defer close(f.done)
	if !f.isSent() {
		f.err = m.send(f)
	}
	if f.err == nil {
		f.err = m.watch(f)
	}
}

func (m *Model) send(f *flight) (err error) {
	if err := m.awaitLull(f); err != nil {
		return err
	}
	f.record, err = m.API.Submit(m.life, f.requests)
	f.requests = nil
	if errors.Is(err, model.ErrNoBatches) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.account.Lacking = err
	}
	if err != nil {
		return err
	}
	if err := m.Records.SaveBatch(f.record); err != nil {
		return err
	}
	return model.Sleep(m.life, firstPause)
}

// awaitLull returns once f takes no more requests.
func (m *Model) awaitLull(f *flight) error {
	for {
		m.mu.Lock()
		left := lull - time.Since(f.joinedAt)
		if left <= 0 {
			m.boarding = nil
		}
		m.mu.Unlock()
		if left <= 0 {
			return nil
		}
		if err := model.Sleep(m.life, left); err != nil {
			return err
		}
	}
}

func (m *Model) watch(f *flight) (err error) {
	m.Log.Info("waiting for a batch", "id", f.record.ID, "requests", len(f.record.Keys))
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		f.result, err = m.API.Collect(m.life, f.record)
		if f.result != nil || err != nil {
			return err
		}
		if err := model.Sleep(m.life, pause); err != nil {
			return err
		}
	}
}

// Keep says which of the batches that have ended the next run may still need.
type Keep int

const (
	// KeepNone is for a run that has done all there was to do.
	KeepNone Keep = iota
	// KeepUntaken is for one that has left work undone.
	KeepUntaken
	// KeepAll is for one that has also turned answers down. The next run must see those again to reach the requests still in flight.
	KeepAll
)

// Close deletes at the server the batches that have ended and are not to be kept. The
// answers that were taken must have been saved by then. No call may be in flight.
func (m *Model) Close(ctx context.Context, keep Keep) error {
	m.end()
	m.background.Wait()
	if keep == KeepAll && !slices.ContainsFunc(m.flights, (*flight).isUncollected) {
		keep = KeepUntaken
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingTime)
	defer cancel()
	var errs []error
	for _, f := range m.flights {
		if !f.isSent() || f.isNeeded(keep) {
			continue
		}
		if err := m.remove(ctx, f); err != nil {
			errs = append(errs, fmt.Errorf("the batch %s: %w", f.record.ID, err))
		}
	}
	return errors.Join(errs...)
}

func (f *flight) isNeeded(keep Keep) bool {
	if keep == KeepNone || time.Since(f.record.SentAt) > longestKept {
		return false
	}
	return keep == KeepAll || f.result == nil || len(f.taken) < len(f.result.Replies)
}

// remove leaves a batch that is still at work to a later run, as it cannot be deleted yet.
func (m *Model) remove(ctx context.Context, f *flight) (err error) {
	if f.result == nil {
		f.result, err = m.API.Collect(ctx, f.record)
	}
	if f.result == nil {
		return err
	}
	if err := m.API.Delete(ctx, f.record); err != nil {
		return err
	}
	return m.Records.DropBatch(f.record)
}
