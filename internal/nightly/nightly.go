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
	"lcmd/internal/models"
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
	// Retry marks a second try in the same night, which only compacts.
	Retry bool
	Log   *slog.Logger
	// Progress is told how many summaries are finished, of how many known so far.
	Progress func(done, total int)
}

// run is a night's work under way.
type run struct {
	config.Config
	Options
	// id is its number in the journal, and 0 in a dry run.
	id       int64
	deadline time.Time
	state    *state.State
	models   *models.Chain
}

// Run does the night's jobs. Their faults are in the report; an error means
// that the run could not start.
func Run(ctx context.Context, cfg config.Config, opts Options) (report Report, err error) {
	start := time.Now()
	r := run{Config: cfg, Options: opts, deadline: start.Add(cfg.MaxRunTime), models: models.NewChain(cfg)}
	if r.Retry {
		r.Only = CompactionJob
	}
	report = Report{OK: true, StartedAt: start.UTC().Truncate(time.Second), DryRun: opts.DryRun}
	if r.state, err = state.For(ctx, cfg.StateDir, !opts.DryRun); err == nil {
		defer func() { err = errors.Join(err, r.state.Close()) }()
		if !r.DryRun {
			r.id, err = r.state.BeginRun(r.kind(), start)
		}
	}
	if err != nil {
		if !r.DryRun && !errors.Is(err, state.ErrRunning) {
			r.notify(ctx, &Report{StartedAt: report.StartedAt, Errors: []string{err.Error()}})
		}
		return Report{}, err
	}
	report.Run = r.id
	r.work(ctx, &report)
	r.explainModels(&report)
	report.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	if !r.DryRun {
		interrupted := ctx.Err() != nil
		r.notify(ctx, &report)
		result := report.brief()
		result.Interrupted = interrupted
		if err := r.state.FinishRun(r.id, result, report); err != nil {
			r.fail(&report, fmt.Errorf("could not enter the run in the journal: %w", err))
		}
	}
	return report, nil
}

// fail records a fault that belongs to no job.
func (r *run) fail(report *Report, err error) {
	report.OK, report.Errors = false, append(report.Errors, err.Error())
	r.Log.Error(err.Error())
}

func (r *run) work(ctx context.Context, report *Report) {
	// The short job goes first, so that a long backlog cannot use up its time.
	if r.Only != CompactionJob {
		report.Memory = r.cleanMemory(ctx)
		report.OK = report.Memory.Status != Failed
	}
	if r.Only != MemoryJob {
		report.Import = r.importTranscripts(ctx)
		report.OK = report.OK && (report.Import == nil || report.Import.Status != Failed)
		report.Compaction = r.compact(ctx)
		report.OK = report.OK && report.Compaction.Status != Failed
		if !r.DryRun && report.Compaction.Status == Done {
			r.tendSearchIndex(ctx)
		}
	}
}
