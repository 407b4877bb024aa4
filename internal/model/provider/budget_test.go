package provider

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"lcmd/internal/model"
	"lcmd/internal/testkit"
)

var small = model.Request{User: "A record.", MaxTokens: 100}

func TestCallsTakeTurnsUntilTheBudgetIsSpent(t *testing.T) {
	s := serve(t, nil, finished(OpenAI))
	opts := s.options(OpenAI)
	// One reservation fits at a time, and each call uses 15 tokens.
	opts.Budget = model.NewBudget(worstCase(small) + 9*15)
	clients := []*Client{connect(t, opts), connect(t, opts)}
	var calls sync.WaitGroup
	for i := range 16 {
		calls.Go(func() {
			reply, err := clients[i%2].Complete(t.Context(), small)
			isAnswered := err == nil && reply.Text != ""
			isTurnedAway := errors.Is(err, model.ErrTokenLimit) && reply.Text == ""
			if !isAnswered && !isTurnedAway {
				t.Errorf("got %+v, %v", reply, err)
			}
		})
	}
	calls.Wait()
	if n := len(s.calls()); n != 10 {
		t.Errorf("made %d calls", n)
	}
}

func TestRetriesAndProbesCount(t *testing.T) {
	s := serve(t, nil, page{body: "no JSON"})
	opts := s.options(OpenAI)
	opts.Budget = model.NewBudget(worstCase(small) + small.Tokens() + small.MaxTokens)
	reply, err := connect(t, opts).Complete(t.Context(), small)
	want := model.Reply{PromptTokens: 2 * small.Tokens(), ReplyTokens: 2 * small.MaxTokens}
	if !errors.Is(err, model.ErrTokenLimit) || reply != want || len(s.calls()) != 2 {
		t.Errorf("got %+v, %v", reply, err)
	}
	opts = serve(t, nil, page{status: 400}, page{status: 400}, finished(OpenAI)).options(OpenAI)
	opts.Budget = model.NewBudget(1000)
	reply, err = complete(t, opts)
	if err != nil || reply.Failure == "" || reply.PromptTokens != 10 {
		t.Errorf("got %+v, %v", reply, err)
	}
	const left = 1000 - 15
	if opts.Budget.Reserve(t.Context(), left+1) == nil || opts.Budget.Reserve(t.Context(), left) != nil {
		t.Errorf("the budget does not have %d tokens left", left)
	}
}

func TestTheWorstCaseAllowsForDenseText(t *testing.T) {
	for text, want := range map[string]int{"Some plain words": 8, "20270102": 8, "9f3C+Zq=": 7, "日本": 6, strings.Repeat(" ", 8): 8} {
		if got := mostTokens(text); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}

func TestACallWhoseHandshakeFailsCountsNothing(t *testing.T) {
	s := serve(t, nil, finished(OpenAI))
	opts := s.options(OpenAI)
	opts.BaseURL = strings.Replace(s.URL, "http:", "https:", 1)
	backend, err := newBackend(opts, new(gate))
	testkit.Must(t, err)
	got, err := backend.send(t.Context(), small)
	if spent := costOf(small, got, err); !errors.Is(err, model.ErrUnavailable) || spent != (usage{}) {
		t.Errorf("got %+v, %v", spent, err)
	}
}
