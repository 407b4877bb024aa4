package compaction

import (
	"context"
	"errors"
	"slices"

	"lcmd/store"
)

// execute writes a plan's summaries and stores those that passed. It returns why any did not.
func (r *run) execute(ctx context.Context, c *candidate, p plan) (skip, error) {
	w := r.newWriter(ctx, c.Conversation, p.limits)
	if err := w.saveChunks(p); err != nil {
		return skip{}, err
	}
	p.notes = c.notes
	w.keeping = p.keeping()
	nodes := w.writePlan(ctx, p, c.letNextStart)
	errs := c.outcome.addSteps(nodes)
	if err := w.saveAsked(p, nodes); err != nil {
		return skip{}, err
	}
	left, err := whyLeft(ctx, errs, len(nodes))
	if err != nil || errs != nil && endedByFault(ctx) {
		return left, err
	}
	nodes, change := p.storable(nodes)
	// A night on which the model wrote nothing changes nothing: what needed no model can wait for the rest.
	neededModel := func(n *node) bool { return n.summary.Model != Verbatim && n.summary.Model != LedgerOnly }
	if nodes == nil || errs != nil && !slices.ContainsFunc(nodes, neededModel) {
		return left, nil
	}
	if err := r.pages.wait(); err != nil {
		r.stop(err)
		return stopped(context.Cause(ctx)), nil
	}
	if r.DryRun {
		c.outcome.addPlanned(nodes)
		return left, nil
	}
	err = r.commit(ctx, p.snap, change, &c.outcome)
	c.keepNotes(nodes, err == nil && p.snap.IsPartial)
	if err == nil && errs == nil {
		err = r.Drafts.Forget(w.scope)
	}
	return left, err
}

func (w writer) saveChunks(p plan) error {
	if w.DryRun {
		return nil
	}
	return w.Drafts.SaveChunks(w.scope, p.bounds())
}

// endedByFault reports whether a fault, and no mere limit, has ended the run.
func endedByFault(ctx context.Context) bool {
	cause := context.Cause(ctx)
	return cause != nil && !isLimit(cause)
}

// storable returns those of a plan's nodes that can be stored, and the change that stores them.
func (p plan) storable(nodes []*node) (kept []*node, change store.Change) {
	p.holdBackParted(nodes)
	change = store.Change{
		ThresholdTokens: p.thresholdTokens,
		TailItems:       len(p.snap.Items) - p.tailStart,
		LeavesOldestRaw: p.snap.HasGaps() && nodes[0].state == failed,
	}
	for _, n := range nodes {
		// The guard cannot protect the oldest raw messages while gaps among them close. A short context waits for that.
		mustWait := change.LeavesOldestRaw && (!p.isLong() || n.depth > 0)
		if n.state == written && !mustWait {
			kept = append(kept, n)
			change.Summaries = append(change.Summaries, n.summary)
		}
	}
	return kept, change
}

func (r *run) commit(ctx context.Context, snap *store.Snapshot, change store.Change, o *Outcome) error {
	before := snap.Tokens()
	change.OthersFollow = r.moreToStart.Load()
	done, err := r.Store.Commit(ctx, snap, change)
	o.Leaves += done.Leaves
	o.Condensed += done.Condensed
	o.TokensAfter += done.Tokens - before
	return err
}

// whyLeft explains the summaries that were not written, of total that were tried.
func whyLeft(ctx context.Context, errs []error, total int) (skip, error) {
	var left skip
	var rejections []error
	for _, err := range errs {
		switch {
		case isRejection(err):
			rejections = append(rejections, err)
		case isLimit(err), errors.Is(err, context.Cause(ctx)):
			left = stopped(err)
		default:
			return left, err
		}
	}
	if rejections != nil {
		left = skipf(Fault, "%d of %d summaries failed, and their sources stay as they are: %v", len(rejections), total, rejections[0])
	}
	return left, nil
}

func isRejection(err error) bool {
	_, is := errors.AsType[rejection](err)
	return is
}

// addSteps reports the nodes that were tried, and returns the errors of those that failed.
func (o *Outcome) addSteps(nodes []*node) (errs []error) {
	for _, n := range nodes {
		step := Step{
			Depth: n.depth, Sources: len(n.messages) + len(n.sources), SourceTokens: n.sourceTokens,
			Tokens: n.tokens, Calls: n.usage.Calls, Rewrites: n.rewrites, Model: n.summary.Model,
			Adopted: n.isAdopted, stoodIn: n.stoodIn,
		}
		if len(n.messages) > 0 {
			step.start = n.messages[0].MessageID
		}
		if n.err != nil {
			step.Error = n.err.Error()
			errs = append(errs, n.err)
		}
		if n.isDeferred() {
			o.deferred++
		}
		o.Add(n.usage)
		o.Steps = append(o.Steps, step)
	}
	return errs
}

// addPlanned counts the summaries that a dry run would have stored.
func (o *Outcome) addPlanned(nodes []*node) {
	for _, n := range nodes {
		if n.depth == 0 {
			o.Leaves++
		} else {
			o.Condensed++
		}
		o.TokensAfter += n.tokens - n.sourceTokens
	}
}
