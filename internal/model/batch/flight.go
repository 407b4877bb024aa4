package batch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lcmd/internal/model"
)

const (
	// The pause between two polls grows by half each time.
	firstPause, longestPause = time.Second, time.Minute
	// A batch that the server has neither confirmed nor listed after this time was never created.
	listingTime = 20 * time.Second
	// A proxy or a replica may answer "not found" or cut the results short, so it takes this many polls in a row to give up on them.
	pollsToLose = 4
	// A batch should end within a day.
	stuckAfter = 3 * 24 * time.Hour
)

var errLosesBatches = errors.New("its server took a batch and then did not give its results")

// flight is one batch on its way.
type flight struct {
	model.Batch
	// requests are kept until it is sent, and keys from then on. A batch of an earlier run has neither.
	requests map[string]model.Request
	keys     []string
	bytes    int
	// missing counts the latest polls that have not found it.
	missing int
}

func (m *Model) newFlight() *flight {
	return &flight{Batch: model.Batch{Name: rand.Text(), Server: m.API.Server(), Model: m.Name()}, requests: map[string]model.Request{}}
}

// send sends the next batch. If that fails, its requests learn why when they are made again.
func (m *Model) send(ctx context.Context) {
	f := m.next
	m.next = m.newFlight()
	err := m.API.Submit(ctx, &f.Batch, f.requests, func() error { return m.Records.SaveBatch(f.Batch, f.requests) })
	f.keys = slices.Collect(maps.Keys(f.requests))
	f.requests = nil
	if err == nil || errors.Is(err, model.ErrUnconfirmed) {
		m.Log.Info("sent a batch", "id", cmp.Or(f.ID, "unconfirmed"), "requests", f.Requests)
		m.flights = append(m.flights, f)
		m.outage = cmp.Or(m.outage, m.Records.SaveBatch(f.Batch, nil))
		return
	}
	m.Budget.Release(f.WorstCase)
	switch {
	case errors.Is(err, model.ErrNoBatches):
		m.account.Lacking = err
	case errors.Is(err, model.ErrBatchRefused):
		m.noteRefusal(f, err)
	default:
		m.outage = err
	}
	m.outage = cmp.Or(m.outage, m.Records.DropBatch(f.Batch))
}

// noteRefusal asks less of a server from now on, as an account may queue only so much. If one request is too much, it takes no batches.
func (m *Model) noteRefusal(f *flight, why error) {
	m.room = max(m.outstanding(), (f.Requests+2)/4)
	if m.room == 0 {
		m.account.Lacking = why
	}
}

// Await sends what is queued, and returns once batches have ended. After the first, the others have a quarter as long again.
func (m *Model) Await(ctx context.Context) error {
	if m.next.Requests > 0 && ctx.Err() == nil {
		m.send(ctx)
	}
	start := time.Now()
	sent := len(m.flights)
	var noneEndedFor time.Duration
	for pause := firstPause; len(m.flights) > 0; pause = min(pause*3/2, longestPause) {
		if err := model.Sleep(ctx, pause); err != nil {
			return err
		}
		if err := m.Patience.KeepTrying(ctx, func() error { return m.poll(ctx) }); err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("a batch could not be collected: %w", err))
		}
		if len(m.flights) == sent {
			noneEndedFor = time.Since(start)
		} else if time.Since(start) > noneEndedFor*5/4 {
			break
		}
	}
	return context.Cause(ctx)
}

// catchUp polls once, or until it is clear whether a batch is lost.
func (m *Model) catchUp(ctx context.Context) error {
	for {
		err := m.poll(ctx)
		if err != nil || !slices.ContainsFunc(m.flights, func(f *flight) bool { return f.missing > 0 }) {
			return err
		}
		if err := model.Sleep(ctx, firstPause); err != nil {
			return err
		}
	}
}

// passOverStuck has the requests of such batches asked again. The records stay, so that each is deleted if it does end.
func (m *Model) passOverStuck() {
	m.flights = slices.DeleteFunc(m.flights, func(f *flight) bool {
		if time.Since(f.SentAt) < stuckAfter {
			return false
		}
		m.Log.Warn("not waiting any longer for a batch", "id", f.ID, "sent", f.SentAt)
		m.Budget.Release(f.WorstCase)
		return true
	})
}

// poll collects the batches that have ended. One that cannot be read does not keep it from the others.
func (m *Model) poll(ctx context.Context) (failure error) {
	for _, f := range slices.Clone(m.flights) {
		err := m.collect(ctx, f)
		if errors.Is(err, model.ErrUnavailable) {
			return err
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

func (m *Model) collect(ctx context.Context, f *flight) error {
	result, err := m.resultOf(ctx, f)
	if err != nil || result == nil {
		f.missing = 0
		return err
	}
	if result.IsLost {
		f.missing++
		if f.missing < pollsToLose {
			return nil
		}
	}
	f.IsCollected = true
	if err := m.Records.SaveReplies(f.Batch, result.Replies); err != nil {
		return err
	}
	m.noteEnd(f, result)
	m.remove(ctx, f.Batch)
	return nil
}

// resultOf returns nil for a batch that has not ended.
func (m *Model) resultOf(ctx context.Context, f *flight) (*model.BatchResult, error) {
	if f.ID != "" {
		return m.API.Collect(ctx, f.Batch, f.missing >= pollsToLose-1)
	}
	mayExist, err := m.API.Find(ctx, &f.Batch)
	switch {
	case err != nil:
		return nil, err
	case f.ID != "":
		if err := m.Records.SaveBatch(f.Batch, nil); err != nil {
			return nil, err
		}
		return m.API.Collect(ctx, f.Batch, false)
	case mayExist, time.Since(f.SentAt).Abs() < listingTime:
		return nil, nil
	}
	return &model.BatchResult{Trouble: "the call that creates a batch failed"}, nil
}

func (m *Model) noteEnd(f *flight, result *model.BatchResult) {
	m.Log.Info("a batch has ended", "id", f.ID, "requests", f.Requests, "answers", len(result.Replies))
	m.flights = slices.DeleteFunc(m.flights, func(other *flight) bool { return other == f })
	m.Budget.Release(f.WorstCase)
	if result.IsRefused {
		m.noteRefusal(f, fmt.Errorf("%w (%s)", model.ErrBatchRefused, result.Trouble))
		return
	}
	if result.IsLost && f.keys != nil {
		// Another would be paid for and lost in the same way.
		m.account.Lacking = errLosesBatches
	}
	m.room += len(result.Replies)
	m.account.Collected += len(result.Replies)
	for key, reply := range result.Replies {
		m.account.Unused.Add(m.uncounted[key]) // an earlier answer that was forgotten
		m.uncounted[key] = model.Cost{Calls: 1, PromptTokens: reply.PromptTokens, ReplyTokens: reply.ReplyTokens}
	}
	for _, key := range f.keys {
		if _, isAnswered := result.Replies[key]; isAnswered {
			continue
		}
		m.misses[key]++
		if m.misses[key] == batchesTried {
			m.account.Failed++
			m.account.Trouble = result.Trouble
		}
	}
}

// remove deletes a batch at the server. If that fails, its record stays for the next run.
func (m *Model) remove(ctx context.Context, batch model.Batch) {
	err := m.API.Delete(ctx, batch)
	if err == nil {
		err = m.Records.DropBatch(batch)
	}
	if err != nil {
		m.undeleted = cmp.Or(m.undeleted, context.Cause(ctx), err)
	}
}
