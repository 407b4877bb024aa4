package batch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/state"
	"lcmd/internal/testkit"
)

// server is a batch API whose batches end after a time, and the model for ordinary calls.
type server struct {
	takes  time.Duration
	isMute bool
	// isOff stands for LCMD_BATCH=false.
	isOff bool
	// queue, if set, is the most requests that it takes at once.
	queue     int
	downUntil time.Time
	ceiling   int
	// notFound is how many polls find no batch, and unreadable the id of one that cannot be collected.
	notFound   int
	unreadable string
	isCutShort bool
	// stuck is the id of a batch that does not end.
	stuck string

	*state.State
	budget         *model.Budget
	held           map[string][]string
	sent, ordinary int
	polls          []time.Duration
}

const worstCase, used = 100, 10

func (*server) Name() string                { return "m" }
func (*server) Window() int                 { return 8192 }
func (*server) Server() string              { return "here" }
func (*server) WorstCase(model.Request) int { return worstCase }

func (*server) Find(context.Context, *model.Batch) (bool, error) { return false, nil }

func (s *server) Complete(context.Context, model.Request) (model.Reply, error) {
	s.ordinary++
	return model.Reply{Text: "ordinary"}, nil
}

func (s *server) Submit(_ context.Context, b *model.Batch, requests map[string]model.Request, record func() error) error {
	b.SentAt = time.Now()
	queued := len(slices.Concat(slices.Collect(maps.Values(s.held))...))
	if s.queue != 0 && queued+len(requests) > s.queue {
		return model.ErrBatchRefused
	}
	s.sent++
	b.ID = fmt.Sprint(s.sent)
	s.held[b.ID] = slices.Collect(maps.Keys(requests))
	return record()
}

func (s *server) Collect(_ context.Context, b model.Batch, isLastTry bool) (*model.BatchResult, error) {
	if time.Now().Before(s.downUntil) {
		return nil, model.ErrUnavailable
	}
	if b.ID == s.unreadable {
		return nil, errors.New("forbidden")
	}
	if s.isCutShort && !isLastTry {
		return &model.BatchResult{IsLost: true}, nil
	}
	if s.notFound > 0 {
		s.notFound--
		return &model.BatchResult{IsLost: true}, nil
	}
	s.polls = append(s.polls, time.Since(b.SentAt))
	if time.Since(b.SentAt) < s.takes || b.ID == s.stuck {
		return nil, nil
	}
	result := &model.BatchResult{Replies: map[string]model.Reply{}, Trouble: "expired"}
	for _, key := range s.held[b.ID] {
		if !s.isMute {
			result.Replies[key] = model.Reply{Text: "batched", PromptTokens: used}
			s.budget.Settle(0, used)
		}
	}
	return result, nil
}

func (s *server) Delete(_ context.Context, b model.Batch) error {
	delete(s.held, b.ID)
	return nil
}

func (s *server) test(t *testing.T, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		var err error
		s.held = map[string][]string{}
		s.State, err = state.For(t.Context(), t.TempDir(), true)
		testkit.Must(t, err)
		defer s.Close()
		test(t)
	})
}

// outcome is what came of a night.
type outcome struct {
	Account
	usage model.Usage
	took  time.Duration
	err   error
}

// night asks for each prompt, with its first word as the scope, until none is deferred or three hours are up.
// It turns down the answer to a prompt that says "bad", and then asks in other words.
func (s *server) night(t *testing.T, prompts ...string) (o outcome) {
	start := time.Now()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Hour)
	defer cancel()
	log := slog.New(slog.DiscardHandler)
	s.budget = model.NewBudget(s.ceiling)
	patience := model.NewPatience(model.ShortWait, start.Add(3*time.Hour), log)
	m, err := Open(ctx, Options{Ordinary: s, API: s, Records: s, Budget: s.budget, Patience: patience, OnlyCollect: s.isOff, Log: log})
	testkit.Must(t, err)
	chain := model.NewChain([]model.Model{m}, 1)
	for len(prompts) > 0 && o.err == nil {
		prompts = slices.DeleteFunc(prompts, func(prompt string) bool {
			asked, err := chain.Ask(ctx, func(turn *model.Turn) error { return ask(ctx, turn, prompt) })
			o.usage.Add(asked.Usage)
			return !errors.Is(err, model.ErrDeferred)
		})
		if len(prompts) > 0 {
			o.err = chain.Await(ctx)
		}
	}
	o.Account, err = m.Close()
	testkit.Must(t, err)
	o.took = time.Since(start)
	return o
}

func ask(ctx context.Context, turn *model.Turn, prompt string) error {
	err := turn.Call(ctx, model.Request{User: prompt, Scope: strings.Fields(prompt)[0]}, func(model.Reply) error {
		if strings.Contains(prompt, "bad") {
			return errors.New("turned down")
		}
		return nil
	})
	if errors.As(err, &model.Rejection{}) {
		return ask(ctx, turn, strings.Replace(prompt, "bad", "good", 1))
	}
	return err
}

func prompts(count, size int) (all []string) {
	for n := range count {
		all = append(all, fmt.Sprint(n, " ", strings.Repeat("x", size)))
	}
	return all
}

func TestCallsShareABatchThatIsPolledSoonAndThenSeldom(t *testing.T) {
	s := &server{takes: time.Hour}
	s.test(t, func(t *testing.T) {
		o := s.night(t, "a", "b", "c", "d", "a")
		if s.sent != 1 || o.usage.Cost != (model.Cost{Calls: 4, PromptTokens: 4 * used}) || s.HasBatches() {
			t.Errorf("%d batches gave %+v", s.sent, o)
		}
		if s.polls[2] > 5*time.Second || len(s.polls) > 80 {
			t.Errorf("it was polled at %v", s.polls)
		}
	})
}

func TestAWholeNightIsInFlightTogether(t *testing.T) {
	s := &server{takes: time.Hour}
	s.test(t, func(t *testing.T) {
		o := s.night(t, prompts(1000, 10_000)...)
		if s.sent != 5 || o.usage.Calls != 1000 || o.took > 62*time.Minute {
			t.Errorf("%d batches gave %+v", s.sent, o)
		}
	})
}

func TestAnAnswerIsCountedOnceByTheRunThatCollectsIt(t *testing.T) {
	s := &server{takes: 20 * time.Hour}
	s.test(t, func(t *testing.T) {
		s.night(t, "a", "b", "c bad")
		for night, want := range []struct {
			prompts []string
			usage   model.Usage
			unused  int
		}{
			{[]string{"a", "c bad"}, model.Usage{Cost: model.Cost{Calls: 2, PromptTokens: 2 * used}, Rejected: 1}, 1},
			{[]string{"b", "c bad"}, model.Usage{Cost: model.Cost{Calls: 1, PromptTokens: used}, Reused: 1}, 0},
		} {
			time.Sleep(21 * time.Hour)
			if o := s.night(t, want.prompts...); o.usage != want.usage || o.Unused.Calls != want.unused {
				t.Errorf("night %d gave %+v", night+2, o)
			}
		}
		if s.sent != 2 || len(s.held) > 0 || s.HasBatches() {
			t.Errorf("%d batches were sent, and %d are held", s.sent, len(s.held))
		}
	})
}

func TestTheAnswersOfAForgottenConversationAreNotKept(t *testing.T) {
	s := &server{takes: 20 * time.Hour}
	s.test(t, func(t *testing.T) {
		s.night(t, "a")
		testkit.Must(t, s.DropWork("lcm.db", 1, "a"))
		time.Sleep(21 * time.Hour)
		s.night(t)
		if len(s.held) > 0 || s.HasBatches() {
			t.Errorf("%d batches are held, or something is on record", len(s.held))
		}
	})
}

func TestBatchesFillTheCeilingAndEveryPaidAnswerIsTaken(t *testing.T) {
	s := &server{ceiling: 1000}
	s.test(t, func(t *testing.T) {
		o := s.night(t, prompts(200, 1)...)
		if spent := o.usage.Tokens(); spent > s.ceiling || spent <= s.ceiling-worstCase || o.Unused.Calls > 0 {
			t.Errorf("got %+v", o)
		}
	})
}

func TestAServerGetsNoMoreThanItWillQueue(t *testing.T) {
	for queue, ordinary := range map[int]int{30: 0, -1: 200} {
		s := &server{queue: queue}
		s.test(t, func(t *testing.T) {
			o := s.night(t, prompts(200, 1)...)
			if o.usage.Calls != 200 || s.ordinary != ordinary || (o.Lacking != nil) != (ordinary > 0) || s.sent > 15 {
				t.Errorf("with a queue of %d, %d batches and %d ordinary calls gave %+v", queue, s.sent, s.ordinary, o)
			}
		})
	}
}

func TestAnOutageEndsTheWaitOnlyWithThePatienceAndLosesNoBatch(t *testing.T) {
	s := &server{}
	s.test(t, func(t *testing.T) {
		s.downUntil = time.Now().Add(40 * time.Second)
		if o := s.night(t, "a"); !errors.Is(o.err, model.ErrUnavailable) || o.took < model.ShortWait {
			t.Errorf("the first night gave %+v", o)
		}
		if o := s.night(t, "a"); o.err != nil || o.usage.Calls != 1 || s.sent != 1 {
			t.Errorf("%d batches gave %+v", s.sent, o)
		}
	})
}

func TestARequestThatNoBatchAnswersBecomesAnOrdinaryCall(t *testing.T) {
	s := &server{isMute: true}
	s.test(t, func(t *testing.T) {
		if o := s.night(t, "a"); s.sent != batchesTried || s.ordinary != 1 || o.Failed != 1 || o.Trouble != "expired" {
			t.Errorf("%d batches gave %+v", s.sent, o)
		}
	})
}

func TestABatchOfAnotherServerIsNotAskedForHere(t *testing.T) {
	s := &server{}
	s.test(t, func(t *testing.T) {
		testkit.Must(t, s.SaveBatch(model.Batch{Name: "n", ID: "1", Server: "elsewhere"}, nil))
		s.night(t)
		if len(s.polls) > 0 || !s.HasBatches() {
			t.Errorf("it was polled %d times, or its record is gone", len(s.polls))
		}
	})
}

func TestAStrayNotFoundLosesNoBatch(t *testing.T) {
	s := &server{notFound: 2}
	s.test(t, func(t *testing.T) {
		if o := s.night(t, "a"); s.sent != 1 || s.ordinary > 0 || o.Collected != 1 {
			t.Errorf("%d batches gave %+v", s.sent, o)
		}
	})
}

func TestResultsThatStayShortAreTakenInTheEnd(t *testing.T) {
	s := &server{isCutShort: true}
	s.test(t, func(t *testing.T) {
		if o := s.night(t, "a"); s.sent != 1 || s.ordinary > 0 || o.Collected != 1 {
			t.Errorf("%d batches gave %+v", s.sent, o)
		}
	})
}

func TestAServerThatLosesABatchGetsNoOtherThatNight(t *testing.T) {
	s := &server{notFound: 100}
	s.test(t, func(t *testing.T) {
		if o := s.night(t, "a"); s.sent != 1 || s.ordinary != 1 || o.Lacking == nil {
			t.Errorf("%d batches gave %+v", s.sent, o)
		}
	})
}

func TestAnEarlierNightsLostBatchIsSentAgainOrDropped(t *testing.T) {
	for _, asked := range [][]string{nil, {"a"}} {
		s := &server{takes: 20 * time.Hour}
		s.test(t, func(t *testing.T) {
			s.night(t, "a")
			s.takes, s.notFound = 0, pollsToLose
			if o := s.night(t, asked...); s.sent != 1+len(asked) || s.ordinary > 0 || s.HasBatches() {
				t.Errorf("for %q, %d batches gave %+v", asked, s.sent, o)
			}
		})
	}
}

func TestABatchThatCannotBeReadDoesNotHoldUpTheOthers(t *testing.T) {
	s := &server{takes: 20 * time.Hour}
	s.test(t, func(t *testing.T) {
		s.night(t, "a")
		s.night(t, "b")
		s.takes, s.unreadable = 0, "1"
		if o := s.night(t, "b"); o.err != nil || o.usage.Calls != 1 {
			t.Errorf("got %+v", o)
		}
	})
}

func TestAForgottenAnswerThatIsAskedForAgainCountsTwice(t *testing.T) {
	s := &server{takes: 20 * time.Hour}
	s.test(t, func(t *testing.T) {
		s.night(t, "a")
		testkit.Must(t, s.DropWork("lcm.db", 1, "a"))
		s.takes = 0
		if o := s.night(t, "a"); o.usage.Tokens()+o.Unused.Tokens() != 2*used {
			t.Errorf("got %+v", o)
		}
	})
}

func TestABatchThatNeverEndsIsPassedOverAndDeletedIfItDoes(t *testing.T) {
	s := &server{stuck: "1", ceiling: worstCase}
	s.test(t, func(t *testing.T) {
		for night, want := range []int{0, 0, 0, 1} {
			o := s.night(t, "a")
			if o.usage.Calls != want {
				t.Errorf("night %d gave %+v", night+1, o)
			}
			time.Sleep(25*time.Hour - o.took)
		}
		s.stuck = ""
		s.night(t)
		if s.sent != 2 || len(s.held) > 0 || s.HasBatches() {
			t.Errorf("%d batches were sent, and %d are held", s.sent, len(s.held))
		}
	})
}

func TestAnOldBatchThatCannotBeReadIsPassedOverOnlyWithBatchesOff(t *testing.T) {
	s := &server{unreadable: "1"}
	s.test(t, func(t *testing.T) {
		s.night(t, "a")
		time.Sleep(stuckAfter)
		if o := s.night(t, "a"); o.err == nil || s.sent != 1 {
			t.Errorf("%d batches gave %+v", s.sent, o)
		}
		s.isOff = true
		if o := s.night(t, "a"); o.err != nil || s.ordinary != 1 {
			t.Errorf("with batches off, got %+v", o)
		}
	})
}
