// Package compaction condenses idle conversations into a lossless graph of summaries.
//
// For each conversation it reads a snapshot, plans, asks the model with no lock
// held, checks each answer, and commits if the conversation is still as planned.
package compaction

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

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
	Drafts   Drafts
	// Secrets returns those that a conversation names anywhere. Without it, a summary's source gives only its own.
	Secrets func(ctx context.Context, conversation int64) (*secrets.Known, error)
	// Connect is called if there is work to do. It returns the models in
	// the order in which to try them, and none to select builtin.
	Connect func(context.Context) ([]model.Model, error)
	// ModelName names the model that was chosen, and is empty for builtin.
	ModelName string
	// Concurrency is the number of model calls in flight.
	Concurrency int
	// Reaching Deadline ends the run cleanly. Zero means no limit.
	Deadline time.Time
	// MaxTokens, if set, is the limit that the models enforce. Chunks are fitted to it.
	MaxTokens int
	// itemsPerPass is the number of context items to take at once. 0 means the usual one.
	itemsPerPass int
	// turnLimit is how long the gateway may take to finish a turn that it has noted. 0 means the usual one.
	turnLimit time.Duration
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

// isLimit reports whether err leaves work for later without being a fault.
func isLimit(err error) bool {
	hasEnded := errors.Is(err, errDeadline) || errors.Is(err, errInterrupted)
	return hasEnded || errors.Is(err, model.ErrTokenLimit) || errors.Is(err, model.ErrDeferred)
}

// run is a Job under way.
type run struct {
	Job
	// chain is nil for builtin.
	chain *model.Chain
	// tasks has a place for each summary that holds its source in memory. With one more than there are calls, the next is ready.
	tasks  chan struct{}
	reader message.Reader
	stop   context.CancelCauseFunc
	pages  *pageCheck

	// moreToStart is set while conversations wait for their turn.
	moreToStart atomic.Bool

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
		report.Stopped = err.Error()
		err = nil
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

// advance moves the progress on by finished summaries and newly known ones.
func (r *run) advance(done, total int) {
	r.progressMu.Lock()
	defer r.progressMu.Unlock()
	r.done += done
	r.total += total
	r.Progress(r.done, r.total)
}
