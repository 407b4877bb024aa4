package mapper

import "sync/atomic"

// The most rows, and bytes of results, that wait in memory for a slow line before them.
const mostWaiting, mostWaitingBytes = 4096, 16 << 20

// outcome is an item's row, and whether it was left because the run had stopped.
type outcome struct {
	Row
	notDone bool
}

// queue gives out outcomes in the order in which their places were reserved.
type queue struct {
	places chan chan outcome
	bytes  atomic.Int64
	// taken is signalled whenever bytes has fallen.
	taken chan struct{}
}

func newQueue() *queue {
	return &queue{places: make(chan chan outcome, mostWaiting), taken: make(chan struct{}, 1)}
}

// reserve waits for room. fill must be called once, and never waits.
func (q *queue) reserve() (fill func(outcome)) {
	for q.bytes.Load() > mostWaitingBytes {
		<-q.taken
	}
	place := make(chan outcome, 1)
	q.places <- place
	return func(o outcome) {
		q.bytes.Add(int64(len(o.Result)))
		place <- o
	}
}

func (q *queue) close() { close(q.places) }

func (q *queue) all(yield func(outcome) bool) {
	for place := range q.places {
		o := <-place
		q.bytes.Add(-int64(len(o.Result)))
		select {
		case q.taken <- struct{}{}:
		default:
		}
		if !yield(o) {
			return
		}
	}
}
