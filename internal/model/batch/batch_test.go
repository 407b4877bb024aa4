package batch

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/testkit"
)

// server is a batch API whose batches end after a time, the records of them, and the model for ordinary calls.
type server struct {
	takes   time.Duration
	isMute  bool
	sent    int
	polls   []time.Duration
	records []model.Batch
}

func (*server) Name() string   { return "m" }
func (*server) Window() int    { return 8192 }
func (*server) Server() string { return "here" }

func (*server) Complete(context.Context, model.Request) (model.Reply, error) {
	return model.Reply{Text: "ordinary"}, nil
}

func (*server) Reserve(context.Context, model.Request) (func(int), error) { return func(int) {}, nil }
func (*server) Delete(context.Context, model.Batch) error                 { return nil }

func (s *server) Submit(_ context.Context, requests map[string]model.Request) (model.Batch, error) {
	s.sent++
	return model.Batch{ID: fmt.Sprint(s.sent), Server: "here", SentAt: time.Now(), Keys: slices.Collect(maps.Keys(requests))}, nil
}

func (s *server) Collect(_ context.Context, b model.Batch) (*model.BatchResult, error) {
	s.polls = append(s.polls, time.Since(b.SentAt))
	if time.Since(b.SentAt) < s.takes {
		return nil, nil
	}
	result := &model.BatchResult{Replies: map[string]model.Reply{}, Trouble: "expired"}
	for _, key := range b.Keys {
		if !s.isMute {
			result.Replies[key] = model.Reply{Text: "batched", PromptTokens: 10}
		}
	}
	return result, nil
}

func (s *server) Batches() ([]model.Batch, error) { return slices.Clone(s.records), nil }

func (s *server) SaveBatch(b model.Batch) error {
	s.records = append(s.records, b)
	return nil
}

func (s *server) DropBatch(b model.Batch) error {
	s.records = slices.DeleteFunc(s.records, func(r model.Batch) bool { return r.ID == b.ID })
	return nil
}

// night asks for each prompt, a second apart, and ends after three hours at the latest.
func (s *server) night(t *testing.T, keep Keep, prompts ...string) Account {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Hour)
	defer cancel()
	m, err := New(ctx, Options{Ordinary: s, API: s, Records: s, Log: slog.New(slog.DiscardHandler)})
	testkit.Must(t, err)
	var calls sync.WaitGroup
	for _, prompt := range prompts {
		calls.Go(func() { _, _ = m.Complete(ctx, model.Request{User: prompt}) })
		time.Sleep(time.Second)
	}
	calls.Wait()
	testkit.Must(t, m.Close(ctx, keep))
	return m.Account()
}

func TestCallsShareABatchThatIsPolledSoonAndThenSeldom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{takes: time.Hour}
		account := s.night(t, KeepNone, "a", "b", "c", "d", "a")
		if s.sent != 1 || account.Calls != 4 || account.PromptTokens != 40 || len(s.records) > 0 {
			t.Errorf("%d batches gave %+v, and left %v", s.sent, account, s.records)
		}
		if s.polls[2] > 5*time.Second || len(s.polls) > 80 {
			t.Errorf("it was polled at %v", s.polls)
		}
	})
}

func TestAnAnswerWaitsAWeekForTheRunThatNeedsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{takes: 20 * time.Hour}
		s.night(t, KeepUntaken, "a", "b")
		time.Sleep(21 * time.Hour)
		if account := s.night(t, KeepUntaken, "a"); s.sent != 1 || account.Calls != 1 || len(s.records) != 1 {
			t.Fatalf("%d batches gave %+v, and left %v", s.sent, account, s.records)
		}
		time.Sleep(longestKept)
		s.night(t, KeepUntaken)
		if len(s.records) > 0 {
			t.Errorf("it is still on record: %v", s.records)
		}
	})
}

func TestARequestThatNoBatchAnswersBecomesAnOrdinaryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{isMute: true}
		if account := s.night(t, KeepNone, "a"); s.sent != batchesTried || account.Failed != 1 || account.Trouble != "expired" {
			t.Errorf("%d batches gave %+v", s.sent, account)
		}
	})
}

func TestABatchOfAnotherServerIsNotAskedForHere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{records: []model.Batch{{ID: "1", Server: "elsewhere"}}}
		s.night(t, KeepNone)
		if len(s.polls) > 0 || len(s.records) != 1 {
			t.Errorf("it was polled %d times, and the records are %v", len(s.polls), s.records)
		}
	})
}
