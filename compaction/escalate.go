package compaction

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"lcmd/internal/extract"
	"lcmd/internal/tokens"
	"lcmd/internal/transcript"
)

// After failures in this many runs, builtin steps in if the models fail again.
const strikesAllowed = 3

// rejection is a working model's failure to summarize one source.
type rejection struct {
	why  string
	runs int
}

func (r rejection) Error() string {
	return fmt.Sprintf("%s; failed runs so far: %d, and builtin steps in after %d", r.why, r.runs, strikesAllowed)
}

// chainLink is one of the run's models. Once it is down, it is not asked again.
type chainLink struct {
	Model
	mu     sync.Mutex
	outage error
}

func (m *chainLink) noteOutage(err error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.outage = cmp.Or(m.outage, err)
	return m.outage
}

func (t *task) key(model Model, depth int, source string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(model.Name()+"\x00"+t.limits.systemPrompt(depth)+"\x00"+source)))
}

// escalate gets one source summarized by the first model that can do it.
func (t *task) escalate(ctx context.Context, passages []transcript.Passage, source string, depth int, want size) (string, error) {
	if t.models == nil {
		return t.quote(passages, want), context.Cause(ctx)
	}
	for _, model := range t.models {
		if text, err := t.Ledger.Answer(t.key(model, depth, source)); err != nil || text != "" && tokens.Estimate(text) <= want.ceiling {
			t.record(model.Name(), Usage{Reused: 1})
			return text, t.fatal(err)
		}
	}
	var outages []error
	var why string
	for _, model := range t.models {
		text, failure, err := t.ask(ctx, model, source, depth, want)
		switch {
		case text != "":
			t.record(model.Name(), Usage{})
			return text, err
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case errors.Is(err, errOverflow), errors.Is(err, errTokenLimit):
			return "", err
		case err != nil:
			outages = append(outages, err)
		}
		why = cmp.Or(why, failure)
	}
	if t.limits.FallBackToBuiltin {
		return t.quote(passages, want), nil
	}
	if why == "" {
		t.stop(errors.Join(outages...))
		return "", context.Cause(ctx)
	}
	return t.strike(passages, source, depth, want, why)
}

func (t *task) quote(passages []transcript.Passage, want size) string {
	t.record(Builtin, Usage{})
	return extract.Rank(passages, t.files).Summarize(max(want.target, smallestSource/3))
}

// ask requests a detailed summary, and then a terse one. failure says why neither passed.
func (t *task) ask(ctx context.Context, model *chainLink, source string, depth int, want size) (text, failure string, err error) {
	target := min(want.target, t.limits.replyTokens/2)
	e := exam{system: t.limits.systemPrompt(depth), source: source, ceiling: want.ceiling}
	for _, e.order = range orders(target) {
		request := Request{System: e.system, User: userPrompt(source, e.order), MaxTokens: 2 * target}
		if t.DryRun {
			// Text of the target's size stands in, so that the calls above this one can be counted too.
			t.record("", Usage{Calls: 1, PromptTokens: request.tokens(), ReplyTokens: target})
			text, _ = tokens.Cut(source, target)
			return text, "", nil
		}
		reply, err := t.call(ctx, model, request)
		switch {
		case err != nil:
			return "", "", err
		case reply.Overflow && tokens.Estimate(source) > 2*wholeSourceTokens:
			return "", "", errOverflow
		case reply.Overflow, reply.Failure != "":
			return "", cmp.Or(reply.Failure, errOverflow.Error()), nil
		}
		if err = errCutOff; !reply.CutOff {
			text, err = e.accept(reply.Text)
		}
		if err == nil {
			return text, "", t.fatal(t.Ledger.SaveAnswer(t.scope, t.key(model, depth, source), text))
		}
		failure = "the answer was " + err.Error()
		t.record("", Usage{Rejected: 1})
		t.Log.Debug("answer rejected", "model", model.Name(), "depth", depth, "why", err)
	}
	return "", failure, nil
}

// strike records that the models failed on a source tonight. If they have failed in
// enough earlier runs, builtin writes the summary, so that every backlog drains.
func (t *task) strike(passages []transcript.Passage, source string, depth int, want size, why string) (string, error) {
	if t.models != nil {
		runs, err := t.Ledger.Strike(t.scope, t.key(t.models[0], depth, source))
		if err != nil {
			return "", t.fatal(err)
		}
		if runs <= strikesAllowed {
			return "", rejection{why, runs}
		}
		t.Log.Warn("builtin stands in for the model", "failed_runs", runs, "why", why)
		t.mu.Lock()
		t.stoodIn = true
		t.mu.Unlock()
	}
	return t.quote(passages, want), nil
}

// fatal ends the run on a ledger's error: answers that cannot be kept must not be paid for.
func (t *task) fatal(err error) error {
	if err != nil {
		t.stop(err)
	}
	return err
}

func (r Request) tokens() int { return tokens.Estimate(r.System) + tokens.Estimate(r.User) }

// call makes one request in one of the run's slots.
func (t *task) call(ctx context.Context, model *chainLink, request Request) (Reply, error) {
	select {
	case t.slots <- struct{}{}:
		defer func() { <-t.slots }()
	case <-ctx.Done():
		return Reply{}, context.Cause(ctx)
	}
	if err := model.noteOutage(nil); err != nil {
		return Reply{}, err
	}
	if t.overBudget.Load() {
		return Reply{}, errTokenLimit
	}
	reply, err := model.Complete(ctx, request)
	spent := Usage{PromptTokens: reply.PromptTokens, ReplyTokens: reply.ReplyTokens}
	switch {
	case err != nil && ctx.Err() == nil:
		err = model.noteOutage(err)
	case reply.OverBudget:
		t.overBudget.Store(true)
		err = errTokenLimit
	case err == nil:
		spent.Calls = 1
	}
	t.record("", spent)
	return reply, err
}
