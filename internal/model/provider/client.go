// Package provider talks to model servers. It retries what may pass, and tells a
// server that is down from one that fails on a single request.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"lcmd/internal/model"
)

// backend is one provider's protocol.
type backend interface {
	// inspect learns what it can about the model and its server, free of charge.
	inspect(context.Context) (limits, serverIdentity, error)
	// send makes one attempt.
	send(context.Context, model.Request) (answer, error)
}

func newBackend(opts Options, g *gate) (backend, error) {
	if opts.Provider == Command {
		return newCommand(opts)
	}
	base, err := opts.base()
	if err != nil {
		return nil, err
	}
	switch opts.Provider {
	case Anthropic:
		return newAnthropic(opts, base, g), nil
	case OpenAI:
		return newOpenAI(opts, base, g), nil
	case Google:
		return newGoogle(opts, base, g), nil
	}
	return newOllama(opts, base, g), nil
}

// limits describe a model. A size of 0 is unknown.
type limits struct {
	context, output int
	// reasons is set if the model is known to spend its output on reasoning first.
	reasons bool
}

const (
	// Describing a model takes a working server no time.
	inspectTimeout = 10 * time.Second
	usualRetry     = 6 * time.Second
	smallestWindow = 2048
)

// Client is a connection to one model. It is safe for concurrent use.
type Client struct {
	opts    Options
	backend backend
	limits  limits
	window  int
	gate    gate
	lanes   *lanes
	pulse   pulse
	// patience is nil outside a nightly run.
	patience *model.Patience

	server serverIdentity
	// refusesLongPrompts is set for a maker's own server, which never cuts one.
	refusesLongPrompts bool
	promptCounts       promptCounts

	failuresInARow atomic.Int32
	// isFailing is set from a request that failed for good until one is answered.
	isFailing atomic.Bool
	// hang is set once the server has been given up for its silence, so that no later job waits for it again.
	hang atomic.Pointer[error]
	// tooLong is the size of the smallest prompt that was found too long, until one like it is answered. It is 0 for none.
	tooLong atomic.Int64
	// reasoningRoom is added to each request's limit, for the model's reasoning.
	reasoningRoom atomic.Int64
	// refusedSchemas has each schema that the server would not take as a format, with its words.
	refusedSchemas sync.Map
}

// Connect checks that the model exists, without asking it anything.
func Connect(ctx context.Context, opts Options) (*Client, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	if opts.LocalOnly && opts.IsHosted() {
		return nil, model.NotLocalError{Why: opts.WhyHosted()}
	}
	opts.RetryFor = cmp.Or(opts.RetryFor, usualRetry)
	c := &Client{opts: opts, lanes: newLanes()}
	var err error
	c.backend, err = newBackend(opts, &c.gate)
	if err != nil {
		return nil, err
	}
	if err := c.retry(ctx, func() error { return c.inspect(ctx) }); err != nil {
		return nil, err
	}
	if opts.LocalOnly && c.Doubt() != "" {
		return nil, model.NotLocalError{Why: c.Doubt()}
	}
	if base, err := opts.base(); err == nil {
		c.refusesLongPrompts = opts.isOfficial(base)
	}
	c.window = atMost(opts.Window, c.limits.context)
	if c.window < smallestWindow {
		return nil, fmt.Errorf("%s has a context of %d tokens; set LCM_SUMMARY_MODEL to a model with %d or more",
			c.Name(), c.window, smallestWindow)
	}
	if c.limits.reasons {
		c.reasoningRoom.Store(usualRoom)
	}
	return c, nil
}

func (c *Client) inspect(ctx context.Context) error {
	return c.send(ctx, inspectTimeout, "check that its server is running and not overloaded", func(ctx context.Context) (err error) {
		c.limits, c.server, err = c.backend.inspect(ctx)
		if c.opts.LocalOnly && c.server.cure != "" {
			// An engine that is down tonight must not pass for a proxy.
			return callError{message: c.server.doubt + "; " + c.server.cure, isTransient: c.server.isTroubled}
		}
		return err
	})
}

// Doubt says why the model may cost money. It is empty if its server has shown itself to be a local engine.
func (c *Client) Doubt() string { return cmp.Or(c.opts.WhyHosted(), c.server.doubt) }

// atMost applies a limit, unless that is 0.
func atMost(n, limit int) int {
	if limit > 0 {
		return min(n, limit)
	}
	return n
}

// Name is the model's name without its provider.
func (c *Client) Name() string { return c.opts.Name() }

// Window is the size of the model's context, which stays the same for all calls.
func (c *Client) Window() int { return c.window }

// Complete answers one request, in as many attempts as that takes.
func (c *Client) Complete(ctx context.Context, request model.Request) (model.Reply, error) {
	if hang := c.hang.Load(); hang != nil {
		return model.Reply{}, *hang
	}
	if c.wouldBeCut(request) {
		return model.Reply{Overflow: true, Unsent: true}, nil
	}
	var used call
	reply, err := c.askPatiently(ctx, request, &used)
	if failure, _ := errors.AsType[callError](err); failure.isStalled {
		c.hang.Store(&err)
	}
	reply.PromptTokens = used.prompt
	reply.ReplyTokens = used.reply
	reply.CutChecks = used.cutChecks
	return reply, err
}
