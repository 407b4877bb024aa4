package compaction

import (
	"context"
	"slices"
	"strings"
)

// queue is a plan's summaries on their way to the workers.
type queue struct {
	plan plan
	// prefix is the context before the tail, as it will be.
	prefix []*node
	// all has the leaves, and then the rest in order. waiting has those that no worker has taken.
	all, waiting []*node
}

func newQueue(p plan, newestFirst bool) *queue {
	q := &queue{plan: p, prefix: p.prefix()}
	q.all = slices.DeleteFunc(slices.Clone(q.prefix), func(n *node) bool { return n.messages == nil })
	q.waiting = slices.DeleteFunc(slices.Clone(q.all), func(n *node) bool { return n.isAdopted })
	if newestFirst {
		slices.Reverse(q.waiting)
	}
	return q
}

// addAsked adds the condensations that were sent in a batch, and returns their number.
func (q *queue) addAsked() (added int) {
	for _, asked := range q.plan.asked {
		if group, found := asked.in(q.prefix); found {
			q.add(group)
			added++
		}
	}
	return added
}

// addCondensations adds each condensation that is now certain, and returns their number.
func (q *queue) addCondensations() (added int) {
	for !q.plan.snap.IsPartial {
		group, ok := q.plan.nextGroup(q.prefix)
		if !ok {
			break
		}
		q.add(group)
		added++
	}
	return added
}

// add puts a condensation at the front.
func (q *queue) add(g group) {
	n := g.node(q.prefix)
	q.prefix = slices.Replace(q.prefix, g.start, g.end, n)
	q.all = append(q.all, n)
	q.waiting = slices.Insert(q.waiting, 0, n)
}

// writePlan writes the leaves of a plan in parallel, and each condensation as soon as it is certain.
// It calls whenEmpty whenever it has nothing for a free worker. It returns the leaves, and then the rest in order.
func (w writer) writePlan(ctx context.Context, p plan, whenEmpty func()) []*node {
	// If the run ends early, each commit must renumber all the raw items after its leaves.
	q := newQueue(p, p.isLong() && !w.DryRun)
	asked := q.addAsked()
	w.advance(len(q.all)-len(q.waiting), asked)
	type finish struct {
		node   *node
		result result
	}
	finished := make(chan finish)
	running := 0
	for {
		if added := q.addCondensations(); added > 0 {
			w.advance(0, added)
		}
		freeWorker := w.tasks
		if len(q.waiting) == 0 {
			whenEmpty()
			if running == 0 {
				return q.all
			}
			freeWorker = nil
		}
		select {
		case freeWorker <- struct{}{}:
			n := q.waiting[0]
			q.waiting = q.waiting[1:]
			running++
			go func() {
				result := w.sizedFor(n).write(ctx, n)
				<-w.tasks
				finished <- finish{n, result}
			}()
		case f := <-finished:
			running--
			f.node.finish(f.result)
			f.node.id = f.result.summary.ID
			f.node.isPostponed = p.isBehind && f.node.isDeferred()
			if w.DryRun {
				f.node.dropSources()
			}
			w.advance(1, 0)
		}
	}
}

// sizedFor returns a writer that gives a condensed summary the length that was planned for it.
func (w writer) sizedFor(n *node) writer {
	if n.depth > 0 {
		w.limits.CondensedTargetTokens = n.target
	}
	return w
}

// dropSources frees what only a commit would need. A dry run has a whole conversation in one pass.
func (n *node) dropSources() {
	n.summary.Sources, n.summary.Content = nil, strings.Clone(n.summary.Content)
	for _, source := range n.sources {
		source.summary.Content = ""
	}
}
