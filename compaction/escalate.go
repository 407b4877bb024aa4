package compaction

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/summarize"
	"lcmd/internal/text/tokens"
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

func (t *task) key(model Model, depth int, source string) string {
	hash := sha256.New()
	buffer := bufio.NewWriter(hash)
	for _, text := range []string{model.Name(), "\x00", t.limits.systemPrompt(depth), "\x00", source} {
		_, _ = buffer.WriteString(text) // a hash cannot fail
	}
	_ = buffer.Flush()
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// escalate gets one source summarized by the first model that can do it.
func (t *task) escalate(ctx context.Context, passages []message.Passage, source string, depth int, want size) (string, error) {
	if t.models == nil {
		return t.quote(passages, want), context.Cause(ctx)
	}
	keys := make([]string, len(t.models))
	for i, model := range t.models {
		keys[i] = t.key(model, depth, source)
		if text, err := t.Ledger.Answer(keys[i]); err != nil || text != "" && tokens.Estimate(text) <= want.ceiling {
			t.record(model.Name(), Usage{Reused: 1})
			return text, t.fatal(err)
		}
	}
	var outages []error
	var why string
	for i, model := range t.models {
		text, failure, err := t.ask(ctx, model, keys[i], source, depth, want)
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

func (t *task) quote(passages []message.Passage, want size) string {
	t.record(model.Builtin, Usage{})
	return summarize.Rank(passages, t.files).Summarize(max(want.target, smallestSource/3))
}

// ask requests a detailed summary, and then a terse one, and saves the one that passes under key. failure says why neither passed.
func (t *task) ask(ctx context.Context, model *model.Member, key, source string, depth int, want size) (text, failure string, err error) {
	target := min(want.target, t.limits.replyTokens/2)
	e := exam{system: t.limits.systemPrompt(depth), source: source, ceiling: want.ceiling}
	for _, e.order = range orders(target) {
		request := Request{System: e.system, User: userPrompt(source, e.order), MaxTokens: 2 * target}
		if t.DryRun {
			// Text of the target's size stands in, so that the calls above this one can be counted too.
			t.record("", Usage{Calls: 1, PromptTokens: request.Tokens(), ReplyTokens: target})
			text, _ = tokens.Cut(source, target)
			return text, "", nil
		}
		reply, spent, err := t.workers.Call(ctx, model, request)
		t.record("", spent)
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
			return text, "", t.fatal(t.Ledger.SaveAnswer(t.scope, key, text))
		}
		failure = "the answer was " + err.Error()
		t.record("", Usage{Rejected: 1})
		t.Log.Debug("answer rejected", "model", model.Name(), "depth", depth, "why", err)
	}
	return "", failure, nil
}

// strike records that the models failed on a source tonight. If they have failed in
// enough earlier runs, builtin writes the summary, so that every backlog drains.
func (t *task) strike(passages []message.Passage, source string, depth int, want size, why string) (string, error) {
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
