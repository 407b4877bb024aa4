package compaction

import (
	"cmp"
	"context"
	"math"
	"slices"

	"lcmd/internal/summarize"
	"lcmd/store"
)

// candidate is a conversation that may have work to do.
type candidate struct {
	store.Conversation
	outcome Outcome
	// gain and leaves are estimates, for the order of the work and its progress.
	gain, leaves int
	// surveyed is a snapshot that the survey has left for the first attempt.
	surveyed *store.Snapshot
	// passItems is set once a pass of the usual size has turned out to hold no work.
	passItems int
	// isSound is set once the audit has found no damage, and hasWaited once the run has waited for a turn to finish.
	isSound, hasWaited bool
	// notes are those of the leaves that earlier passes stored, by their ids.
	notes map[string]*summarize.Notes
	// hasWoken is set once it has changed under this run, and wasReopened once this run has waited for its batch.
	hasWoken, wasReopened bool
	// letNextStart is called once it has no more leaves for free workers.
	letNextStart func()
	// lastMessage and hadSummaries are as the survey found them.
	lastMessage  int64
	hadSummaries bool
}

// survey sorts the conversations into those that may be due, biggest gain first, and the rest.
// A large backlog is slow to read, so once one is known to be due, the others are read only when their turn comes.
func (r *run) survey(ctx context.Context) (*roster, error) {
	list := &roster{}
	outlines, err := r.Store.Outlines(ctx, r.Settings.shortestTail())
	if err != nil {
		return list, err
	}
	slices.SortStableFunc(outlines, func(a, b store.Outline) int { return cmp.Compare(b.Backlog, a.Backlog) })
	for _, outline := range outlines {
		if ctx.Err() != nil {
			return list, context.Cause(ctx)
		}
		c := r.newCandidate(outline)
		wait, err := r.lookAt(ctx, c, outline, list.due == nil)
		if err != nil {
			wait, err = explain(err)
		}
		switch {
		case err != nil:
			return list, err
		case wait.reason != "":
			c.outcome.skip(wait)
			list.skipped = append(list.skipped, c)
		default:
			r.total += c.leaves
			list.due = append(list.due, c)
		}
	}
	slices.SortStableFunc(list.due, func(a, b *candidate) int { return cmp.Compare(b.gain, a.gain) })
	return list, nil
}

func (r *run) newCandidate(o store.Outline) *candidate {
	return &candidate{
		Conversation: o.Conversation,
		outcome:      Outcome{ID: o.ID, Session: o.Name()},
		gain:         o.Backlog,
		leaves:       1 + o.Backlog/r.Settings.LeafChunkTokens,
		lastMessage:  o.LastMessage,
		hadSummaries: o.HasSummaries,
		letNextStart: func() {},
	}
}

// lookAt returns the reason to skip a candidate, if the survey can tell. isFirst says that none is due so far.
func (r *run) lookAt(ctx context.Context, c *candidate, o store.Outline, isFirst bool) (skip, error) {
	wait, err := r.ruleOut(o)
	isLarge := o.Backlog >= max(r.Settings.MinBacklog, smallestSource)
	if err != nil || wait.reason != "" || isLarge && !isFirst {
		return wait, err
	}
	p, wait, err := r.assess(ctx, c)
	if err != nil || wait.reason != "" {
		return wait, err
	}
	c.gain = max(c.gain, p.gain())
	c.leaves = len(p.leaves)
	if isFirst {
		c.surveyed = p.snap
	}
	return skip{}, nil
}

// ruleOut finds the reasons to skip a conversation that need no snapshot.
func (r *run) ruleOut(o store.Outline) (skip, error) {
	if excluded := r.Settings.exclusion(o.Conversation); excluded.reason != "" || o.Archived || o.MayHaveUnlisted {
		return excluded, nil
	}
	l := r.Settings.limitsFor(&store.Snapshot{Conversation: o.Conversation, Debt: o.Debt}, builtinWindow)
	if o.Backlog >= l.MinBacklog || o.SummaryTokens > l.PrefixTargetTokens {
		return skip{}, nil
	}
	if unfinished, err := r.Drafts.Chunks(r.scope(o.Conversation)); err != nil || len(unfinished) > 0 {
		return skip{}, err
	}
	return l.tooSmall(), nil
}

// assess reads a conversation and returns its plan, or the reason to leave it alone.
func (r *run) assess(ctx context.Context, c *candidate) (_ plan, _ skip, err error) {
	snap := c.surveyed
	c.surveyed = nil
	if snap == nil {
		snap, err = r.Store.SnapshotOfEnd(ctx, c.Conversation, cmp.Or(c.passItems, r.passItems()))
	}
	if err == nil {
		err = r.measure(ctx, snap, &c.outcome)
	}
	if err != nil {
		return plan{}, skip{}, err
	}
	if excluded := r.Settings.exclusion(snap.Conversation); excluded.reason != "" {
		return plan{}, excluded, nil
	}
	p, err := r.planFor(ctx, c, snap)
	if err != nil {
		return plan{}, skip{}, err
	}
	if p.leaves == nil && snap.IsPartial {
		c.passItems = math.MaxInt32
		return r.assess(ctx, c)
	}
	if p.gain() == 0 {
		return p, p.tooSmall(), nil
	}
	wait, err := r.reasonToLeave(ctx, c, snap)
	return p, wait, err
}

// planFor plans with what earlier runs, and the gateway, have left to build on.
func (r *run) planFor(ctx context.Context, c *candidate, snap *store.Snapshot) (plan, error) {
	earlier, err := r.Drafts.Chunks(r.scope(c.Conversation))
	if err != nil {
		return plan{}, err
	}
	l := r.limitsFor(snap)
	adoptions, err := r.findAdoptions(ctx, snap, l)
	if err != nil {
		return plan{}, err
	}
	if c.outcome.Leaves > 0 {
		l.MinBacklog = 0 // the last pass closes the gaps and the debt, however little is left for it
	}
	p := newPlan(snap, l, earlier, adoptions)
	if c.hasWoken && !snap.IsPartial {
		p.dropLeavesAfter(earlier)
	}
	if !snap.IsPartial {
		err = load(r.Drafts, askedKey(r.scope(c.Conversation)), &p.asked)
	}
	p.isBehind = !c.wasReopened && (len(earlier) > 0 || p.asked != nil)
	return p, err
}

// passItems is how many items of a context to take at once. A longer one is compacted in
// passes from its newest end, which keeps memory flat and each renumbering short.
func (r *run) passItems() int {
	if r.DryRun {
		return math.MaxInt32 // it stores nothing, so no pass would lead to the next
	}
	return cmp.Or(r.itemsPerPass, 24_000)
}

func (r *run) measure(ctx context.Context, snap *store.Snapshot, o *Outcome) (err error) {
	switch {
	case !snap.IsPartial:
		o.TokensAfter = snap.Tokens()
	case !o.Measured:
		o.TokensAfter, err = r.Store.ContextTokens(ctx, snap.ID)
	}
	o.Measured = err == nil
	if !o.HasChanged() {
		o.TokensBefore = o.TokensAfter
	}
	return err
}

func (r *run) limitsFor(snap *store.Snapshot) limits {
	window := builtinWindow
	if r.chain != nil {
		window = r.chain.Models()[0].Window()
		if r.MaxTokens > 0 {
			// A call is made only if its worst case, over twice its estimate, fits the
			// budget. But a tiny budget must not shred history into tiny leaves.
			const smallestWindow = 3000
			window = min(window, max(r.MaxTokens/3, smallestWindow))
		}
	}
	return r.Settings.limitsFor(snap, window)
}

// audit keeps a run away from a context that is damaged, as new summaries would bury the evidence. It looks once.
func (r *run) audit(ctx context.Context, c *candidate) (skip, error) {
	if c.isSound {
		return skip{}, nil
	}
	audit, err := r.Auditor.ContextAudit(ctx, c.Conversation)
	if err != nil {
		return skip{}, err
	}
	if audit.Findings != nil {
		c.outcome.Damage = audit.Findings[0].Detail
		return leftDamaged, nil
	}
	c.isSound = true
	return skip{}, nil
}

// reasonToLeave says why a conversation with work to do must not be changed now.
func (r *run) reasonToLeave(ctx context.Context, c *candidate, snap *store.Snapshot) (skip, error) {
	if wait, err := r.reasonToWait(ctx, snap); err != nil || wait.reason != "" {
		return wait, err
	}
	return r.audit(ctx, c)
}
