package provider

import (
	"context"
	"errors"
	"time"

	"lcmd/internal/model"
)

// quickRetries are made even when a run's patience is used up, as a stray fault is no outage.
const quickRetries = 2

// WaitWith has the client wait out outages for as long as patience lasts. No call may be in flight.
func (c *Client) WaitWith(patience *model.Patience) { c.patience = patience }

// retry repeats attempt, at growing intervals, for RetryFor after its first failure. If the fault is surely the
// server's, it goes on while the run has patience. Waiting for the budget, a lane or a short Retry-After does not count.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	var failingFor time.Duration
	backoff := max(c.opts.RetryFor/16, 1)
	for retries := 0; ; retries++ {
		err := attempt()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		failure, _ := errors.AsType[callError](err)
		if !failure.isTransient || failure.isLikelyLength || failure.isServerDown || failure.isMoreOfTheSame {
			return err
		}
		if retries > 0 {
			failingFor += failure.took
		}
		pause, isWorthIt := c.pauseAfter(failure, retries, failingFor, backoff)
		if !isWorthIt {
			return err
		}
		if err := model.Sleep(ctx, pause); err != nil {
			return err
		}
		failingFor += pause
		backoff = min(2*backoff, c.opts.RetryFor/2)
	}
}

// pauseAfter returns the wait before the next attempt, or false if there is to be none.
func (c *Client) pauseAfter(failure callError, retries int, failingFor, backoff time.Duration) (time.Duration, bool) {
	pause := max(backoff, model.PauseAfter(failingFor), failure.wait)
	isBrief := failingFor+pause <= c.opts.RetryFor
	switch {
	case c.patience == nil:
		return pause, isBrief
	case failure.mayBeRequest && !isBrief:
		return 0, false
	}
	setback := model.Setback{Err: failure, Took: failure.took, Pause: pause, IsFirm: failure.wait > 0}
	if failure.mayBeRequest {
		// The model may have worked all that time.
		setback.Took = 0
	}
	if granted, isGranted := c.patience.Grant(setback); isGranted {
		return granted, true
	}
	isQuick := failure.took+pause <= c.opts.RetryFor && c.patience.HasTimeFor(failure.took+pause)
	return pause, isQuick && retries < quickRetries
}
