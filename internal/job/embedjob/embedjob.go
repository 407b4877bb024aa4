// Package embedjob is the job that embeds what was said and the memory notes, for a search by meaning.
package embedjob

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"lcmd/internal/job"
	"lcmd/internal/model"
	"lcmd/internal/options"
	"lcmd/internal/recall"
	"lcmd/internal/search"
	"lcmd/store"
)

// Report is the job's report. Its JSON form is a public interface.
type Report struct {
	job.Outcome
	Model string `json:"model"`
	search.Embedded
}

// Run returns nil if no embedding model is set. A run that is confined to some sessions embeds none.
func Run(ctx context.Context, night job.Night) *Report {
	opts := options.Recall(night.Config)
	opts.KeepIndex = true
	if !opts.Models.Embedding.IsSet() || night.Compaction.Only != nil {
		return nil
	}
	report := &Report{Outcome: job.Outcome{Status: job.Done}, Model: opts.Models.Embedding.Name}
	if night.DryRun {
		report.Skip("a real run embeds what is new with " + report.Model)
		return report
	}
	ctx, cancel := context.WithDeadline(ctx, night.Deadline)
	defer cancel()
	l, err := recall.Open(ctx, opts)
	if err == nil {
		report.Embedded, err = l.Embed(ctx, night.Models)
		err = errors.Join(err, l.Close())
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		report.Skip("there is no database at " + night.DatabasePath)
	case errors.Is(err, model.ErrTokenLimit):
		report.Note(fmt.Sprintf("Embedding stopped, as %v. The next run goes on from here.", err))
	case err != nil && ctx.Err() != nil:
		report.Note("Embedding stopped early. The next run goes on from here.")
	case err != nil:
		report.Fail(err.Error())
		night.Log.Error("embedding failed", "error", err)
	}
	if report.Refused > 0 {
		refused := english.Plural(report.Refused, "passage", "")
		report.Note(fmt.Sprintf("%s refused %s, which only a search by words finds.", report.Model, refused))
	}
	night.Log.Info("embedding finished", "status", report.Status, "passages", report.Passages, "left", report.Left)
	return report
}

// AddTo adds the job's part to the totals of its run.
func (r *Report) AddTo(totals *job.Totals) {
	totals.Calls += r.Calls
	totals.ModelTokens += r.Tokens
	if r.Passages > 0 {
		totals.Done = append(totals.Done, "embedded "+english.Plural(r.Passages, "passage", ""))
	}
	switch {
	case r.Status == job.Failed:
		totals.Failures = append(totals.Failures, "embedding failed: "+r.Detail)
	case r.Left > 0:
		totals.Left = append(totals.Left, english.Plural(r.Left, "message", "")+" left to embed")
	}
}
