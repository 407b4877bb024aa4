package nightly

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lcmd/compaction"
	"lcmd/internal/config"
	"lcmd/internal/model"
	"lcmd/internal/model/provider"
	"lcmd/internal/recall"
	"lcmd/store"
)

func (r *run) compact(ctx context.Context) *CompactionReport {
	report := &CompactionReport{Database: r.DatabasePath, Provider: r.Model.Provider}
	if !r.Enabled {
		report.Status, report.Detail = Skipped, "lossless-claw is switched off, by LCM_ENABLED or its `enabled` setting"
		return report
	}
	err := r.compactInto(ctx, report)
	switch {
	case errors.Is(err, store.ErrNotFound) && !r.DatabaseNamed:
		report.Status, report.Detail, report.NotFound = Skipped, "there is no database at "+r.DatabasePath, true
	case errors.Is(err, store.ErrNotFound):
		report.Status, report.Detail = Failed, fmt.Sprintf("%v; correct LCM_DATABASE_PATH, or dbPath in openclaw.json", err)
	case err != nil:
		report.Status, report.Detail = Failed, err.Error()
	case report.Damage != nil:
		report.Status, report.Detail = Failed, "the audit found damage; `lcmd doctor --fix` mends it"
	case report.Failed():
		report.Status, report.Detail = Failed, "not every conversation could be compacted"
	default:
		report.Status = Done
	}
	if report.Model == model.Builtin && report.Provider == model.Builtin && (r.Model.Origin == "" || r.Model.LocalOnly) {
		report.Notes = append(report.Notes, "No summary model is set, so builtin quoted the key sentences. "+switchToModel)
	}
	for _, outage := range report.Outages {
		report.Notes = append(report.Notes, fmt.Sprintf("A fallback model took over: %s.", outage))
	}
	if n := report.StandIns(); n > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("builtin wrote %d of the summaries, as %s had failed on their sources in three earlier runs.", n, report.Model))
	}
	if report.Status == Failed {
		r.Log.Error("compaction failed", "error", report.Detail)
	}
	return report
}

const switchToModel = "To use a model, set LCM_SUMMARY_MODEL=ollama/<model>."

func (r *run) compactInto(ctx context.Context, report *CompactionReport) (err error) {
	db, err := OpenJournalled(ctx, r.DatabasePath, r.state, r.id)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := r.openingAudit(ctx, db, report); err != nil {
		return err
	}
	if r.Compaction.Spared, err = r.spared(ctx, db, report); err != nil {
		return err
	}
	if r.Model.Err != nil && r.Fallbacks == nil {
		return r.Model.Err
	}
	r.Log.Info("compaction started", "database", db.Path(), "provider", r.Model.Provider, "model", r.Model.Name(), "dry_run", r.DryRun)
	r.Compaction.FallBackToBuiltin = slices.ContainsFunc(r.Fallbacks, config.Model.IsBuiltin)
	report.Report, err = compaction.Job{
		Store: db, Settings: r.Compaction, Ledger: r.state,
		Connect:     func(ctx context.Context) ([]compaction.Model, error) { return r.summaryModels(ctx, report) },
		Secrets:     recall.SecretsIn(db, r.Config, &recall.Findings{Save: !r.DryRun}),
		ModelName:   r.models.Name(),
		Concurrency: r.Concurrency, Deadline: r.deadline, MaxTokens: r.MaxTokens,
		DryRun: r.DryRun, Log: r.Log, Progress: r.Progress,
	}.Run(ctx)
	if !store.Unusable(err) {
		err = errors.Join(err, r.closingAudit(ctx, db, report))
	}
	return err
}

// summaryModels returns the models to try, or none for builtin.
func (r *run) summaryModels(ctx context.Context, report *CompactionReport) (models []compaction.Model, err error) {
	clients, err := r.models.Connect(ctx)
	switch {
	case err != nil && r.Compaction.FallBackToBuiltin && ctx.Err() == nil:
		report.Provider = model.Builtin
	case err != nil && r.DryRun && ctx.Err() == nil:
		report.Notes = append(report.Notes, fmt.Sprintf("A real run would fail now: %v.", err))
		return []compaction.Model{unreachable{r.Model.Options, err}}, nil
	case err != nil:
		return nil, err
	case clients == nil && !r.Model.IsBuiltin():
		report.Provider = model.Builtin
	}
	for _, err := range r.models.Unusable() {
		report.Notes = append(report.Notes, fmt.Sprintf("One of the configured models was passed over: %v.", err))
	}
	for _, client := range clients {
		models = append(models, client)
	}
	return models, nil
}

// unreachable lets a dry run plan for a model whose server is down.
type unreachable struct {
	opts provider.Options
	err  error
}

func (m unreachable) Name() string { return m.opts.Name() }
func (m unreachable) Window() int  { return m.opts.Window }

func (m unreachable) Complete(context.Context, compaction.Request) (compaction.Reply, error) {
	return compaction.Reply{}, m.err
}
