package compaction

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"lcmd/internal/extract"
	"lcmd/internal/tokens"
	"lcmd/internal/transcript"
)

const (
	// A source this small is kept whole: there is nothing for a model to do.
	wholeSourceTokens = 256
	// After failures in this many runs, builtin steps in if the model fails again.
	strikesAllowed = 3
	// builtin takes this much at once, which bounds its memory.
	builtinWindow = 100_000
)

// rejection is a working model's failure to summarize one source.
type rejection struct {
	why  string
	runs int
}

func (r rejection) Error() string {
	return fmt.Sprintf("%s; failed runs so far: %d, and builtin steps in after %d", r.why, r.runs, strikesAllowed)
}

var errOverflow = errors.New("the source does not fit the model's context")

// task is the writing of one summary, which may take several calls.
type task struct {
	*run
	limits limits
	scope  string

	mu      sync.Mutex
	usage   Usage
	authors []string
	stoodIn atomic.Bool
}

// size is the length to ask for, and the most that is acceptable.
type size struct{ target, ceiling int }

func clearlySmallerThan(sourceTokens int) int { return sourceTokens * 7 / 10 }

// summarize returns a summary that replaces items of the given size in the context.
func (t *task) summarize(ctx context.Context, passages []transcript.Passage, depth, replaced int) (string, error) {
	source := transcript.Format(passages)
	sourceTokens := tokens.Estimate(source)
	if sourceTokens <= wholeSourceTokens {
		t.record(Builtin, Usage{})
		return cmp.Or(strings.TrimSpace(source), "(Nothing was said here: only reasoning or injected memory.)"), nil
	}
	smaller := min(sourceTokens, max(replaced, smallestSource))
	target := t.limits.target(depth, smaller)
	return t.fit(ctx, passages, source, depth, size{target, min(clearlySmallerThan(smaller), 3*target)})
}

// fit summarizes a source in one call if it can, and otherwise in pieces.
func (t *task) fit(ctx context.Context, passages []transcript.Passage, source string, depth int, want size) (string, error) {
	sourceTokens := tokens.Estimate(source)
	count := (sourceTokens + t.limits.inputTokens - 1) / t.limits.inputTokens
	if count == 1 {
		text, err := t.escalate(ctx, passages, source, depth, want)
		if !errors.Is(err, errOverflow) {
			return text, err
		}
		count = 2
	}
	pieces := transcript.Split(passages, count)
	texts, errs := make([]string, len(pieces)), make([]error, len(pieces))
	var group errgroup.Group
	group.SetLimit(cap(t.slots))
	for i, piece := range pieces {
		group.Go(func() error {
			part := transcript.Format(piece)
			partTokens := tokens.Estimate(part)
			target := min(max(want.target/len(pieces), smallestLeafTarget), partTokens/2)
			if texts[i] = part; partTokens > wholeSourceTokens {
				texts[i], errs[i] = t.fit(ctx, piece, part, depth, size{target, min(clearlySmallerThan(partTokens), 3*target)})
			}
			return nil // every piece is tried, so that each earns its answer or its strike
		})
	}
	_ = group.Wait()
	if err := gravest(errs); err != nil {
		return "", err
	}
	joined := joinSummaries(texts)
	if tokens.Estimate(joined) <= min(want.ceiling, want.target*3/2) {
		return joined, nil
	}
	summaries := make([]transcript.Passage, len(texts))
	for i, text := range texts {
		summaries[i] = transcript.Passage{Kind: transcript.Summary, Text: text}
	}
	merged := transcript.Format(summaries)
	if tokens.Estimate(merged) >= sourceTokens {
		return t.strike(passages, t.key(depth, source), want, errOverflow.Error())
	}
	return t.fit(ctx, summaries, merged, max(depth, 1), want)
}

// gravest prefers an error that concerns more than one source.
func gravest(errs []error) error {
	for _, err := range errs {
		if _, isRejection := errors.AsType[rejection](err); err != nil && !isRejection {
			return err
		}
	}
	return cmp.Or(errs...)
}

// joinSummaries puts the summaries of pieces together, under the last one's closing line.
func joinSummaries(texts []string) string {
	bodies := slices.Clone(texts)
	for i, text := range texts[:len(texts)-1] {
		if at := strings.LastIndex(text, "\n"+extract.ExpandHint); at >= 0 && strings.Count(text[at:], "\n") == 1 {
			bodies[i] = text[:at]
		}
	}
	return strings.TrimSpace(strings.Join(bodies, "\n"))
}

func (t *task) key(depth int, source string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(t.model.Name()+"\x00"+t.limits.systemPrompt(depth)+"\x00"+source)))
}

// escalate asks for a detailed summary, and then for a terse one.
func (t *task) escalate(ctx context.Context, passages []transcript.Passage, source string, depth int, want size) (string, error) {
	if t.model == nil {
		t.record(Builtin, Usage{})
		return extract.Summarize(passages, want.target), context.Cause(ctx)
	}
	key := t.key(depth, source)
	if text, err := t.Ledger.Answer(key); err != nil || text != "" && tokens.Estimate(text) <= want.ceiling {
		t.record(t.model.Name(), Usage{Reused: 1})
		return text, t.fatal(err)
	}
	target := min(want.target, t.limits.replyTokens/2)
	e := exam{system: t.limits.systemPrompt(depth), source: source, ceiling: want.ceiling}
	var why string
	for _, e.order = range orders(target) {
		request := Request{System: e.system, User: userPrompt(source, e.order), MaxTokens: 2 * target}
		if t.DryRun {
			// Text of the target's size stands in, so that the calls above this one can be counted too.
			t.record(t.model.Name(), Usage{Calls: 1, PromptTokens: request.tokens(), ReplyTokens: target})
			standIn, _ := tokens.Cut(source, target)
			return standIn, nil
		}
		reply, err := t.call(ctx, request)
		switch {
		case err != nil:
			return "", err
		case reply.Overflow && tokens.Estimate(source) > 2*wholeSourceTokens:
			return "", errOverflow
		case reply.Overflow:
			return t.strike(passages, key, want, errOverflow.Error())
		case reply.Failure != "":
			return t.strike(passages, key, want, reply.Failure)
		}
		text, err := "", errCutOff
		if !reply.CutOff {
			text, err = e.accept(reply.Text)
		}
		if err == nil {
			t.record(t.model.Name(), Usage{})
			return text, t.fatal(t.Ledger.SaveAnswer(t.scope, key, text))
		}
		why = "the answer was " + err.Error()
		t.Log.Debug("answer rejected", "depth", depth, "why", err)
	}
	return t.strike(passages, key, want, why)
}

// strike records that the model failed on a source tonight. If it has failed in
// enough earlier runs, builtin writes the summary, so that every backlog drains.
func (t *task) strike(passages []transcript.Passage, key string, want size, why string) (string, error) {
	runs, err := t.Ledger.Strike(t.scope, key)
	if err != nil {
		return "", t.fatal(err)
	}
	if runs <= strikesAllowed {
		return "", rejection{why, runs}
	}
	t.Log.Warn("builtin stands in for the model", "failed_runs", runs, "why", why)
	t.stoodIn.Store(true)
	t.record(Builtin, Usage{})
	return extract.Summarize(passages, want.target), nil
}

// fatal ends the run on a ledger's error: answers that cannot be kept must not be paid for.
func (t *task) fatal(err error) error {
	if err != nil {
		t.stop(err)
	}
	return err
}

func (r Request) tokens() int { return tokens.Estimate(r.System) + tokens.Estimate(r.User) }

// call makes one request, within the run's slots and its budget.
func (t *task) call(ctx context.Context, request Request) (Reply, error) {
	select {
	case t.slots <- struct{}{}:
		defer func() { <-t.slots }()
	case <-ctx.Done():
		return Reply{}, context.Cause(ctx)
	}
	reserved := request.tokens()*5/4 + request.MaxTokens
	if err := t.budget.reserve(reserved); err != nil {
		return Reply{}, err
	}
	reply, err := t.model.Complete(ctx, request)
	if err != nil {
		// The first cause wins, so a call that was merely cancelled changes nothing here.
		t.stop(err)
		return Reply{}, context.Cause(ctx)
	}
	t.budget.settle(reserved, reply.PromptTokens+reply.ReplyTokens)
	t.record("", Usage{Calls: 1, PromptTokens: reply.PromptTokens, ReplyTokens: reply.ReplyTokens})
	return reply, nil
}

// record notes what was spent and, if author is set, who wrote a part of the summary.
func (t *task) record(author string, usage Usage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.usage.add(usage)
	if author != "" && !slices.Contains(t.authors, author) {
		t.authors = append(t.authors, author)
		slices.Sort(t.authors)
	}
}
