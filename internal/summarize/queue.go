package summarize

import (
	"cmp"
	"container/heap"
)

// queue is a heap with the best candidate on top, and the newer one on a tie.
type queue []*candidate

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q queue) Less(i, j int) bool {
	a, b := q[i], q[j]
	return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.score, b.score), cmp.Compare(a.index, b.index)) > 0
}
func (q *queue) Push(c any) { *q = append(*q, c.(*candidate)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// next returns the best candidate not yet offered, or nil after the last.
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
