package model

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// scripted is a model that gives the same outcome to every request, after delay.
type scripted struct {
	name  string
	reply Reply
	err   error
	delay time.Duration
	calls atomic.Int32
}

func (m *scripted) Name() string { return m.name }
func (m *scripted) Window() int  { return 8192 }

func (m *scripted) Complete(ctx context.Context, _ Request) (Reply, error) {
	m.calls.Add(1)
	select {
	case <-time.After(m.delay):
		return m.reply, m.err
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
}

func good() *scripted {
	return &scripted{name: "good", reply: Reply{Text: "right", PromptTokens: 10, ReplyTokens: 1}}
}

func replying(reply Reply) *scripted { return &scripted{name: "other", reply: reply} }

func failing(err error) *scripted {
	return &scripted{name: "failing", reply: Reply{PromptTokens: 5}, err: err}
}

func askOnce(ctx context.Context, chain *Chain) (Result, error) {
	return chain.Ask(ctx, func(turn *Turn) error {
		return turn.Call(ctx, Request{User: "A question."}, func(reply Reply) error {
			if reply.Text != "right" {
				return errors.New("it is wrong")
			}
			return nil
		})
	})
}

// outcome names the model that answered, or the kind of error.
func outcome(result Result, err error) string {
	switch {
	case err == nil:
		return result.Model.Name()
	case errors.Is(err, ErrTokenLimit):
		return "token limit"
	case errors.Is(err, ErrOverflow):
		return "overflow"
	case errors.As(err, &Rejection{}) && errors.As(err, &Failure{}):
		return "rejected: " + err.Error()
	case errors.As(err, &Failure{}):
		return "failure: " + err.Error()
	}
	return "outage: " + err.Error()
}

func TestTheFirstModelThatPassesTheCheckAnswers(t *testing.T) {
	down := failing(errors.New("down"))
	refusing := replying(Reply{Failure: "refused"})
	wrong := replying(Reply{Text: "wrong", PromptTokens: 7})
	for name, c := range map[string]struct {
		models []Model
		want   string
		usage  Usage
	}{
		"the first":             {[]Model{good(), wrong}, "good", Usage{Cost: Cost{1, 10, 1}}},
		"after a rejection":     {[]Model{wrong, good()}, "good", Usage{Cost: Cost{2, 17, 1}, Rejected: 1}},
		"after a failure":       {[]Model{refusing, good()}, "good", Usage{Cost: Cost{2, 10, 1}}},
		"after an outage":       {[]Model{down, good()}, "good", Usage{Cost: Cost{1, 15, 1}}},
		"the first reason":      {[]Model{down, wrong, refusing}, "rejected: it is wrong", Usage{Cost: Cost{2, 12, 0}, Rejected: 1}},
		"a failure, an outage":  {[]Model{refusing, down}, "failure: refused", Usage{Cost: Cost{1, 5, 0}}},
		"all are down":          {[]Model{down, failing(errors.New("gone"))}, "outage: down\ngone", Usage{Cost: Cost{0, 10, 0}}},
		"the token limit":       {[]Model{failing(ErrTokenLimit), good()}, "token limit", Usage{Cost: Cost{0, 5, 0}}},
		"an overflow":           {[]Model{replying(Reply{Overflow: true}), good()}, "overflow", Usage{Cost: Cost{1, 0, 0}}},
		"an overflow, foreseen": {[]Model{replying(Reply{Overflow: true, Unsent: true})}, "overflow", Usage{}},
		"a check for a cut":     {[]Model{replying(Reply{Text: "right", CutChecks: 1})}, "other", Usage{Cost: Cost{2, 0, 0}}},
	} {
		result, err := askOnce(t.Context(), NewChain(c.models, 1))
		if got := outcome(result, err); got != c.want || result.Usage != c.usage {
			t.Errorf("%s: got %q with %+v, want %q with %+v", name, got, result.Usage, c.want, c.usage)
		}
	}
}

func TestOnlyAModelThatIsDownIsNotAskedAgain(t *testing.T) {
	down := failing(errors.New("down"))
	refusing := replying(Reply{Failure: "refused"})
	chain := NewChain([]Model{down, refusing, good()}, 1)
	for range 3 {
		if got := outcome(askOnce(t.Context(), chain)); got != "good" {
			t.Errorf("got %q", got)
		}
	}
	if down.calls.Load() != 1 || refusing.calls.Load() != 3 || fmt.Sprint(chain.Outages()) != "[down]" {
		t.Errorf("made %d and %d calls, with the outages %v", down.calls.Load(), refusing.calls.Load(), chain.Outages())
	}
}

func TestNoCallIsMadePastTheTokenLimit(t *testing.T) {
	spent := failing(ErrTokenLimit)
	chain := NewChain([]Model{spent}, 1)
	for range 2 {
		if got := outcome(askOnce(t.Context(), chain)); got != "token limit" {
			t.Errorf("got %q", got)
		}
	}
	if spent.calls.Load() != 1 || !chain.OverBudget() || chain.Outages() != nil {
		t.Errorf("made %d calls, with the outages %v", spent.calls.Load(), chain.Outages())
	}
}

func TestAllModelsShareTheSlotsAndKeepThemFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const slots, questions = 4, 20
		wrong := replying(Reply{Text: "wrong"})
		right := good()
		wrong.delay, right.delay = time.Second, time.Second
		chain := NewChain([]Model{wrong, right}, slots)
		start := time.Now()
		var all sync.WaitGroup
		for range questions {
			all.Go(func() {
				if got := outcome(askOnce(t.Context(), chain)); got != "good" {
					t.Errorf("got %q", got)
				}
			})
		}
		all.Wait()
		if took := time.Since(start); took != 2*questions/slots*time.Second {
			t.Errorf("it took %s", took)
		}
	})
}

func TestThoseWaitingForASlotLearnOfAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := failing(errors.New("down"))
		down.delay = time.Second
		chain := NewChain([]Model{down}, 2)
		var all sync.WaitGroup
		for range 10 {
			all.Go(func() {
				if got := outcome(askOnce(t.Context(), chain)); got != "outage: down" {
					t.Errorf("got %q", got)
				}
			})
		}
		all.Wait()
		if calls := down.calls.Load(); calls != 2 {
			t.Errorf("made %d calls", calls)
		}
	})
}

func TestAnInterruptIsNoOutageAndFreesTheSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := good()
		slow.delay = time.Minute
		fallback := good()
		chain := NewChain([]Model{slow, fallback}, 1)
		errStop := errors.New("stop")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errStop)
		defer cancel()
		var all sync.WaitGroup
		// One is in the slot, and the other waits for it.
		for range 2 {
			all.Go(func() {
				if _, err := askOnce(ctx, chain); !errors.Is(err, errStop) {
					t.Errorf("got %v", err)
				}
			})
		}
		all.Wait()
		result, err := askOnce(t.Context(), chain)
		if err != nil || result.Model != slow || fallback.calls.Load() > 0 {
			t.Errorf("afterwards it gave %+v, %v, with %d calls of the fallback", result, err, fallback.calls.Load())
		}
	})
}

// cutShort is a model whose call is interrupted after its prompt was sent.
type cutShort struct {
	scripted
	interrupt func()
}

func (m *cutShort) Complete(ctx context.Context, _ Request) (Reply, error) {
	m.interrupt()
	return Reply{PromptTokens: 10}, ctx.Err()
}

func TestAnInterruptedCallCountsWithItsTokens(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, _ := askOnce(ctx, NewChain([]Model{&cutShort{interrupt: cancel}}, 1))
	if result.Usage.Cost != (Cost{Calls: 1, PromptTokens: 10}) {
		t.Errorf("got %+v", result.Usage)
	}
}
