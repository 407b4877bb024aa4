package mapper

import (
	"testing"
	"testing/synctest"
)

func TestLargeResultsBehindASlowLineHoldBackTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		result := make([]byte, mostWaitingBytes/4)
		filled := 0
		fillFirst := q.reserve()
		go func() {
			defer q.close()
			for ; filled < 20; filled++ {
				q.reserve()(outcome{Row: Row{Line: filled + 1, Result: result}})
			}
		}()
		synctest.Wait()
		if filled != 5 {
			t.Errorf("%d results wait", filled)
		}
		fillFirst(outcome{})
		next := 0
		for o := range q.all {
			if o.Line == next {
				next++
			}
		}
		if next != 21 {
			t.Errorf("row %d is out of order", next)
		}
	})
}
