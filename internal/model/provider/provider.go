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

// Options name a model and say how to reach it.
type Options struct {
	// For the provider Command, Model is a command line.
	Provider, Model string
	// BaseURL may be empty for the provider's usual address.
	BaseURL, APIKey string
	// URLSetting and KeySetting tell an error where those two are set, if not in the provider's variables.
	URLSetting, KeySetting string
	// Bearer sends the key as a bearer token even if the API has a header of its own.
	Bearer bool
	// Window is the context size to use, if the model has that much.
	Window int
	// Timeout limits one call, including its wait in the server's queue.
	Timeout time.Duration
	// LocalOnly refuses, with a model.NotLocalError, a model whose server does not show itself to be a local engine.
	LocalOnly bool
	// RetryFor is how long a failing server is tried again; 0 means 6 seconds.
	RetryFor time.Duration
	// Budget, if set, limits the tokens of all attempts.
	Budget *model.Budget
}

// Choice lets a model.Connector reach the model.
func (o Options) Choice() model.Choice {
	connect := func(ctx context.Context, budget *model.Budget) (model.Served, error) {
		opts := o
		opts.Budget = budget
		client, err := Connect(ctx, opts)
		if err != nil {
			return nil, err
		}
		return client, nil
	}
	return model.Choice{Provider: o.Provider, Model: o.Model, Name: o.Name(), Connect: connect}
}

// backend is one provider's protocol.
type backend interface {
	// inspect learns what it can about the model and its server, free of charge.
	inspect(context.Context) (limits, standing, error)
	// send makes one attempt.
	send(context.Context, model.Request) (answer, error)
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
	smallestWindow = 2048
)

// Client is a connection to one model. It is safe for concurrent use.
type Client struct {
	opts    Options
	backend backend
	limits  limits
	window  int
	gate    gate

	standing standing
	// refusesLongPrompts is set for a maker's own server, which never cuts one.
	refusesLongPrompts bool
	readings           readings

	failuresInARow atomic.Int32
	// room is added to each request's limit, for the model's reasoning.
	room atomic.Int64
	// refusedSchemas has each schema that the server would not take as a format, with its words.
	refusedSchemas sync.Map
}

// Connect checks that the model exists, without asking it anything.
func Connect(ctx context.Context, opts Options) (_ *Client, err error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	if opts.LocalOnly && opts.IsHosted() {
		return nil, model.NotLocalError{Why: opts.WhyHosted()}
	}
	opts.RetryFor = cmp.Or(opts.RetryFor, 6*time.Second)
	c := &Client{opts: opts}
	if c.backend, err = newBackend(opts, &c.gate); err != nil {
		return nil, err
	}
	if err := c.retry(ctx, func() error { return c.inspect(ctx) }); err != nil {
		return nil, err
	}
	if opts.LocalOnly && c.Doubt() != "" {
		return nil, model.NotLocalError{Why: c.Doubt()}
	}
	if base, err := opts.base(); err == nil {
		c.refusesLongPrompts = opts.isMakers(base)
	}
	if c.window = atMost(opts.Window, c.limits.context); c.window < smallestWindow {
		return nil, fmt.Errorf("%s has a context of %d tokens; set LCM_SUMMARY_MODEL to a model with %d or more", c.Name(), c.window, smallestWindow)
	}
	if c.limits.reasons {
		c.room.Store(usualRoom)
	}
	return c, nil
}

func (c *Client) inspect(ctx context.Context) error {
	return c.send(ctx, inspectTimeout, "check that its server is running and not overloaded", func(ctx context.Context) (err error) {
		c.limits, c.standing, err = c.backend.inspect(ctx)
		if c.opts.LocalOnly && c.standing.cure != "" {
			// An engine that is down tonight must not pass for a proxy.
			return callError{message: c.standing.doubt + "; " + c.standing.cure, mayPass: true}
		}
		return err
	})
}

// Doubt says why the model may cost money. It is empty if its server has shown itself to be a local engine.
func (c *Client) Doubt() string { return cmp.Or(c.opts.WhyHosted(), c.standing.doubt) }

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

// Complete sends one request. It returns an error only if the model is of no
// use for any request; what went wrong with this one alone is in the Reply.
// The Reply's token counts hold even with an error.
func (c *Client) Complete(ctx context.Context, request model.Request) (model.Reply, error) {
	if c.wouldBeCut(request) {
		return model.Reply{Overflow: true, Unsent: true}, nil
	}
	var used spending
	reply, err := c.askInFormat(ctx, request, &used)
	if err == nil {
		c.failuresInARow.Store(0)
	}
	// A server that is short of memory may answer a trivial request and no real one.
	const mostInARow = 2
	if failure, ok := errors.AsType[callError](err); ok && failure.mayBeRequest && (request.Unrelated || c.failuresInARow.Add(1) <= mostInARow) {
		probe := c.withRoom(model.Request{User: "Say OK.", MaxTokens: 1}, c.room.Load())
		switch _, probeErr := c.attempt(ctx, probe, &used); {
		case probeErr == nil:
			reply, err = model.Reply{Failure: failure.message}, nil
		case errors.Is(probeErr, model.ErrTokenLimit):
			err = probeErr
		}
	}
	reply.PromptTokens, reply.ReplyTokens = used.prompt, used.reply
	reply.CutChecks = used.cutChecks
	return reply, err
}
