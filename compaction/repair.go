package compaction

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"lcmd/internal/model"
	"lcmd/store"
)

// settledKey marks a text that the model has written, or has failed to improve.
func (r *run) settledKey(content string) string {
	return fmt.Sprintf("settled %x", sha256.Sum256([]byte(r.ModelName+"\x00"+content)))
}

// needsRepair holds for an outdated summary, and if there is a model also for a damaged one and for any by builtin.
func (r *run) needsRepair(w store.Summary) bool {
	if isOutdated(w) {
		return true
	}
	if r.ModelName == "" || !isBuiltins(w) && !IsDegraded(w) {
		return false
	}
	settled, err := r.Drafts.Answer(r.settledKey(w.Content))
	return err == nil && settled == ""
}

// settle keeps later runs from repairing a text again with the same model.
func (r *run) settle(content, id string) error {
	if r.DryRun || r.chain == nil {
		return nil
	}
	return r.Drafts.SaveAnswer("", r.settledKey(content), id)
}

// findSuspects returns the conversations that have summaries to repair.
func (r *run) findSuspects(ctx context.Context) (map[int64]bool, error) {
	suspects := map[int64]bool{}
	err := r.Store.EachSummary(ctx, 0, r.Settings.IncludeArchived, func(w store.Summary) {
		suspects[w.Conversation] = suspects[w.Conversation] || r.needsRepair(w)
	})
	return suspects, err
}

// isRepairable reports whether nothing keeps us from a conversation but the size of its backlog.
func (c *candidate) isRepairable() bool {
	return c.outcome.Reason == "" || c.outcome.Reason == SmallBacklog
}

// repairAndReport repairs a conversation. It reports whether that is news, which is then in its outcome.
func (r *run) repairAndReport(ctx context.Context, c *candidate) bool {
	o := &c.outcome
	stepsBefore := len(o.Steps)
	left, err := r.repair(ctx, c)
	if err != nil {
		left = r.explainOrStop(err)
	}
	hasTried := len(o.Steps) > stepsBefore
	isNews := left.reason == Fault || left.reason == Damaged || hasTried && (left.reason != "" || o.Repaired > 0)
	if !isNews {
		return false
	}
	o.Reason, o.Detail = "", ""
	if left.reason == "" && !r.DryRun {
		// Whole summaries are larger than stubs, and may now need condensing.
		r.compact(ctx, c)
		return true
	}
	r.conclude(o, left)
	return true
}

// repair rewrites a conversation's summaries that need it from their sources. A model then rewrites those above them.
func (r *run) repair(ctx context.Context, c *candidate) (skip, error) {
	snap, wait, err := r.snapshotToRewrite(ctx, c)
	if err != nil || wait.reason != "" {
		return wait, err
	}
	graph, err := r.Store.Graph(ctx, c.ID)
	if err != nil {
		return skip{}, err
	}
	rp := &repairer{writer: r.newWriter(ctx, c.Conversation, r.limitsFor(snap)), old: map[string]store.Summary{}, nodes: map[string]*node{}}
	rp.scope = "repair " + rp.scope
	if err := rp.measureCovered(snap); err != nil {
		return skip{}, err
	}
	rp.limits.FallBackToBuiltin = false // it would be no repair
	if err := r.Store.EachSummary(ctx, c.ID, true, func(s store.Summary) { rp.old[s.ID] = s }); err != nil {
		return skip{}, err
	}
	tried := rp.writeAll(ctx, graph)
	c.outcome.addSteps(tried)
	if err := rp.saveCovered(tried); err != nil {
		return skip{}, err
	}
	left, err := whyLeft(ctx, rp.faults(tried), len(tried))
	if err != nil || endedByFault(ctx) {
		return left, err
	}
	return left, rp.commit(ctx, snap, tried, &c.outcome)
}

// repairer repairs one conversation.
type repairer struct {
	writer
	old map[string]store.Summary
	// nodes holds the summaries that are being written anew.
	nodes map[string]*node
	// covered is the size of all the messages below the context's summaries.
	covered int
}

// measureCovered keeps the figure with which a batch was asked. The lengths follow from it, and other lengths would be paid for anew.
func (rp *repairer) measureCovered(snap *store.Snapshot) error {
	if err := load(rp.Drafts, askedKey(rp.scope), &rp.covered); err != nil || rp.covered > 0 {
		return err
	}
	for _, item := range snap.Items {
		rp.covered += item.Covers
	}
	return nil
}

func (rp *repairer) saveCovered(tried []*node) error {
	if !slices.ContainsFunc(tried, (*node).isDeferred) {
		return nil
	}
	return save(rp.Drafts, rp.scope, askedKey(rp.scope), rp.covered)
}

// writeAll goes up the graph depth by depth, and returns the nodes in that order.
func (rp *repairer) writeAll(ctx context.Context, graph []store.Summary) (tried []*node) {
	var running sync.WaitGroup
	for i, s := range graph {
		if i > 0 && s.Depth != graph[i-1].Depth {
			running.Wait()
		}
		n, hasNewSource := rp.nodeFor(s)
		isDue := rp.needsRepair(rp.old[s.ID]) || hasNewSource && rp.chain != nil
		if !isDue || !hasSourcesOfItsKind(s) {
			continue
		}
		rp.nodes[s.ID] = n
		tried = append(tried, n)
		rp.advance(0, 1)
		rp.tasks <- struct{}{}
		running.Go(func() {
			n.finish(rp.sizedFor(n).write(ctx, n))
			rp.advance(1, 0)
			<-rp.tasks
		})
	}
	running.Wait()
	return tried
}

// hasSourcesOfItsKind reports whether there is anything to write a summary from.
func hasSourcesOfItsKind(s store.Summary) bool {
	if s.Depth == 0 {
		return s.MessageIDs != nil && s.Sources == nil
	}
	return s.Depth > 0 && s.Sources != nil && s.MessageIDs == nil
}

// nodeFor returns the node that would rewrite a summary, and whether any of its sources has been written anew.
func (rp *repairer) nodeFor(s store.Summary) (n *node, hasNewSource bool) {
	n = &node{depth: s.Depth, id: s.ID, rewrites: s.ID, sourceTokens: s.SourceTokens}
	for _, id := range s.MessageIDs {
		n.messages = append(n.messages, store.Item{Ref: store.Ref{MessageID: id}})
	}
	for _, id := range s.Sources {
		source := rp.nodes[id]
		if source == nil || source.depth >= s.Depth || source.state != written {
			n.sources = append(n.sources, &node{state: stored, id: id})
			continue
		}
		hasNewSource = true
		n.sourceTokens += source.tokens - rp.old[id].Tokens
		n.sources = append(n.sources, source)
	}
	n.target = rp.limits.condensedSize(n.sourceTokens, rp.old[s.ID].MessageTokens, rp.covered)
	return n, hasNewSource
}

// faults returns the nodes' errors. A builtin summary that a model cannot better is no fault.
func (rp *repairer) faults(tried []*node) (errs []error) {
	for _, n := range tried {
		isBestPossible := isRejection(n.err) && isBuiltins(rp.old[n.id])
		if n.err != nil && !isBestPossible {
			errs = append(errs, n.err)
		}
	}
	return errs
}

// builtinBetters reports whether builtin's text should replace a summary, when there is no model or that has given up.
func builtinBetters(old store.Summary) bool {
	return isOutdated(old) || IsDegraded(old) && !isBuiltins(old)
}

// commit stores the new texts from the top down. If it is cut short, the damage
// at the bottom is still there to be found, and the saved answers finish the job.
func (rp *repairer) commit(ctx context.Context, snap *store.Snapshot, tried []*node, o *Outcome) error {
	var rewrites []store.Rewrite
	held, isComplete := map[*node]bool{}, true
	for _, n := range slices.Backward(tried) {
		// A source waits for the summary above it, which would otherwise keep its stale text unnoticed.
		if n.state != written || held[n] {
			for _, source := range n.sources {
				held[source] = true
			}
			isComplete = false
			continue
		}
		old, text := rp.old[n.id], n.summary.Content
		if n.summary.Model == model.Builtin && !builtinBetters(old) {
			text = old.Content
		} else {
			rewrites = append(rewrites, store.Rewrite{Old: old, Content: text, Model: n.summary.Model, FileIDs: n.summary.FileIDs})
		}
		if err := rp.settle(text, n.id); err != nil {
			return err
		}
	}
	if rewrites == nil {
		return nil
	}
	if err := rp.storeRewrites(ctx, snap, rewrites, o); err != nil || rp.DryRun || !isComplete {
		return err
	}
	return rp.Drafts.Forget(rp.scope)
}
