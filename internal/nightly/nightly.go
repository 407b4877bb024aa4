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

	budget *llm.Budget

	connecting sync.Once
	clients    []*llm.Client
	// unusable says why each of the other configured models is not among clients.
	unusable []error
}

// modelName names the chosen model, or is empty for builtin.
func (r *run) modelName() string {
	if r.Model.IsBuiltin() {
		return ""
	}
	return r.Model.Provider + "/" + r.Model.Name()
}

// connect reaches the model and its fallbacks, once for both jobs. It returns
// an error only if some were configured and none can be used.
func (r *run) connect(ctx context.Context) ([]*llm.Client, error) {
	r.connecting.Do(func() {
		if r.Model.IsBuiltin() {
			return
		}
		models := append([]config.Model{r.Model}, r.Fallbacks...)
		clients, errs := make([]*llm.Client, len(models)), make([]error, len(models))
		var all sync.WaitGroup
		for i, model := range models {
			if model.Budget, errs[i] = r.budget, model.Err; model.Err == nil && !model.IsBuiltin() {
				all.Go(func() { clients[i], errs[i] = llm.Connect(ctx, model.Options) })
			}
		}
		all.Wait()
		for i, err := range errs {
			if err == nil && clients[i] != nil {
				r.clients = append(r.clients, clients[i])
			} else if err != nil && !errors.Is(err, llm.ErrHosted) {
				r.unusable = append(r.unusable, err)
			}
		}
	})
	if r.clients == nil {
		return nil, errors.Join(r.unusable...)
	}
	return r.clients, nil
}

// Run does the night's jobs. Their faults are in the report; an error means
// that the run could not start.
func Run(ctx context.Context, cfg config.Config, opts Options) (report Report, err error) {
	start := time.Now()
	r := run{Config: cfg, Options: opts, deadline: start.Add(cfg.MaxRunTime), budget: llm.NewBudget(cfg.MaxTokens)}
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
