package compaction

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/summarize"
	"lcmd/internal/text/tokens"
	"lcmd/internal/verify"
)

var errCutOff = errors.New("cut off at the length limit")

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

// key names the answer of one model to one source. It is stored.
func (t *task) key(m model.Model, depth int, source string) string {
	hash := sha256.New()
	buffer := bufio.NewWriter(hash)
	for _, text := range []string{m.Name(), "\x00", t.limits.systemPrompt(depth), "\x00", source} {
		_, _ = buffer.WriteString(text) // a hash cannot fail
	}
	_ = buffer.Flush()
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// escalate gets one source summarized by the first model that can do it.
func (t *task) escalate(ctx context.Context, passages []message.Passage, source string, depth int, want size) (string, error) {
	keys := map[string]string{}
	for _, m := range t.chain.Models() {
		keys[m.Name()] = t.key(m, depth, source)
		text, err := t.Drafts.Answer(keys[m.Name()])
		if err != nil {
			return "", t.fatal(err)
		}
		if text != "" && tokens.Estimate(text) <= want.ceiling {
			t.credit(m.Name())
			t.count(model.Usage{Reused: 1})
			return text, nil
		}
	}
	grounds := t.grounds
	if grounds == nil {
		grounds = passages
	}
	var text string
	asked, err := t.chain.Ask(ctx, func(turn *model.Turn) (err error) {
		text, err = t.ask(ctx, turn, grounds, source, depth, want)
		return err
	})
	t.count(asked.Usage)
	switch {
	case err == nil:
		t.credit(asked.Model.Name())
		return text, t.save(keys[asked.Model.Name()], text)
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, model.ErrOverflow), isLimit(err):
		return "", err
	case t.limits.FallBackToBuiltin:
		return t.quote(passages, want), nil
	case errors.As(err, &model.Failure{}):
		return t.strike(passages, source, depth, want, err.Error())
	}
	t.stop(err)
	return "", context.Cause(ctx)
}

func (t *task) save(key, text string) error {
	if t.DryRun {
		return nil
	}
	return t.fatal(t.Drafts.SaveAnswer(t.scope, key, text, t.sources...))
}

// quote stands in for the model's story of passages. The ledger is added to the whole story afterwards.
func (t *task) quote(passages []message.Passage, want size) string {
	t.credit(model.Builtin)
	return summarize.Excerpts(summarize.Read(passages, nil).Conclusions(want.target))
}

// ask requests a detailed summary of one model and, if that is rejected, a terse one.
func (t *task) ask(
	ctx context.Context, turn *model.Turn, grounds []message.Passage, source string, depth int, want size,
) (text string, err error) {
	target := min(want.target, t.limits.replyTokens/2)
	system := t.limits.systemPrompt(depth)
	for _, order := range orders(target) {
		request := model.Request{System: system, User: userPrompt(source, order), MaxTokens: 2 * target, Scope: t.scope, Sources: t.sources}
		if t.DryRun {
			// Text of the target's size stands in, so that the calls above this one can be counted too.
			t.count(model.Usage{Cost: model.Cost{Calls: 1, PromptTokens: request.Tokens(), ReplyTokens: target}})
			text, _ = tokens.Cut(source, target)
			return text, nil
		}
		prompt := verify.Prompt{System: system, Source: source, Passages: grounds, Earlier: t.earlier, Ceiling: want.ceiling}
		prompt.Frame = []string{recordStart, recordEnd, order}
		err = turn.Call(ctx, request, func(reply model.Reply) (err error) {
			if reply.CutOff {
				return errCutOff
			}
			text, err = prompt.Accept(reply.Text)
			return err
		})
		if errors.Is(err, model.ErrOverflow) && tokens.Estimate(source) <= 2*wholeSourceTokens {
			return "", errSourceTooLong
		}
		if !errors.As(err, &model.Rejection{}) {
			return text, err
		}
		t.Log.Debug("answer rejected", "model", turn.Model().Name(), "depth", depth, "why", err)
	}
	return "", fmt.Errorf("the answer was %w", err)
}

// strike records that the models failed on a source tonight. If they have failed in
// enough earlier runs, builtin writes the summary, so that every backlog drains.
func (t *task) strike(passages []message.Passage, source string, depth int, want size, why string) (string, error) {
	runs, err := t.Drafts.Strike(t.scope, t.key(t.chain.Models()[0], depth, source))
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
	return t.quote(passages, want), nil
}

// fatal ends the run on an error of the drafts: answers that cannot be kept must not be paid for.
func (t *task) fatal(err error) error {
	if err != nil {
		t.stop(err)
	}
	return err
}
