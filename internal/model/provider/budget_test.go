package provider

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"lcmd/internal/testkit"
)

var small = Request{User: "A record.", MaxTokens: 100}

func TestCallsTakeTurnsUntilTheBudgetIsSpent(t *testing.T) {
	s := serve(t, nil, finished(OpenAI))
	opts := s.options(OpenAI)
	// One reservation fits at a time, and each call uses 15 tokens.
	opts.Budget = NewBudget(worstCase(small) + 9*15)
	clients := []*Client{connect(t, opts), connect(t, opts)}
	var calls sync.WaitGroup
	for i := range 16 {
		calls.Go(func() {
			if reply, err := clients[i%2].Complete(t.Context(), small); err != nil || reply.OverBudget == (reply.Text != "") {
				t.Errorf("got %+v, %v", reply, err)
			}
		})
	}
	calls.Wait()
	if n := len(s.calls()); n != 10 || !opts.Budget.Exhausted() || NewBudget(0).Exhausted() {
		t.Errorf("made %d calls", n)
	}
}

func TestRetriesAndProbesCount(t *testing.T) {
	s := serve(t, nil, page{status: 500})
	opts := s.options(OpenAI)
	opts.Budget = NewBudget(worstCase(small) + small.Tokens())
	reply, err := connect(t, opts).Complete(t.Context(), small)
	if err != nil || reply != (Reply{OverBudget: true, PromptTokens: 2 * small.Tokens()}) || len(s.calls()) != 2 {
		t.Errorf("got %+v, %v", reply, err)
	}
	opts = serve(t, nil, page{status: 400}, page{status: 400}, finished(OpenAI)).options(OpenAI)
	opts.Budget = NewBudget(1000)
	if reply, err = complete(t, opts); err != nil || reply.Failure == "" || reply.PromptTokens != 10 || opts.Budget.spent != 15 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestAWaitForTheBudgetCanBeCancelled(t *testing.T) {
	budget := NewBudget(10)
	testkit.Must(t, budget.reserve(t.Context(), 8))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := budget.reserve(ctx, 8); !errors.Is(err, context.DeadlineExceeded) || budget.Exhausted() {
		t.Errorf("got %v", err)
	}
}

func TestTheWorstCaseAllowsForDenseText(t *testing.T) {
	for text, want := range map[string]int{"Some plain words": 8, "20270102": 8, "9f3C+Zq=": 7, "日本": 6, strings.Repeat(" ", 8): 8} {
		if got := mostTokens(text); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}
