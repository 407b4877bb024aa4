package provider

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// allLanes is the weight of a call that goes alone.
	allLanes = 1 << 20
	// firstCalm is the number of answers after which the first halving is undone.
	firstCalm = 8
)

// lanes limits the calls in flight to what a server can bear. It halves them when calls fail one after
// another, and doubles them after a calm stretch, which must be twice as long each time.
type lanes struct {
	room *semaphore.Weighted

	mu       sync.Mutex
	inFlight int
	// limit is 0 until the server has shown one. crowd is the most calls in flight since the last answer.
	limit, crowd            int
	failures, answers, calm int
}

func newLanes() *lanes { return &lanes{room: semaphore.NewWeighted(allLanes), calm: firstCalm} }

// enter waits for a call's turn. The caller must give leave the call's outcome.
func (l *lanes) enter(ctx context.Context, call *call) (leave func(error), err error) {
	weight := l.weight(call.isAlone)
	if l.room.Acquire(ctx, weight) != nil {
		return nil, context.Cause(ctx)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inFlight++
	l.crowd = max(l.crowd, l.inFlight)
	return func(outcome error) {
		l.note(outcome, call.isTrivial)
		l.room.Release(weight)
	}, nil
}

func (l *lanes) weight(isAlone bool) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case isAlone:
		return allLanes
	case l.limit == 0:
		return 1
	}
	return int64(allLanes / l.limit)
}

// note takes the answer to a trivial request for no sign that the server can bear its load.
func (l *lanes) note(outcome error, isTrivial bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inFlight--
	failure, _ := errors.AsType[callError](outcome)
	switch {
	case outcome == nil && !isTrivial:
		l.noteAnswer()
	case failure.isTransient:
		l.noteFailure()
	}
}

func (l *lanes) noteAnswer() {
	l.failures = 0
	l.crowd = l.inFlight
	l.answers++
	if l.limit > 0 && l.answers >= l.calm {
		l.answers = 0
		l.calm *= 2
		l.limit = min(2*l.limit, allLanes)
	}
}

func (l *lanes) noteFailure() {
	l.failures++
	half := l.crowd / 2
	isNarrower := half > 0 && (l.limit == 0 || half < l.limit)
	if l.failures > 1 && isNarrower {
		l.limit = half
		l.answers = 0
	}
	if l.inFlight == 0 {
		l.crowd = 0
	}
}
