package compaction

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/text/tokens"
	"lcmd/internal/verify"
	"lcmd/store"
)

// A conversation that changed under us is planned again from its saved answers.
// That succeeds at once if the change was a heartbeat.
const attempts = 10

// result is what came of writing one node's summary.
type result struct {
	summary store.NewSummary
	period  store.Period
	usage   model.Usage
	// stoodIn is set if builtin wrote any of it in the model's place.
	stoodIn bool
	err     error
}

// compact does all the work on one conversation and fills in its outcome. It
// calls handedOut once it has no more leaves for free workers.
func (r *run) compact(ctx context.Context, c *candidate, handedOut func()) {
	o := &c.outcome
	left, _ := r.attempt(ctx, c, handedOut)
	for tried := 1; tried < attempts && left.reason == Woke && ctx.Err() == nil; tried++ {
		c.hasWoken, c.hasWaited = true, true
		again, wasDue := r.attempt(ctx, c, handedOut)
		if !wasDue {
			break
		}
		left = again
	}
	r.advance(0, -c.leaves)
	wasNotDue := left.reason != "" && left.reason != Fault && o.Steps == nil
	if wasNotDue || left.reason == SmallBacklog {
		o.skip(left)
		return
	}
	r.conclude(o, left)
}

// attempt makes passes over a conversation until one has seen all of it, or leaves
// work undone. Unless it was due, left is the reason why there was not even one.
func (r *run) attempt(ctx context.Context, c *candidate, handedOut func()) (left skip, wasDue bool) {
	for ; ; wasDue = true {
		p, wait, err := r.assess(ctx, c)
		if err == nil && wait.reason == "" && r.awaitTurn(ctx, c, p.snap, handedOut) {
			if ctx.Err() != nil {
				return stopped(context.Cause(ctx)), wasDue
			}
			p, wait, err = r.assess(ctx, c)
		}
		switch {
		case err != nil:
			return r.explainOrStop(err), true
		case wasDue && wait.reason == SmallBacklog:
			return skip{}, true
		case wait.reason != "":
			return wait, wasDue
		}
		later := 0
		if p.snap.IsPartial {
			later = max(c.leaves-len(p.leaves), 0)
		}
		r.advance(0, len(p.leaves)+later-c.leaves)
		c.leaves = later
		if left, err = r.execute(ctx, p, &c.outcome, handedOut); err != nil {
			left = r.explainOrStop(err)
		}
		if left.reason != "" || !p.snap.IsPartial {
			return left, true
		}
	}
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
	log := r.Log.With("conversation", o.ID, "session", o.Session, "tokens_before", o.TokensBefore, "tokens_after", o.TokensAfter, "calls", o.Calls)
	if left.reason == "" {
		log.Info(string(o.Status))
	} else {
		log.Warn(string(o.Status), "reason", o.Reason, "detail", o.Detail)
	}
}

// execute writes a plan's summaries and stores those that passed. It returns why any did not.
func (r *run) execute(ctx context.Context, p plan, o *Outcome, handedOut func()) (skip, error) {
	scope := r.scope(p.snap.Conversation)
	if !r.DryRun {
		if err := r.Ledger.SaveChunks(scope, p.bounds()); err != nil {
			return skip{}, err
		}
	}
	nodes := r.writeAll(ctx, p, handedOut)
	var errs []error
	for _, n := range nodes {
		o.Add(n.usage)
		o.Steps = append(o.Steps, n.step())
		if n.err != nil {
			errs = append(errs, n.err)
		}
	}
	left, err := whyLeft(ctx, errs, len(nodes))
	if cause := context.Cause(ctx); err != nil || cause != nil && !isLimit(cause) && errs != nil {
		return left, err
	}
	change := store.Change{ThresholdTokens: p.thresholdTokens, TailItems: len(p.snap.Items) - p.tailStart}
	// The guard cannot protect the oldest raw messages while gaps among them close. A short context waits for that.
	if change.LeavesOldestRaw = p.snap.HasGaps() && nodes[0].state == failed; change.LeavesOldestRaw {
		nodes = slices.DeleteFunc(nodes, func(n *node) bool { return !p.isLong() || n.depth > 0 })
	}
	for _, n := range nodes {
		if n.err == nil {
			change.Summaries = append(change.Summaries, n.summary)
		}
	}
	if change.Summaries == nil {
		return left, nil
	}
	if err := r.pagesChecked(); err != nil {
		r.stop(err)
		return stopped(context.Cause(ctx)), nil
	}
	if r.DryRun {
		for _, n := range nodes {
			o.count(n)
		}
		return left, nil
	}
	size := p.snap.Tokens()
	done, err := r.Store.Commit(ctx, p.snap, change)
	o.Leaves, o.Condensed, o.TokensAfter = o.Leaves+done.Leaves, o.Condensed+done.Condensed, o.TokensAfter+done.Tokens-size
	if err == nil && errs == nil {
		err = r.Ledger.Forget(scope)
	}
	return left, err
}

// whyLeft explains the summaries that were not written, of total that were tried.
func whyLeft(ctx context.Context, errs []error, total int) (skip, error) {
	var left skip
	var rejections []error
	for _, err := range errs {
		if _, ok := errors.AsType[rejection](err); ok {
			rejections = append(rejections, err)
		} else if isLimit(err) || errors.Is(err, context.Cause(ctx)) {
			left = stopped(err)
		} else {
			return left, err
		}
	}
	if rejections != nil {
		left = skipf(Fault, "%d of %d summaries failed, and their sources stay as they are: %v", len(rejections), total, rejections[0])
	}
	return left, nil
}

func (n *node) step() Step {
	step := Step{
		Depth: n.depth, Sources: len(n.messages) + len(n.sources), SourceTokens: n.sourceTokens,
		Tokens: n.tokens, Calls: n.usage.Calls, Rewrites: n.rewrites, Model: n.summary.Model, stoodIn: n.stoodIn,
	}
	if n.err != nil {
		step.Error = n.err.Error()
	}
	return step
}

// dropSources frees what only a commit would need. A dry run has a whole conversation in one pass.
func (n *node) dropSources() {
	n.summary.Sources, n.summary.Content = nil, strings.Clone(n.summary.Content)
	for _, source := range n.sources {
		source.summary.Content = ""
	}
}

// count adds a summary that a dry run would have stored.
func (o *Outcome) count(n *node) {
	switch {
	case n.err != nil:
		return
	case n.depth == 0:
		o.Leaves++
	default:
		o.Condensed++
	}
	o.TokensAfter += n.tokens - n.sourceTokens
}

// writeAll writes the leaves of a plan in parallel, and each condensation as
// soon as it is certain. It returns the leaves, and then the rest in order.
func (r *run) writeAll(ctx context.Context, p plan, handedOut func()) []*node {
	prefix := p.prefix()
	all := slices.DeleteFunc(slices.Clone(prefix), func(n *node) bool { return n.state != pending })
	waiting := slices.Clone(all)
	// If the run ends early, each commit must renumber all the raw items after its leaves.
	if p.isLong() && !r.DryRun {
		slices.Reverse(waiting)
	}
	type finish struct {
		node *node
		result
	}
	finished := make(chan finish)
	known := r.secretsOf(ctx, p.snap.Conversation.ID)
	for running := 0; ; {
		for {
			group, ok := p.nextGroup(prefix)
			if !ok || p.snap.IsPartial {
				break
			}
			sources := slices.Clone(prefix[group.start:group.end])
			n := &node{state: pending, depth: sources[0].depth + 1, sources: sources, sourceTokens: group.tokens}
			prefix = slices.Replace(prefix, group.start, group.end, n)
			all, waiting = append(all, n), slices.Insert(waiting, 0, n)
			r.advance(0, 1)
		}
		workers := r.tasks
		if len(waiting) == 0 {
			if handedOut(); running == 0 {
				return all
			}
			workers = nil
		}
		select {
		case workers <- struct{}{}:
			n := waiting[0]
			waiting, running = waiting[1:], running+1
			go func() {
				outcome := r.write(ctx, p.limits, r.scope(p.snap.Conversation), known, n)
				<-r.tasks
				finished <- finish{n, outcome}
			}()
		case f := <-finished:
			n := f.node
			n.result, n.state, running = f.result, failed, running-1
			if n.err == nil {
				n.state, n.id, n.tokens = written, n.summary.ID, tokens.Estimate(n.summary.Content)
			}
			if r.DryRun {
				n.dropSources()
			}
			r.advance(1, 0)
		}
	}
}

// write reads a node's sources and summarizes them.
func (r *run) write(ctx context.Context, l limits, scope string, known knownSecrets, n *node) result {
	if err := context.Cause(ctx); err != nil {
		return result{err: err}
	}
	res := result{summary: store.NewSummary{ID: store.NewSummaryID()}}
	read := r.readMessages
	if n.depth > 0 {
		read = r.readSummaries
	}
	passages, err := read(ctx, n, &res)
	if err != nil {
		return result{err: err}
	}
	t := &task{run: r, limits: l, scope: scope, secrets: known, files: res.summary.FileIDs}
	text, err := t.summarize(ctx, passages, n.depth, n.sourceTokens)
	if err != nil {
		return result{usage: t.usage, err: err}
	}
	res.summary.Content, res.summary.Model, res.usage = verify.Defuse(text), strings.Join(t.authors, "+"), t.usage
	res.stoodIn = t.stoodIn
	return res
}

func (r *run) readMessages(ctx context.Context, n *node, res *result) ([]message.Passage, error) {
	passages := make([]message.Passage, 0, len(n.messages)*5/4)
	var files store.FileIDs
	leaf := &res.summary
	leaf.Sources = make([]store.Ref, 0, len(n.messages))
	err := r.Store.EachMessage(ctx, n.messages, func(m store.Message) {
		res.period.Include(m.At)
		leaf.Sources = append(leaf.Sources, store.Ref{MessageID: m.ID})
		files.Scan(m.Content.Head)
		for _, passage := range r.reader.Message(m) {
			passages = append(passages, passage)
			files.Scan(passage.Text)
		}
	})
	leaf.FileIDs = files.List()
	return passages, err
}

func (r *run) readSummaries(ctx context.Context, n *node, res *result) ([]message.Passage, error) {
	var files store.FileIDs
	condensed := &res.summary
	var passages []message.Passage
	for _, source := range n.sources {
		summary := store.Summary{Content: source.summary.Content, Period: source.period}
		if source.state == stored {
			var err error
			if summary, err = r.Store.Summary(ctx, source.id); err != nil {
				return nil, err
			}
		}
		res.period.Include(summary.Earliest, summary.Latest)
		condensed.Sources = append(condensed.Sources, store.Ref{SummaryID: source.id})
		condensed.SourceDigests = append(condensed.SourceDigests, store.Digest(summary.Content))
		passages = append(passages, r.reader.Summary(summary))
		files.Scan(summary.Content)
	}
	condensed.FileIDs = files.List()
	return passages, nil
}
