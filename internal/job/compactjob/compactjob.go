// Package compactjob is the job that compacts conversations. It puts the journal, the audits and the holds around package compaction.
package compactjob

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"lcmd/compaction"
	"lcmd/internal/config"
	"lcmd/internal/content"
	"lcmd/internal/job"
	"lcmd/internal/masking"
	"lcmd/internal/model"
	"lcmd/internal/model/batch"
	"lcmd/internal/model/provider"
	"lcmd/store"
	"lcmd/store/repair"
)

// run is the job under way.
type run struct {
	job.Night
	// firstModel is nil until a model is needed, and batches unless one answers in batches.
	firstModel model.Model
	batches    *batch.Model
}

// Run compacts the conversations that are due, between two audits, and then brings the search index up to date.
func Run(ctx context.Context, night job.Night) *Report {
	r := &run{Night: night}
	report := &Report{Database: r.DatabasePath, Provider: r.Model.ProviderName()}
	if !r.Enabled {
		report.Skip("lossless-claw is switched off, by LCM_ENABLED or its `enabled` setting")
		return report
	}
	r.conclude(report, r.compactInto(ctx, report))
	r.addNotes(report)
	if report.Status == job.Failed {
		r.Log.Error("compaction failed", "error", report.Detail)
	}
	if report.Status == job.Done && !r.DryRun {
		r.tendSearchIndex(ctx)
	}
	return report
}

func (r *run) conclude(report *Report, err error) {
	switch {
	case errors.Is(err, store.ErrNotFound) && !r.DatabaseNamed:
		report.Skip("there is no database at " + r.DatabasePath)
		report.NotFound = true
	case errors.Is(err, store.ErrNotFound):
		report.Fail(fmt.Sprintf("%v; correct LCM_DATABASE_PATH, or dbPath in openclaw.json", err))
	case err != nil:
		report.Fail(err.Error())
	case report.Damage != nil:
		report.Fail("the audit found damage; `lcmd doctor --fix` mends it")
	case report.Failed():
		report.Fail("not every conversation could be compacted")
	default:
		report.Status = job.Done
	}
}

// addNotes says who wrote the summaries, where that is not the model that the user chose.
func (r *run) addNotes(report *Report) {
	noneChosen := r.Model.Origin == "" || r.Model.LocalOnly
	if noneChosen && report.Model == model.Builtin && report.Provider == model.Builtin {
		report.Note("No summary model is set, so builtin quoted the key sentences. To use a model, set LCM_SUMMARY_MODEL=ollama/<model>.")
	}
	for _, outage := range report.Outages {
		report.Note(fmt.Sprintf("A fallback model took over: %s.", outage))
	}
	if n := report.StandIns(); n > 0 {
		report.Note(fmt.Sprintf("builtin wrote %d of the summaries, as %s had failed on their sources in three earlier runs.",
			n, report.Model))
	}
	if n := report.countUnbettered(); n > 0 {
		report.Note(fmt.Sprintf("%s was asked to better %s. Its answers failed the checks or kept too little, so builtin's text stays.",
			report.Model, english.Plural(n, "older summary", "older summaries")))
	}
}

func (r *run) compactInto(ctx context.Context, report *Report) (err error) {
	db, err := store.Open(ctx, r.DatabasePath, Journalled(r.State, r.Run))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	auditor, err := repair.Open(ctx, db.Path(), store.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, auditor.Close()) }()
	if err := r.openingAudit(ctx, auditor, report); err != nil {
		return err
	}
	r.Compaction.Spared, err = r.spared(ctx, auditor, report)
	if err != nil {
		return err
	}
	if err := r.selectSessions(ctx, report); err != nil {
		return err
	}
	if r.Model.Err != nil && r.Fallbacks == nil {
		return r.Model.Err
	}
	r.Log.Info("compaction started", "database", db.Path(), "provider", report.Provider, "model", r.Model.Name(), "dry_run", r.DryRun)
	r.Compaction.FallBackToBuiltin = slices.ContainsFunc(r.Fallbacks, config.Model.IsBuiltin)
	finder := masking.Finder{
		Content: content.Reader{DB: auditor.Reader, FilesDir: r.LargeFilesDir},
		Cache:   &masking.Cache{StateDir: r.StateDir, Save: !r.DryRun},
	}
	work := compaction.Job{
		Store: db, Auditor: auditor, Settings: r.Compaction, Drafts: r.State,
		Connect:     func(ctx context.Context) ([]model.Model, error) { return r.summaryModels(ctx, report) },
		Secrets:     finder.SecretsOf,
		ModelName:   r.Models.Name(),
		Concurrency: r.Concurrency, Deadline: r.deadline(), MaxTokens: r.MaxTokens,
		DryRun: r.DryRun, Log: r.Log, Progress: r.Progress,
	}
	report.Report, err = work.Run(ctx)
	r.closeBatches(ctx, report, err != nil)
	if err == nil && r.DryRun {
		err = r.estimateOnceIdle(ctx, work, report)
	}
	if !store.Unusable(err) {
		err = errors.Join(err, r.closingAudit(ctx, auditor, report))
	}
	return err
}

// summaryModels returns the models to try, or none for builtin.
func (r *run) summaryModels(ctx context.Context, report *Report) ([]model.Model, error) {
	models, err := r.Models.Connect(ctx)
	switch {
	case err != nil && r.Compaction.FallBackToBuiltin && ctx.Err() == nil:
		report.Provider = model.Builtin
	case err != nil && r.DryRun && ctx.Err() == nil:
		report.Note(fmt.Sprintf("A real run would fail now: %v.", err))
		return r.withBatches(ctx, []model.Model{unreachable{r.Model.Options, err}})
	case err != nil:
		return nil, err
	case models == nil && !r.Model.IsBuiltin():
		report.Provider = model.Builtin
	}
	for _, err := range r.Models.Unusable() {
		report.Note(fmt.Sprintf("One of the configured models was passed over: %v.", err))
	}
	return r.withBatches(ctx, models)
}

// unreachable lets a dry run plan for a model whose server is down.
type unreachable struct {
	opts provider.Options
	err  error
}

func (m unreachable) Name() string { return m.opts.Name() }
func (m unreachable) Window() int  { return m.opts.Window }

func (m unreachable) Complete(context.Context, model.Request) (model.Reply, error) {
	return model.Reply{}, m.err
}
