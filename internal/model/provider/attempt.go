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

// call is one request, over all the attempts at it.
type call struct {
	spending
	// isAlone keeps all others from the server during its attempts.
	isAlone bool
	// isTrivial marks a test of the server, which cannot be at fault itself.
	isTrivial bool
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
func (c *Client) askInFormat(ctx context.Context, request model.Request, call *call) (reply model.Reply, err error) {
	if request.Schema == "" {
		return c.ask(ctx, request, call)
	}
	if c.RefusalOf(request.Schema) != "" {
		request = withSchemaInPrompt(request)
	}
	reply, err = c.ask(ctx, request, call)
	if failure, _ := errors.AsType[callError](err); request.Schema != "" && isSchemaRefusal(failure.said) {
		c.refusedSchemas.Store(request.Schema, failure.said)
		reply, err = c.ask(ctx, withSchemaInPrompt(request), call)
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
	if extra > 0 && c.limits.context > 0 {
		extra = max(min(extra, c.limits.context-request.Tokens()*5/4-request.MaxTokens), 0)
	}
	request.MaxTokens = atMost(request.MaxTokens+extra, c.limits.output)
	return request
}

// ask gets an answer, and asks again with more room if reasoning crowded it
// out. Later requests start with that room.
func (c *Client) ask(ctx context.Context, request model.Request, call *call) (model.Reply, error) {
	for {
		var got answer
		room := c.reasoningRoom.Load()
		sent := c.withRoom(request, room)
		err := c.retry(ctx, func() (err error) {
			got, err = c.attempt(ctx, sent, call)
			return c.noteIfDown(ctx, err, sent, call)
		})
		if err == nil && got.failure == "" {
			err = c.checkWhole(ctx, sent, got.usage.prompt, call)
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

// attempt makes one call within the budget, and adds its cost to call.
func (c *Client) attempt(ctx context.Context, request model.Request, call *call) (answer, error) {
	reserved := 0
	if c.opts.Budget.IsLimited() {
		reserved = worstCase(request)
	}
	return c.attemptWithin(ctx, request, reserved, call)
}

// attemptWithin is attempt for a request whose worst case is known.
func (c *Client) attemptWithin(ctx context.Context, request model.Request, reserved int, call *call) (got answer, err error) {
	leave, err := c.lanes.enter(ctx, call)
	if err != nil {
		return got, err
	}
	defer func() { leave(err) }()
	if err := c.opts.Budget.Reserve(ctx, reserved); err != nil {
		return got, err
	}
	err = c.send(ctx, c.opts.Timeout, "raise LCMD_CALL_TIMEOUT, or choose a smaller model", func(ctx context.Context) (err error) {
		got, err = c.sendWatched(ctx, request, call)
		return err
	})
	var spent usage
	// A failed test of the server would count all its room for reasoning, over and over in a long outage.
	if err == nil || !call.isTrivial {
		spent = costOf(request, got, err)
	}
	c.settle(reserved, spent, call)
	if err == nil {
		c.gate.passed()
	}
	if failure, failed := errors.AsType[callError](err); failed {
		return got, c.suspect(failure, request, call)
	}
	return got, err
}

// costOf is what an attempt has used, or may have.
func costOf(request model.Request, got answer, err error) usage {
	failure, _ := errors.AsType[callError](err)
	switch {
	case err == nil && got.usage.prompt > 0 && got.usage.reply > 0:
		return got.usage
	case err == nil:
		return usage{
			cmp.Or(max(got.usage.prompt, 0), request.Tokens()),
			cmp.Or(max(got.usage.reply, 0), got.estimate(request.MaxTokens)),
		}
	case failure.cost == mayCostAll:
		return usage{request.Tokens(), request.MaxTokens}
	case failure.mayBeBilled():
		return usage{request.Tokens(), 0}
	}
	return usage{}
}

func (c *Client) settle(reserved int, spent usage, call *call) {
	c.pay(reserved, spent, c.opts.Price)
	call.prompt += spent.prompt
	call.reply += spent.reply
}

// pay replaces a reservation by what was spent, and puts that on the bill unless it is free.
func (c *Client) pay(reserved int, spent usage, price model.Price) {
	c.opts.Budget.Settle(reserved, spent.prompt+spent.reply)
	if price.IsKnown() || c.Doubt() != "" {
		c.opts.Budget.Charge(c.Name(), price, model.Cost{PromptTokens: spent.prompt, ReplyTokens: spent.reply})
	}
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
		return callError{message: message, isStalled: true, mayBeRequest: true, cost: mayCostAll, took: timeout}
	case failed:
		failure.took = time.Since(start)
		return failure
	}
	return err
}
