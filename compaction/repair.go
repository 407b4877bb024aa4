package compaction

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"lcmd/internal/model"
	"lcmd/internal/summarize"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/markup"
	"lcmd/internal/text/tokens"
	"lcmd/internal/verify"
	"lcmd/store"
)

// isBuiltins also holds in releases that do not record a summary's model.
func isBuiltins(w store.Summary) bool {
	lastLine := w.Content[strings.LastIndexByte(w.Content, '\n')+1:]
	return w.Model == model.Builtin || w.Model == "" && strings.HasPrefix(lastLine, summarize.Signature)
}

// IsDegraded recognizes truncation stubs, refusals, reasoning, tool calls, and summaries that are capped or saved nothing.
func IsDegraded(w store.Summary) bool {
	if w.Model == Verbatim {
		return false
	}
	text := strings.TrimSpace(w.Content)
	return text == "" || w.Model == "emergency-fallback" || w.SourceTokens >= smallestSource && w.Tokens >= w.SourceTokens ||
		hasMarker(text) || holdsMarkup(text) || verify.ThinksAloud(text) || verify.IsRefusal(text, w.Tokens)
}

// hasMarker spares most summaries the pattern: a night with nothing to do reads them all.
func hasMarker(text string) bool {
	mayHave := strings.Contains(text, "[LCM f") || strings.Contains(text, "[Truncated f") || strings.Contains(text, "[Capped f")
	return mayHave && damageMarker().MatchString(text)
}

// damageMarker is what lossless-claw leaves in a summary that it could not write.
var damageMarker = lazy.Compile(`\[(?:LCM fallback summary;|Truncated (?:from \d+ tokens|for context management)\]|Capped from \d+ tokens)`)

// holdsMarkup reports whether what a model wrote of a summary has reasoning in tags, or a tool call.
func holdsMarkup(summary string) bool {
	written := summarize.WithoutAdditions(summary)
	said, _ := markup.WithoutReasoning(written)
	_, hasCall := markup.FindCall(written)
	return said != written || hasCall
}

// settledKey marks a text that the model has written, or has failed to improve.
func (r *run) settledKey(content string) string {
	return fmt.Sprintf("settled %x", sha256.Sum256([]byte(r.ModelName+"\x00"+content)))
}

func (r *run) needsRepair(w store.Summary) bool {
	if !isBuiltins(w) && !IsDegraded(w) {
		return false
	}
	settled, err := r.Ledger.Answer(r.settledKey(w.Content))
	return err == nil && settled == ""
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

// repairAll repairs the suspects one after another, and moves those with work from skipped to due.
func (r *run) repairAll(ctx context.Context, suspects map[int64]bool, due, skipped []*candidate) (_, _ []*candidate, _ error) {
	for _, c := range slices.Concat(due, skipped) {
		if !suspects[c.ID] || !c.isRepairable() || ctx.Err() != nil {
			continue
		}
		o, steps := &c.outcome, len(c.outcome.Steps)
		left, err := r.repair(ctx, c)
		if err != nil {
			left = r.explainOrStop(err)
		}
		if left.reason != Fault && left.reason != Damaged && (len(o.Steps) == steps || left.reason == "" && o.Repaired == 0) {
			continue
		}
		if i := slices.Index(skipped, c); i >= 0 {
			due, skipped = append(due, c), slices.Delete(skipped, i, i+1)
		}
		o.Reason, o.Detail = "", ""
		if left.reason == "" && o.Repaired > 0 && !r.DryRun {
			// Whole summaries are larger than stubs, and may now need condensing.
			r.compact(ctx, c, func() {})
			if o.Reason != SmallBacklog {
				continue
			}
			o.Reason, o.Detail = "", ""
		}
		r.conclude(o, left)
	}
	return due, skipped, causeIfUnfinished(ctx, due)
}

// repair rewrites a conversation's damaged and builtin summaries from their sources, and then those above them.
func (r *run) repair(ctx context.Context, c *candidate) (skip, error) {
	snap, err := r.Store.Snapshot(ctx, c.Conversation)
	if err != nil {
		return skip{}, err
	}
	if wait, err := r.reasonToLeave(ctx, c, snap); err != nil || wait.reason != "" {
		return wait, err
	}
	graph, err := r.Store.Graph(ctx, c.ID)
	if err != nil {
		return skip{}, err
	}
	m := &mending{run: r, limits: r.limitsFor(snap), scope: "repair " + r.scope(c.Conversation), old: map[string]store.Summary{}, nodes: map[string]*node{}}
	m.secrets = r.secretsOf(ctx, c.ID)
	m.limits.FallBackToBuiltin = false // it would be no repair
	if err := r.Store.EachSummary(ctx, c.ID, true, func(w store.Summary) { m.old[w.ID] = w }); err != nil {
		return skip{}, err
	}
	tried := m.writeAll(ctx, graph)

	o := &c.outcome
	if !o.Measured {
		o.Measured, o.TokensBefore, o.TokensAfter = true, snap.Tokens(), snap.Tokens()
	}
	var errs []error
	for _, n := range tried {
		o.Add(n.usage)
		o.Steps = append(o.Steps, n.step())
		// A builtin summary that a model cannot better is no fault.
		if _, isRejection := errors.AsType[rejection](n.err); n.err != nil && (!isRejection || !isBuiltins(m.old[n.rewrites])) {
			errs = append(errs, n.err)
		}
	}
	left, err := whyLeft(ctx, errs, len(tried))
	if cause := context.Cause(ctx); err != nil || cause != nil && !isLimit(cause) {
		return left, err
	}
	return left, m.commit(ctx, snap, tried, o)
}

// mending is the repair of one conversation.
type mending struct {
	*run
	limits  limits
	scope   string
	secrets knownSecrets
	old     map[string]store.Summary
	// nodes holds the summaries that are being written anew.
	nodes map[string]*node
}

// writeAll goes up the graph depth by depth, and returns the nodes in that order.
func (m *mending) writeAll(ctx context.Context, graph []store.Summary) (tried []*node) {
	var running sync.WaitGroup
	for i, l := range graph {
		if i > 0 && l.Depth != graph[i-1].Depth {
			running.Wait()
		}
		n := &node{depth: l.Depth, id: l.ID, rewrites: l.ID, sourceTokens: l.SourceTokens}
		for _, id := range l.MessageIDs {
			n.messages = append(n.messages, store.Item{Ref: store.Ref{MessageID: id}})
		}
		isDue := m.needsRepair(m.old[l.ID])
		for _, id := range l.Sources {
			source := m.nodes[id]
			if source == nil || source.depth >= l.Depth || source.state != written {
				source = &node{state: stored, id: id}
			} else {
				isDue, n.sourceTokens = true, n.sourceTokens+source.tokens-m.old[id].Tokens
			}
			n.sources = append(n.sources, source)
		}
		// With no sources of its own kind there is nothing to write it from.
		if !isDue || (l.Depth == 0) != (l.MessageIDs != nil) || (l.Depth > 0) != (l.Sources != nil) {
			continue
		}
		m.nodes[l.ID], tried = n, append(tried, n)
		m.advance(0, 1)
		m.tasks <- struct{}{}
		running.Go(func() {
			defer func() { <-m.tasks }()
			defer m.advance(1, 0)
			if n.result, n.state = m.write(ctx, m.limits, m.scope, m.secrets, n), failed; n.err == nil {
				n.state, n.tokens = written, tokens.Estimate(n.summary.Content)
			}
		})
	}
	running.Wait()
	return tried
}

// commit stores the new texts from the top down. If it is cut short, the damage
// at the bottom is still there to be found, and the saved answers finish the job.
func (m *mending) commit(ctx context.Context, snap *store.Snapshot, tried []*node, o *Outcome) error {
	var rewrites []store.Rewrite
	held, complete := map[*node]bool{}, true
	for _, n := range slices.Backward(tried) {
		// A source waits for the summary above it, which would otherwise keep its stale text unnoticed.
		if n.state != written || held[n] {
			for _, source := range n.sources {
				held[source] = true
			}
			complete = false
			continue
		}
		old := m.old[n.id]
		if n.summary.Model == model.Builtin && n.depth == 0 && isBuiltins(old) {
			// The model has given up on it, and builtin has nothing new to say.
			if err := m.Ledger.SaveAnswer("", m.settledKey(old.Content), n.id); err != nil {
				return err
			}
			continue
		}
		rewrites = append(rewrites, store.Rewrite{Old: old, Content: n.summary.Content, Model: n.summary.Model, FileIDs: n.summary.FileIDs})
		if !m.DryRun {
			if err := m.Ledger.SaveAnswer("", m.settledKey(n.summary.Content), n.id); err != nil {
				return err
			}
		}
	}
	count, err := len(rewrites), error(nil)
	if !m.DryRun && count > 0 {
		if count, err = 0, m.pagesChecked(); err == nil {
			count, err = m.Store.Rewrite(ctx, snap, rewrites)
		}
		if err == nil && complete {
			err = m.Ledger.Forget(m.scope)
		}
	}
	for _, r := range rewrites[:count] {
		if o.Repaired++; slices.ContainsFunc(snap.Items, func(item store.Item) bool { return item.SummaryID == r.Old.ID }) {
			o.TokensAfter += tokens.Estimate(r.Content) - r.Old.Tokens
		}
	}
	return err
}
