package summarize

import (
	"container/heap"
	"slices"
)

// queue is a heap with the best score on top, and the newer sentence on a tie.
type queue []*candidate

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q queue) Less(i, j int) bool {
	return q[i].score > q[j].score || q[i].score == q[j].score && q[i].index > q[j].index
}
func (q *queue) Push(c any) { *q = append(*q, c.(*candidate)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// next returns the best sentence not yet offered, or nil after the last.
func (q *queue) next() *candidate {
	for len(*q) > 0 {
		best := (*q)[0]
		if score := best.currentScore(); score < best.score {
			best.score = score
			heap.Fix(q, 0)
			continue
		}
		return heap.Pop(q).(*candidate)
	}
	return nil
}

// drop takes candidates out of the running, which costs much less than to come to each in turn.
func (q *queue) drop(isOut func(*candidate) bool) {
	*q = slices.DeleteFunc(*q, isOut)
	heap.Init(q)
}
