package summarize

import "container/heap"

// bid is a candidate's place in one selection.
type bid struct {
	*candidate
	priority priority
	score    float64
}

// queue is a heap with the best bid on top, and the newer one on a tie.
type queue []bid

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q queue) Less(i, j int) bool {
	switch a, b := &q[i], &q[j]; {
	case a.priority != b.priority:
		return a.priority > b.priority
	case a.score != b.score:
		return a.score > b.score
	default:
		return a.index > b.index
	}
}

func (q *queue) Push(b any) { *q = append(*q, b.(bid)) }

// Pop returns nothing, as next has read the bid already.
func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}

// next returns the best bid not yet offered.
func (q *queue) next() (_ bid, found bool) {
	for len(*q) > 0 {
		best := (*q)[0]
		if score := best.currentScore(); score < best.score {
			(*q)[0].score = score
			heap.Fix(q, 0)
			continue
		}
		heap.Pop(q)
		return best, true
	}
	return bid{}, false
}
