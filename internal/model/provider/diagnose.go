package provider

import (
	"context"
	"errors"

	"lcmd/internal/model"
)

// Servers have countless wordings for a fault, so its cause is found by trial. If a trivial request
// fails too, the server is at fault. If the request passes when it is sent alone, there were too many
// at once. If it still fails and is long, it is taken to be too long.

const (
	// Any usable model has room for a prompt below this size.
	longPrompt = smallestWindow / 2
	// A server that is short of memory may answer a trivial request and no real one.
	mostFailuresInARow = 2
	// A request after which the server goes down this often is what brings it down.
	mostRounds = 4
)

// askPatiently takes a server that fails on one real request after another to be down, although it answers a trivial one.
func (c *Client) askPatiently(ctx context.Context, request model.Request, call *call) (reply model.Reply, err error) {
	_ = c.patience.KeepTrying(ctx, func() error { // err has the outcome
		reply, err = c.askUntilClear(ctx, request, call)
		if failure, _ := errors.AsType[callError](err); failure.isOneOfMany {
			return err
		}
		return nil
	})
	return reply, err
}

// askUntilClear asks until there is an answer, or the cause of the failure is known.
func (c *Client) askUntilClear(ctx context.Context, request model.Request, call *call) (model.Reply, error) {
	for round := 1; ; round++ {
		reply, err := c.askInFormat(ctx, request, call)
		if err == nil {
			c.noteAnswered(request, reply)
		}
		failure, _ := errors.AsType[callError](err)
		if !failure.mayBeRequest {
			return reply, err
		}
		wasDown, err := c.awaitServer(ctx, request, call)
		if err != nil {
			return model.Reply{}, outageOf(failure, err)
		}
		wasBusy := failure.silence > 0 && !wasDown
		if wasBusy {
			c.pulse.allowMoreThan(failure.silence)
		}
		wasDown = wasDown || failure.isServerDown
		mayPassNow := wasDown || wasBusy || failure.isTransient && !failure.isLikelyLength && !call.isAlone
		if !mayPassNow || round == mostRounds {
			return c.blameRequest(request, failure)
		}
		call.isAlone = failure.isTransient
	}
}

func (c *Client) noteAnswered(request model.Request, reply model.Reply) {
	c.failuresInARow.Store(0)
	c.isFailing.Store(false)
	if !reply.Overflow && c.isLikeTooLong(request) {
		c.tooLong.Store(0)
	}
}

func (c *Client) isLikeTooLong(request model.Request) bool {
	tooLong := int(c.tooLong.Load())
	return tooLong > 0 && !request.Unrelated && request.Tokens() >= max(tooLong*4/5, longPrompt)
}

// outageOf prefers the real request's failure to the trivial one's, unless that is of another kind.
func outageOf(failure callError, ofTrivial error) error {
	trivial, isCall := errors.AsType[callError](ofTrivial)
	if isCall && trivial.isTransient == failure.isTransient {
		return failure
	}
	return ofTrivial
}

// trivialLike is the least request that has the roles of request.
func trivialLike(request model.Request) model.Request {
	trivial := model.Request{User: "Say OK.", MaxTokens: 1}
	if request.System != "" {
		trivial.System = "Be brief."
	}
	return trivial
}

// probe sends a trivial request, at the cost of another.
func (c *Client) probe(ctx context.Context, like model.Request, of *call) error {
	probe := &call{spending: of.spending, isTrivial: true}
	_, err := c.attempt(ctx, c.withRoom(trivialLike(like), c.reasoningRoom.Load()), probe)
	of.spending = probe.spending
	return err
}

// noteIfDown keeps a long prompt from a server that fails on a trivial one too. Each retry may count against the ceiling.
func (c *Client) noteIfDown(ctx context.Context, err error, request model.Request, call *call) error {
	failure, _ := errors.AsType[callError](err)
	isRetriedAtACost := failure.isTransient && !failure.isLikelyLength && failure.cost != costsNothing
	// A server that is down says so at once. One that took its time has worked on the prompt.
	wasQuick := failure.took < c.opts.RetryFor
	if !isRetriedAtACost || !wasQuick || c.patience == nil || request.Tokens() < longPrompt {
		return err
	}
	failure.isMoreOfTheSame = c.isFailing.Load()
	failure.isServerDown = errors.Is(c.probe(ctx, request, call), model.ErrUnavailable)
	return failure
}

// awaitServer returns once the server has answered a trivial request, and reports whether that took more than one attempt.
func (c *Client) awaitServer(ctx context.Context, like model.Request, of *call) (wasDown bool, err error) {
	attempts := 0
	attempt := func() error {
		attempts++
		return c.probe(ctx, like, of)
	}
	if c.patience == nil {
		err = attempt()
	} else {
		err = c.retry(ctx, attempt)
	}
	return attempts > 1, err
}

// blameRequest is the outcome of a request that fails on a working server.
func (c *Client) blameRequest(request model.Request, failure callError) (model.Reply, error) {
	c.isFailing.Store(!request.Unrelated)
	switch {
	case request.Unrelated:
	case failure.mayBeLength && request.Tokens() >= longPrompt:
		if !c.isLikeTooLong(request) {
			c.tooLong.Store(int64(request.Tokens()))
		}
		return model.Reply{Overflow: true, Failure: failure.message}, nil
	default:
		inARow := c.failuresInARow.Add(1)
		if inARow > mostFailuresInARow {
			failure.isOneOfMany = true
			return model.Reply{}, failure
		}
	}
	return model.Reply{Failure: failure.message}, nil
}

// suspect settles whether a failure may lie in the request that met it.
func (c *Client) suspect(failure callError, request model.Request, call *call) callError {
	switch {
	case call.isTrivial:
		failure.mayBeRequest = false
		failure.isTransient = failure.isTransient || failure.isStalled
	case failure.isRateLimit && !request.Unrelated && request.Tokens() >= longPrompt && !c.gate.isHeld():
		// A prompt that is over the limit of tokens a minute never passes, so the server names no time to wait.
		failure.mayBeRequest = true
		failure.mayBeLength = true
	}
	if failure.mayBeLength && c.isLikeTooLong(request) {
		// The retries have been made once, with a prompt of this size.
		failure.isLikelyLength = true
	}
	return failure
}
