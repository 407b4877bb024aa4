package compaction

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"lcmd/internal/model"
)

// roster is the conversations of a run: those that may have work to do, and the rest.
type roster struct{ due, skipped []*candidate }

func (l *roster) all() []*candidate { return slices.Concat(l.due, l.skipped) }

// dropIdle moves to skipped, which it puts in order, the candidates that turned out not to be due.
func (l *roster) dropIdle() {
	l.due = slices.DeleteFunc(l.due, func(c *candidate) bool {
		isIdle := c.outcome.Status == Skipped && c.outcome.Steps == nil && c.outcome.Reason != Limit
		if isIdle {
			l.skipped = append(l.skipped, c)
		}
		return isIdle
	})
	slices.SortFunc(l.skipped, func(a, b *candidate) int { return cmp.Compare(a.ID, b.ID) })
}

// makeDue moves a candidate that has turned out to have work.
func (l *roster) makeDue(c *candidate) {
	if i := slices.Index(l.skipped, c); i >= 0 {
		l.skipped = slices.Delete(l.skipped, i, i+1)
		l.due = append(l.due, c)
	}
}

// causeIfUnfinished returns what ended the run, unless all its work was done by then.
func (l *roster) causeIfUnfinished(work context.Context) error {
	if slices.ContainsFunc(l.due, func(c *candidate) bool { return c.outcome.Status != Compacted }) {
		return context.Cause(work)
	}
	return nil
}

// outcomes lists those with work first. Any that the run did not reach get the cause of its end.
func (l *roster) outcomes(cause error) []Outcome {
	l.dropIdle()
	outcomes := make([]Outcome, 0, len(l.due)+len(l.skipped))
	for _, c := range l.all() {
		if c.outcome.Status == "" {
			c.outcome.skip(stopped(cause))
		}
		outcomes = append(outcomes, c.outcome)
	}
	return outcomes
}

// sweep fills in report. ctx ends on an interrupt, and work also at a limit or a fault.
func (r *run) sweep(ctx, work context.Context, report *Report) (err error) {
	if !r.DryRun {
		report.Leftovers, err = r.Store.RemoveLeftovers(work, time.Now())
		if err != nil {
			return err
		}
	}
	r.pages = r.checkPages(ctx)
	defer r.pages.end()

	list, err := r.survey(work)
	// Masking goes first, so that it is done even if the model fails.
	if err == nil {
		err = r.maskAll(work, list.all())
	}
	if err == nil {
		err = r.summarizeAll(work, list, report)
	}
	if err != nil {
		r.stop(err)
		err = context.Cause(work)
	}
	if err == nil && r.chain != nil {
		for _, outage := range r.chain.Outages() {
			report.Outages = append(report.Outages, outage.Error())
		}
	}
	report.Conversations = list.outcomes(err)
	return err
}

// summarizeAll compacts new backlog, and then repairs older summaries. With neither to do it asks no server.
func (r *run) summarizeAll(work context.Context, list *roster, report *Report) error {
	suspects, err := r.findSuspects(work)
	if err != nil {
		return err
	}
	needsRepair := func(c *candidate) bool { return suspects[c.ID] && c.isRepairable() }
	if list.due == nil && !slices.ContainsFunc(list.skipped, needsRepair) {
		return nil
	}
	if err := r.connect(work, report); err != nil {
		return err
	}
	r.pages.start()
	r.compactAll(work, list.due)
	list.dropIdle()
	isModelMissing := r.ModelName != "" && r.chain == nil
	if err := list.causeIfUnfinished(work); err != nil || isModelMissing {
		return err
	}
	repairAll := func(candidates []*candidate) {
		for _, c := range candidates {
			if needsRepair(c) && work.Err() == nil && r.repairAndReport(work, c) {
				list.makeDue(c)
			}
		}
	}
	repairAll(list.all())
	if err := r.finishDeferred(work, list, repairAll); err != nil {
		return err
	}
	return list.causeIfUnfinished(work)
}

func (r *run) connect(ctx context.Context, report *Report) error {
	models, err := r.Connect(ctx)
	if len(models) > 0 {
		r.chain = model.NewChain(models, r.Concurrency)
		report.Model = models[0].Name()
	} else if err == nil {
		report.Model = model.Builtin
	}
	return err
}

// compactAll starts each conversation as soon as the one before has no leaf left
// to hand out. So the model's slots stay full, and the biggest gain goes first.
func (r *run) compactAll(work context.Context, due []*candidate) {
	r.advance(0, 0)
	// Memory follows the size of what is under way, and small conversations need company to share a transaction.
	const heaviest = 8
	underWay := semaphore.NewWeighted(int64(heaviest * (2*r.Concurrency + 1)))
	var group sync.WaitGroup
	for i, c := range due {
		weight := int64(min(max(c.leaves, 1), heaviest))
		if underWay.Acquire(work, weight) != nil {
			break
		}
		r.moreToStart.Store(i < len(due)-1)
		nextMayStart := make(chan struct{})
		c.letNextStart = sync.OnceFunc(func() { close(nextMayStart) })
		group.Go(func() {
			defer underWay.Release(weight)
			defer c.letNextStart()
			r.compact(work, c)
		})
		<-nextMayStart
	}
	group.Wait()
}

// pageCheck is the check of the file's pages, which every write waits for.
// It runs beside the model, and outlasts a limit so that finished work can be stored.
type pageCheck struct {
	// start begins it in the background, and wait returns its result. A run with nothing to write calls neither.
	start func()
	wait  func() error
	end   func()
}

func (r *run) checkPages(ctx context.Context) *pageCheck {
	checking, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	release := context.AfterFunc(ctx, func() { cancel(errInterrupted) })
	var background sync.WaitGroup
	check := &pageCheck{wait: sync.OnceValue(func() error { return r.Store.CheckPages(checking) })}
	check.start = func() {
		background.Go(func() {
			if err := check.wait(); err != nil && checking.Err() == nil {
				r.stop(err)
			}
		})
	}
	check.end = func() {
		release()
		cancel(errInterrupted)
		background.Wait()
	}
	return check
}
