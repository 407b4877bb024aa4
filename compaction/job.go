// Package compaction condenses idle conversations into a lossless graph of summaries.
//
// For each conversation it reads a snapshot, plans, asks the model with no lock
// held, checks each answer, and commits if the conversation is still as planned.
package compaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/secrets"
	"lcmd/store"
	"lcmd/store/repair"
)

// Job is one night's compaction of one database.
type Job struct {
	Store *store.Store
	// Auditor finds the damage that keeps a run away from a conversation. It may be read-only.
	Auditor  *repair.DB
	Settings Settings
	Ledger   Ledger
	// Secrets returns those that a conversation names anywhere. Without it, a summary's source gives only its own.
	Secrets func(ctx context.Context, conversation int64) (*secrets.Known, error)
	// Connect is called if there is work to do. It returns the models in
	// the order in which to try them, and none to select builtin.
	Connect func(context.Context) ([]model.Model, error)
	// ModelName names the model that was chosen, and is empty for builtin. Repairs need a model.
	ModelName string
	// Concurrency is the number of model calls in flight.
	Concurrency int
	// Reaching Deadline ends the run cleanly. Zero means no limit.
	Deadline time.Time
	// MaxTokens, if set, is the limit that the models enforce. Chunks are fitted to it.
	MaxTokens int
	// PassItems is the number of context items to take at once. 0 means the usual one.
	PassItems int
	// TurnTime is how long the gateway may take to finish a turn that it has noted. 0 means the usual one.
	TurnTime time.Duration
	// DryRun makes no model call and no write, and reports what a run would do.
	DryRun bool
	Log    *slog.Logger
	// Progress is told how many summaries are finished, of how many known so far.
	Progress func(done, total int)
}

var (
	errDeadline    = errors.New("LCMD_MAX_RUN_TIME was reached")
	errInterrupted = errors.New("the run was interrupted")
)

// isLimit reports whether err ends a run without being a fault.
func isLimit(err error) bool {
	return errors.Is(err, errDeadline) || errors.Is(err, errInterrupted) || errors.Is(err, model.ErrTokenLimit)
}

// run is a Job under way.
type run struct {
	Job
	// chain is nil for builtin.
	chain *model.Chain
	// tasks has a place for each summary that holds its source in memory: one more than there are calls, so that the next is ready.
	tasks        chan struct{}
	reader       message.Reader
	stop         context.CancelCauseFunc
	pagesChecked func() error

	progressMu  sync.Mutex
	done, total int
}

// Run compacts every conversation that is due. When ctx ends, it stores what is
// finished and returns no error. An error means that the job as a whole could
// not go on; faults in single conversations are in the report.
func (j Job) Run(ctx context.Context) (Report, error) {
	work, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(errInterrupted) })()
	if !j.Deadline.IsZero() {
		defer time.AfterFunc(time.Until(j.Deadline), func() { stop(errDeadline) }).Stop()
	}
	// The calls above are asynchronous, and an earlier job may have used up the time.
	if ctx.Err() != nil {
		stop(errInterrupted)
	} else if !j.Deadline.IsZero() && time.Now().After(j.Deadline) {
		stop(errDeadline)
	}
	r := &run{
		Job: j, stop: stop,
		reader: message.NewReader(j.Settings.Zone, j.Settings.InjectedTags),
		tasks:  make(chan struct{}, j.Concurrency+1),
	}
	var report Report
	err := r.sweep(ctx, work, &report)
	if err == nil && r.chain != nil && r.chain.OverBudget() {
		err = model.ErrTokenLimit
	}
	if isLimit(err) {
		report.Stopped, err = err.Error(), nil
	}
	if !j.DryRun && !store.Unusable(err) {
		err = errors.Join(err, j.Store.DropExpiredGuards(work, time.Now()))
	}
	for _, o := range report.Conversations {
		report.TokensBefore += o.TokensBefore
		report.TokensAfter += o.TokensAfter
		report.Add(o.Usage)
	}
	return report, err
}

// sweep fills in report. ctx ends on an interrupt, and work also at a limit or a fault.
func (r *run) sweep(ctx, work context.Context, report *Report) (err error) {
	if !r.DryRun {
		if report.Leftovers, err = r.Store.RemoveLeftovers(work, time.Now()); err != nil {
			return err
		}
	}
	due, skipped, err := r.survey(work)
	var suspects map[int64]bool
	if err == nil && r.ModelName != "" {
		suspects, err = r.findSuspects(work)
	}
	if err == nil && (due != nil || slices.ContainsFunc(skipped, func(c *candidate) bool { return suspects[c.ID] && c.isRepairable() })) {
		if err = r.connect(work, report); err == nil {
			defer r.checkPages(ctx)()
			r.compactAll(work, due)
			due, skipped = withoutIdle(due, skipped)
			err = causeIfUnfinished(work, due)
		}
		// New backlog goes first.
		if err == nil && r.chain != nil {
			due, skipped, err = r.repairAll(work, suspects, due, skipped)
		}
	}
	// This goes on even if the model is out of reach.
	if work.Err() == nil && !store.Unusable(err) {
		err = cmp.Or(err, r.maskAll(work, slices.Concat(due, skipped)))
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
	due, skipped = withoutIdle(due, skipped)
	report.Conversations = make([]Outcome, 0, len(due)+len(skipped))
	for _, c := range due {
		if c.outcome.Status == "" {
			c.outcome.skip(stopped(err))
		}
		report.Conversations = append(report.Conversations, c.outcome)
	}
	report.Conversations = append(report.Conversations, outcomesOf(skipped)...)
	return err
}

// stopped explains work left undone because the run ended.
func stopped(cause error) skip {
	if isLimit(cause) {
		return skipf(Limit, "%v; the next run goes on", cause)
	}
	return skipf(Fault, "left for the next run, as this one could not go on")
}

func outcomesOf(candidates []*candidate) (outcomes []Outcome) {
	for _, c := range candidates {
		outcomes = append(outcomes, c.outcome)
	}
	return outcomes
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

// explain turns an error that concerns one conversation into its skip, and returns any other.
func explain(err error) (skip, error) {
	switch {
	case errors.Is(err, store.ErrChanged):
		return skipf(Woke, "it changed while lcmd was at work; finished answers are kept for the next run"), nil
	case store.Unusable(err):
		return skip{}, err
	}
	return skipf(Fault, "%v", err), nil
}

// explainOrStop is explain for work under way: any other error ends the run.
func (r *run) explainOrStop(err error) skip {
	left, err := explain(err)
	if err != nil {
		r.stop(err)
		return stopped(err)
	}
	return left
}

func (r *run) scope(c store.Conversation) string {
	return fmt.Sprintf("%d:%s", c.ID, r.Store.Path())
}

// checkPages starts the check that every write waits for, and returns what ends it.
// It runs beside the model, and outlasts a limit so that finished work can be stored.
func (r *run) checkPages(ctx context.Context) (end func()) {
	checking, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	release := context.AfterFunc(ctx, func() { cancel(errInterrupted) })
	r.pagesChecked = sync.OnceValue(func() error { return r.Store.CheckPages(checking) })
	var checker sync.WaitGroup
	checker.Go(func() {
		if err := r.pagesChecked(); err != nil && checking.Err() == nil {
			r.stop(err)
		}
	})
	return func() {
		release()
		cancel(errInterrupted)
		checker.Wait()
	}
}

// compactAll starts each conversation as soon as the one before has no leaf left
// to hand out. So the model's slots stay full, and the biggest gain goes first.
func (r *run) compactAll(work context.Context, due []*candidate) {
	r.advance(0, 0)
	// Memory follows the size of what is under way, and small conversations need company to share a transaction.
	const heaviest = 8
	underWay := semaphore.NewWeighted(int64(heaviest * (2*r.Concurrency + 1)))
	var group sync.WaitGroup
	for _, c := range due {
		weight := int64(min(max(c.leaves, 1), heaviest))
		if underWay.Acquire(work, weight) != nil {
			break
		}
		handedOut := make(chan struct{})
		next := sync.OnceFunc(func() { close(handedOut) })
		group.Go(func() {
			defer underWay.Release(weight)
			defer next()
			r.compact(work, c, next)
		})
		<-handedOut
	}
	group.Wait()
}

// causeIfUnfinished returns what ended the run, unless all its work was done by then.
func causeIfUnfinished(work context.Context, due []*candidate) error {
	if slices.ContainsFunc(due, func(c *candidate) bool { return c.outcome.Status != Compacted }) {
		return context.Cause(work)
	}
	return nil
}

// advance moves the progress on by finished summaries and newly known ones.
func (r *run) advance(done, total int) {
	r.progressMu.Lock()
	defer r.progressMu.Unlock()
	r.done, r.total = r.done+done, r.total+total
	r.Progress(r.done, r.total)
}
