// Package nightly is one run: it takes the lock, does each job and reports.
// Every way of starting lcmd goes through it.
package nightly

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"lcmd/internal/config"
	"lcmd/internal/job"
	"lcmd/internal/job/plugincheck"
	"lcmd/internal/model"
	"lcmd/internal/options"
	"lcmd/internal/state"
)

// Options are what the command line adds to the settings.
type Options struct {
	DryRun bool
	// Only names the one part to do, or is empty for all.
	Only string
	// Retry marks a second try in the same night, which only compacts.
	Retry bool
	// KeepTrying has the run wait for a server that is down until its time is nearly up.
	KeepTrying bool
	Log        *slog.Logger
	// Progress is told how many summaries are finished, of how many known so far.
	Progress func(done, total int)
}

// run is a night's work under way.
type run struct {
	job.Night
	kind state.Kind
}

// Run does the night's jobs. Their faults are in the report; an error means
// that the run could not start.
func Run(ctx context.Context, cfg config.Config, opts Options) (report Report, err error) {
	start := time.Now()
	if opts.Retry {
		opts.Only = CompactionPart
	}
	deadline := start.Add(cfg.MaxRunTime)
	models := options.Models(cfg)
	models.Patience = patienceOf(opts, deadline)
	r := run{kind: kindOf(cfg, opts), Night: job.Night{
		Config: cfg, DryRun: opts.DryRun, Deadline: deadline,
		Models: model.NewConnector(models), Log: opts.Log, Progress: opts.Progress,
	}}
	report = Report{DryRun: opts.DryRun, StartedAt: start.UTC().Truncate(time.Second)}
	r.State, err = state.For(ctx, cfg.StateDir, !opts.DryRun)
	if err != nil {
		return Report{}, r.failToStart(ctx, report, err)
	}
	defer func() { err = errors.Join(err, r.State.Close()) }()
	if !r.DryRun {
		r.Run, err = r.State.BeginRun(r.kind, start)
		if err != nil {
			return Report{}, r.failToStart(ctx, report, err)
		}
	}

	report.Run = r.Run
	report.run(ctx, r.Night, opts.Only)
	report.OK = report.Totals().Failures == nil
	r.explainModels(&report)
	report.Bill = r.bill(report.Jobs)
	if report.Compaction != nil {
		report.Plugin = plugincheck.Check(ctx, cfg, start)
	}
	report.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	if !r.DryRun {
		r.finish(ctx, &report)
	}
	return report, nil
}

func kindOf(cfg config.Config, opts Options) state.Kind {
	switch {
	case opts.Retry:
		return state.Retry
	case opts.Only != "" || cfg.Compaction.Only != nil:
		return state.Part
	}
	return state.Night
}

// failToStart tells monitoring, unless another run is doing the night's work, and returns err.
func (r *run) failToStart(ctx context.Context, report Report, err error) error {
	if !r.DryRun && !errors.Is(err, state.ErrRunning) {
		report.Errors = []string{err.Error()}
		r.notify(ctx, &report)
	}
	return err
}

// finish tells monitoring and the journal how the run ended.
func (r *run) finish(ctx context.Context, report *Report) {
	interrupted := ctx.Err() != nil
	r.notify(ctx, report)
	result := report.result()
	result.Interrupted = interrupted
	if err := r.State.FinishRun(r.Run, result, report); err != nil {
		r.fail(report, fmt.Errorf("could not enter the run in the journal: %w", err))
	}
}

// fail records a fault that belongs to no job.
func (r *run) fail(report *Report, err error) {
	report.OK = false
	report.Errors = append(report.Errors, err.Error())
	r.Log.Error(err.Error())
}
