package model

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"lcmd/internal/testkit"
)

func TestABudgetWithNoCeilingTurnsNothingAway(t *testing.T) {
	for _, budget := range []*Budget{nil, NewBudget(0)} {
		budget.Settle(0, 1<<30)
		if err := budget.Reserve(t.Context(), 1<<30); err != nil || budget.IsLimited() {
			t.Errorf("%v gave %v", budget, err)
		}
	}
}

func TestOnlyWhatWasUsedIsSpent(t *testing.T) {
	budget := NewBudget(100)
	testkit.Must(t, budget.Reserve(t.Context(), 100))
	budget.Settle(100, 30)
	if err := budget.Reserve(t.Context(), 71); !errors.Is(err, ErrTokenLimit) {
		t.Errorf("a token too many gave %v", err)
	}
	testkit.Must(t, budget.Reserve(t.Context(), 70))
}

func TestAReservationWaitsForThoseInItsWay(t *testing.T) {
	for used, want := range map[int]error{2: nil, 3: ErrTokenLimit} {
		synctest.Test(t, func(t *testing.T) {
			budget := NewBudget(10)
			testkit.Must(t, budget.Reserve(t.Context(), 8))
			second := make(chan error, 1)
			go func() { second <- budget.Reserve(t.Context(), 8) }()
			synctest.Wait()
			if len(second) > 0 {
				t.Fatal("it did not wait")
			}
			budget.Settle(8, used)
			if err := <-second; !errors.Is(err, want) {
				t.Errorf("after %d tokens it gave %v, want %v", used, err, want)
			}
		})
	}
}

func TestAWaitForTheBudgetCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget(10)
		testkit.Must(t, budget.Reserve(t.Context(), 8))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := budget.Reserve(ctx, 8); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		budget.Settle(8, 0)
		testkit.Must(t, budget.Reserve(t.Context(), 10))
	})
}
