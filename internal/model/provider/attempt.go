package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/text/markup"
	"lcmd/internal/text/tokens"
)

// usage is the tokens of one attempt.
type usage struct{ prompt, reply int }

// spending is what all the attempts at one request have used.
type spending struct {
	usage
	cutChecks int
}

// answer is the outcome of an attempt that the model worked on.
type answer struct {
	text, failure    string
	cutOff, reasoned bool
	usage            usage
}

// stoppedBy is the failure of an answer that neither ended nor ran into its limit.
func stoppedBy(reason string) string {
	return fmt.Sprintf("the model did not finish its answer (stop reason %q)", quote(reason))
}

// dropThoughts removes reasoning that a server or program has left at the start of the text.
func (a *answer) dropThoughts() {
	if rest := markup.AfterReasoning(a.text); rest != a.text {
		a.text = rest
		a.reasoned = true
	}
}

// askInFormat sends a request's schema as the format of the answer. Each server takes
// only part of JSON Schema, so one that it refuses goes in the prompt from then on.
func (c *Client) askInFormat(ctx context.Context, request model.Request, used *spending) (reply model.Reply, err error) {
	if request.Schema == "" {
		return c.ask(ctx, request, used)
	}
	if c.RefusalOf(request.Schema) != "" {
		request = withSchemaInPrompt(request)
	}
	reply, err = c.ask(ctx, request, used)
	if failure, _ := errors.AsType[callError](err); request.Schema != "" && isSchemaRefusal(failure.said) {
		c.refusedSchemas.Store(request.Schema, failure.said)
		reply, err = c.ask(ctx, withSchemaInPrompt(request), used)
	}
	reply.Text = unfence(reply.Text)
	return reply, err
}

// RefusalOf returns the server's words if it has refused schema as a format.
func (c *Client) RefusalOf(schema string) string {
	said, _ := c.refusedSchemas.Load(schema)
	words, _ := said.(string)
	return words
}

// Tokens for reasoning, on top of those for the answer. With the usual room, a
// summary of the default length stays under the common output limit of 16,384.
const usualRoom, largestRoom = 8192, 24576

// withRoom raises the request's limit by room, as far as the model allows.
func (c *Client) withRoom(request model.Request, room int64) model.Request {
	extra := int(room)
	if c.limits.context > 0 {
		extra = max(min(extra, c.limits.context-request.Tokens()*5/4-request.MaxTokens), 0)
	}
	request.MaxTokens = atMost(request.MaxTokens+extra, c.limits.output)
	return request
}

// ask gets an answer, and asks again with more room if reasoning crowded it
// out. Later requests start with that room.
func (c *Client) ask(ctx context.Context, request model.Request, used *spending) (model.Reply, error) {
	for {
		var got answer
		room := c.reasoningRoom.Load()
		sent := c.withRoom(request, room)
		err := c.retry(ctx, func() (err error) {
			got, err = c.attempt(ctx, sent, used)
			return err
		})
		if err == nil && got.failure == "" {
			err = c.checkWhole(ctx, sent, got.usage.prompt, used)
		}
		switch {
		case errors.Is(err, model.ErrOverflow):
			return model.Reply{Overflow: true}, nil
		case err != nil:
			return model.Reply{}, err
		case got.failure != "":
			return model.Reply{Failure: got.failure}, nil
		}
		more := min(max(3*room, usualRoom), largestRoom)
		crowdedOut := got.cutOff && got.reasoned && tokens.Estimate(got.text) < request.MaxTokens*3/4
		if !crowdedOut || c.withRoom(request, more).MaxTokens <= sent.MaxTokens {
			return model.Reply{Text: got.text, CutOff: got.cutOff}, nil
		}
		c.reasoningRoom.CompareAndSwap(room, more)
	}
}

// attempt makes one call within the budget, and adds its cost to used.
func (c *Client) attempt(ctx context.Context, request model.Request, used *spending) (answer, error) {
	reserved := 0
	if c.opts.Budget.IsLimited() {
		reserved = worstCase(request)
	}
	return c.attemptWithin(ctx, request, reserved, used)
}

// attemptWithin is attempt for a request whose worst case is known.
func (c *Client) attemptWithin(ctx context.Context, request model.Request, reserved int, used *spending) (got answer, err error) {
	if err := c.opts.Budget.Reserve(ctx, reserved); err != nil {
		return got, err
	}
	err = c.send(ctx, c.opts.Timeout, "raise LCMD_CALL_TIMEOUT, or choose a smaller model", func(ctx context.Context) (err error) {
		got, err = c.backend.send(ctx, request)
		return err
	})
	var spent usage
	failure, _ := errors.AsType[callError](err)
	switch {
	case err == nil:
		c.gate.passed()
		spent = usage{
			cmp.Or(max(got.usage.prompt, 0), request.Tokens()),
			cmp.Or(max(got.usage.reply, 0), got.estimate(request.MaxTokens)),
		}
	case failure.cost == mayCostPrompt:
		spent = usage{request.Tokens(), 0}
	case failure.cost == mayCostAll:
		spent = usage{request.Tokens(), request.MaxTokens}
	}
	c.opts.Budget.Settle(reserved, spent.prompt+spent.reply)
	used.prompt += spent.prompt
	used.reply += spent.reply
	return got, err
}

// send runs call once the server is willing, and for no longer than timeout.
func (c *Client) send(ctx context.Context, timeout time.Duration, cure string, call func(context.Context) error) error {
	if err := c.gate.wait(ctx, c.Name()); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	start := time.Now()
	err := call(limited)
	failure, failed := errors.AsType[callError](err)
	switch {
	case err != nil && limited.Err() != nil:
		message := fmt.Sprintf("%s gave no answer within %s; %s", c.Name(), timeout, cure)
		return callError{message: message, mayBeRequest: true, cost: mayCostAll}
	case failed:
		failure.took = time.Since(start)
		return failure
	}
	return err
}

// retry repeats attempt, at growing intervals, for RetryFor after its first
// failure. Waiting for the budget or for Retry-After does not count.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	left := c.opts.RetryFor
	pause := max(left/16, 1)
	for isRetry := false; ; isRetry = true {
		err := attempt()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		failure, _ := errors.AsType[callError](err)
		if isRetry {
			left -= failure.took
		}
		left -= pause
		if !failure.isTransient || left < 0 {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		pause *= 2
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
