package provider

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"lcmd/internal/model"
)

// A slow model and a server that hangs look the same for a while. So a silent server gets a trivial
// request beside the call. If that meets silence too, the call is given up, which frees a server that
// takes one at a time. If it answers then, it was only slow, and gets more time from there on.

const (
	usualSilence = 2 * time.Minute
	// A single call is stuck after this many silences, whatever the server does for others.
	stuckAfter = 5
)

// pulse is when a server was last heard from.
type pulse struct {
	last atomic.Pointer[time.Time]
	// extra is the silence that it is allowed beyond the usual.
	extra atomic.Int64
}

func (p *pulse) beat() { p.last.Store(new(time.Now())) }

// silentSince is the time since the last beat, or since start if that is later.
func (p *pulse) silentSince(start time.Time) time.Duration {
	if last := p.last.Load(); last != nil && last.After(start) {
		return time.Since(*last)
	}
	return time.Since(start)
}

func (p *pulse) allowed() time.Duration { return usualSilence + time.Duration(p.extra.Load()) }

func (p *pulse) allowMoreThan(tooShort time.Duration) {
	p.extra.CompareAndSwap(int64(tooShort-usualSilence), int64(4*tooShort-usualSilence))
}

// listenerKey marks the function in a request's context that is called whenever a part of the response arrives.
type listenerKey struct{}

type heardBody struct {
	io.ReadCloser
	heard func()
}

func (b heardBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.heard()
	}
	return n, err
}

// sendWatched makes one attempt, and gives it up if the server hangs.
func (c *Client) sendWatched(ctx context.Context, request model.Request, call *call) (got answer, err error) {
	var own pulse
	sending, stop := context.WithCancel(context.WithValue(ctx, listenerKey{}, func() {
		own.beat()
		c.pulse.beat()
	}))
	var silence time.Duration
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		defer stop()
		silence = c.watch(sending, &own, call)
	}()
	got, err = c.backend.send(sending, request)
	if sending.Err() == nil {
		c.pulse.beat()
	}
	stop()
	<-watched
	if err != nil && silence > 0 {
		message := fmt.Sprintf("%s has sent nothing for minutes, and seems to hang; restart its server, or see its status page", c.Name())
		return answer{}, callError{message: message, isStalled: true, mayBeRequest: true, cost: mayCostAll, silence: silence}
	}
	return got, err
}

// watch returns the allowed silence once a call is past it for good, or 0 when ctx ends.
func (c *Client) watch(ctx context.Context, own *pulse, call *call) time.Duration {
	const lookEvery = 5 * time.Second
	start := time.Now()
	for model.Sleep(ctx, lookEvery) == nil {
		allowed := c.pulse.allowed()
		// A local server may keep a call in its queue for long.
		isUnderWay := own.last.Load() != nil || c.opts.IsHosted()
		if isUnderWay && own.silentSince(start) >= stuckAfter*allowed {
			return allowed
		}
		if c.pulse.silentSince(start) < allowed {
			continue
		}
		if !call.isTrivial {
			c.nudge(ctx, call)
		}
		if ctx.Err() == nil && c.pulse.silentSince(start) >= allowed {
			return allowed
		}
	}
	return 0
}

// nudge sends a trivial request beside a silent call, whose reservation has room for it. Even an error is a sign of life.
func (c *Client) nudge(ctx context.Context, beside *call) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, listenerKey{}, c.pulse.beat), usualSilence/2)
	defer cancel()
	request := trivialLike(model.Request{})
	got, err := c.backend.send(ctx, request)
	if ctx.Err() == nil {
		c.pulse.beat()
	}
	c.settle(0, costOf(request, got, err), beside)
}
