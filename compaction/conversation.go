package compaction

import "context"

// A conversation that changed under us is planned again from its saved answers.
// That succeeds at once if the change was a heartbeat.
const attempts = 10

// compact does all the work on one conversation and fills in its outcome.
func (r *run) compact(ctx context.Context, c *candidate) {
	o := &c.outcome
	left, _ := r.attempt(ctx, c)
	for tried := 1; tried < attempts && left.reason == Woke && ctx.Err() == nil; tried++ {
		c.hasWoken, c.hasWaited = true, true
		again, wasDue := r.attempt(ctx, c)
		if !wasDue {
			break
		}
		left = again
	}
	r.advance(0, -c.leaves)
	if left.reason == SmallBacklog && o.HasChanged() {
		left = skip{} // masking or a repair was all the work
	}
	wasNotDue := left.reason != "" && left.reason != Fault && o.Steps == nil
	if wasNotDue || left.reason == SmallBacklog {
		o.skip(left)
		return
	}
	r.conclude(o, left)
}

// attempt makes passes over a conversation until one has seen all of it, or leaves
// work undone. Unless it was due, left is the reason why there was not even one.
func (r *run) attempt(ctx context.Context, c *candidate) (left skip, wasDue bool) {
	for {
		p, wait, err := r.nextPlan(ctx, c)
		switch {
		case err != nil:
			return r.explainOrStop(err), true
		case wasDue && wait.reason == SmallBacklog:
			return skip{}, true
		case wait.reason != "":
			return wait, wasDue
		}
		wasDue = true
		r.expectLeaves(c, p)
		left, err = r.execute(ctx, c, p)
		if err != nil {
			left = r.explainOrStop(err)
		}
		if left.reason != "" || !p.snap.IsPartial {
			return left, true
		}
	}
}

// nextPlan is assess, once a turn that may be in flight has had its time.
func (r *run) nextPlan(ctx context.Context, c *candidate) (plan, skip, error) {
	p, wait, err := r.assess(ctx, c)
	if err != nil || wait.reason != "" {
		return p, wait, err
	}
	waited := r.awaitTurn(ctx, c, p.snap)
	if !waited {
		return p, skip{}, nil
	}
	select {
	case <-ctx.Done():
		return p, stopped(context.Cause(ctx)), nil
	default:
		return r.assess(ctx, c)
	}
}

// expectLeaves corrects the progress by a plan. The candidate keeps the estimate for its later passes.
func (r *run) expectLeaves(c *candidate, p plan) {
	inLaterPasses := 0
	if p.snap.IsPartial {
		inLaterPasses = max(c.leaves-len(p.leaves), 0)
	}
	r.advance(0, len(p.leaves)+inLaterPasses-c.leaves)
	c.leaves = inLaterPasses
}

// conclude sets a conversation's status from what was left undone, and logs it.
func (r *run) conclude(o *Outcome, left skip) {
	switch {
	case left.reason != "":
		o.skip(left)
	case r.DryRun:
		o.Status = Planned
	default:
		o.Status = Compacted
	}
	log := r.Log.With("conversation", o.ID, "session", o.Session,
		"tokens_before", o.TokensBefore, "tokens_after", o.TokensAfter, "calls", o.Calls)
	if left.reason == "" {
		log.Info(string(o.Status))
	} else if o.deferred == 0 {
		log.Warn(string(o.Status), "reason", o.Reason, "detail", o.Detail)
	}
}
