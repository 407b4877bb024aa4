// Package nightly is one run: it takes the lock, does each job and reports.
// Every way of starting lcmd goes through it.
package nightly

import (
	"context"
	"errors"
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
	models   *models.Chain
}

// Run does the night's jobs. Their faults are in the report; an error means
// that the run could not start.
func Run(ctx context.Context, cfg config.Config, opts Options) (report Report, err error) {
	start := time.Now()
	r := run{Config: cfg, Options: opts, deadline: start.Add(cfg.MaxRunTime), models: models.NewChain(cfg)}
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
