// Package llm talks to model servers. It retries what may pass, and tells a
// server that is down from one that fails on a single request.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// Options name a model and say how to reach it.
type Options struct {
	Provider, Model string
	// BaseURL may be empty for the provider's usual address.
	BaseURL, APIKey string
	// Window is the context size to use, if the model has that much.
	Window int
	// Timeout limits one call, including its wait in the server's queue.
	Timeout time.Duration
	// LocalOnly refuses, with ErrHosted, a model that would run elsewhere.
	LocalOnly bool
	// RetryFor is how long a failing server is tried again; 0 means 6 seconds.
	RetryFor time.Duration
	// Budget, if set, limits the tokens of all attempts.
	Budget *Budget
}

// ErrHosted is returned by Connect for a model that Options.LocalOnly rules out.
var ErrHosted = errors.New("the model does not run locally")

// Request is one prompt.
type Request struct {
	System, User string
	MaxTokens    int
	// Schema, if set, is the JSON schema that the answer must follow.
	Schema string
}

// Reply is a model's answer, or the reason why a working model gave none.
type Reply struct {
	Text string
	// CutOff marks an answer that did not reach its end, and Overflow a prompt that did not fit.
	CutOff, Overflow bool
	// Failure is any other reason.
	Failure string
	// OverBudget means that the Budget had no room, so no further call was made.
	OverBudget bool
	// The counts cover every attempt.
	PromptTokens, ReplyTokens int
}

// callError is a failed call, described for the user with its cure.
type callError struct {
	message string
	// mayPass is worth a retry. mayBeRequest may be this one request's fault.
	mayPass, mayBeRequest bool
}

func (e callError) Error() string { return e.message }

// Client is a connection to one model. It is safe for concurrent use.
type Client struct {
	opts   Options
	window int
	send   func(context.Context, Request) (Reply, error)

	failuresInARow atomic.Int32
}

// Connect checks that the model exists, without asking it anything.
func Connect(ctx context.Context, opts Options) (*Client, error) {
	if err := CheckProvider(opts.Provider); err != nil {
		return nil, err
	}
	opts.RetryFor = cmp.Or(opts.RetryFor, 6*time.Second)
	server, err := newOllama(opts)
	if err != nil {
		return nil, err
	}
	c := &Client{opts: opts, send: server.chat}
	err = c.retry(ctx, func() error { return server.inspect(ctx) })
	c.window = server.window
	return c, err
}

// CheckProvider returns an error for a provider that lcmd cannot call.
func CheckProvider(provider string) error {
	if provider != "ollama" {
		return fmt.Errorf("lcmd cannot call the provider %q; set LCM_SUMMARY_MODEL=ollama/<model>, or LCM_SUMMARY_PROVIDER=builtin", provider)
	}
	return nil
}

// Name is the model's name without its provider.
func (c *Client) Name() string { return c.opts.Model }

// Window is the size of the model's context, which stays the same for all calls.
func (c *Client) Window() int { return c.window }

// Complete sends one request. It returns an error only if the model is of no
// use for any request; what went wrong with this one alone is in the Reply.
func (c *Client) Complete(ctx context.Context, request Request) (reply Reply, err error) {
	err = c.retry(ctx, func() error {
		reply, err = c.call(ctx, request)
		return err
	})
	if err == nil {
		c.failuresInARow.Store(0)
	}
	// A server that is short of memory may answer a trivial request and no real one.
	const mostInARow = 2
	if failure, ok := errors.AsType[callError](err); ok && failure.mayBeRequest && c.failuresInARow.Add(1) <= mostInARow {
		if _, probeErr := c.call(ctx, Request{User: "Say OK.", MaxTokens: 1}); probeErr == nil {
			return Reply{Failure: failure.message}, nil
		}
	}
	return reply, err
}

func (c *Client) call(ctx context.Context, request Request) (Reply, error) {
	limited, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	reply, err := c.send(limited, request)
	if err != nil && limited.Err() != nil {
		err = callError{
			message:      fmt.Sprintf("%s gave no answer within %s; raise LCMD_CALL_TIMEOUT, or choose a smaller model", c.opts.Model, c.opts.Timeout),
			mayBeRequest: true,
		}
	}
	return reply, err
}

// retry repeats attempt, at growing intervals, for RetryFor after its first failure.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	var giveUp time.Time
	for pause := c.opts.RetryFor / 16; ; pause *= 2 {
		err := attempt()
		if ctx.Err() != nil && err != nil {
			return context.Cause(ctx)
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(c.opts.RetryFor)
		}
		if failure, ok := errors.AsType[callError](err); !ok || !failure.mayPass || time.Until(giveUp) < pause {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// httpClient waits as long as a model thinks, but notices within seconds that a
// host has gone. It follows no redirect, which would send text to another server.
func httpClient(apiKey string) *http.Client {
	const probeEvery = 3 * time.Second
	dialer := &net.Dialer{
		Timeout:         5 * time.Second,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: probeEvery, Interval: probeEvery, Count: 4},
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext,
		TLSHandshakeTimeout: 5 * time.Second, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute,
	}
	return &http.Client{
		Transport: bearer{apiKey, transport},
		CheckRedirect: func(next *http.Request, _ []*http.Request) error {
			return fmt.Errorf("it redirects to %s", next.URL.Host)
		},
	}
}

type bearer struct {
	key  string
	next http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if b.key != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+b.key)
	}
	return b.next.RoundTrip(request)
}
