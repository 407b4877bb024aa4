// Package nightly is one run: it takes the lock, does each job and reports.
// Every way of starting lcmd goes through it.
package nightly

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"lcmd/internal/config"
	"lcmd/internal/llm"
	"lcmd/internal/state"
)

// The names of the jobs.
const (
	CompactionJob = "compaction"
	MemoryJob     = "memory"
)

// Options are what the command line adds to the settings.
type Options struct {
	DryRun bool
	// Only names the one job to do, or is empty for both.
	Only string
	Log  *slog.Logger
	// Progress is told how many summaries are finished, of how many known so far.
	Progress func(done, total int)
}

// run is a night's work under way.
type run struct {
	config.Config
	Options
	deadline time.Time
	state    *state.State

	connecting sync.Once
	model      *llm.Client
	modelErr   error
}

// client connects to the model, once for both jobs. It returns nil if none is to be called.
func (r *run) client(ctx context.Context) (*llm.Client, error) {
	r.connecting.Do(func() {
		if r.modelErr = r.Model.Err; r.modelErr == nil && !r.Model.IsBuiltin() {
			r.model, r.modelErr = llm.Connect(ctx, r.Model.Options)
		}
		if errors.Is(r.modelErr, llm.ErrHosted) {
			r.model, r.modelErr = nil, nil
		}
	})
	return r.model, r.modelErr
}

// Run does the night's jobs. Their faults are in the report; an error means
// that the run could not start.
func Run(ctx context.Context, cfg config.Config, opts Options) (report Report, err error) {
	start := time.Now()
	r := run{Config: cfg, Options: opts, deadline: start.Add(cfg.MaxRunTime)}
	if r.state, err = state.For(ctx, cfg.StateDir, !opts.DryRun); err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, r.state.Close()) }()

	report = Report{StartedAt: start.UTC().Truncate(time.Second), DryRun: opts.DryRun}
	report.OK = true
	// The short job goes first, so that a long backlog cannot use up its time.
	if opts.Only != CompactionJob {
		report.Memory = r.cleanMemory(ctx)
		report.OK = report.Memory.Status != Failed
	}
	if opts.Only != MemoryJob {
		report.Compaction = r.compact(ctx)
		report.OK = report.OK && report.Compaction.Status != Failed
	}
	report.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	return report, nil
}
