package compactjob

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"lcmd/internal/model"
	"lcmd/internal/model/batch"
)

// batchSize is how many summaries may wait for batches at once. Each holds its source and notes in memory, some 300 KB.
const batchSize = 100

func (r *run) callsInFlight() int {
	if r.UsesBatches() && !r.DryRun {
		return max(batchSize, r.Concurrency)
	}
	return r.Concurrency
}

// withBatches sends a model's calls in batches, if it can. Without LCMD_BATCH it still collects what was paid for.
func (r *run) withBatches(ctx context.Context, a *account) (_ model.Model, err error) {
	api := a.Batches()
	if api == nil || r.DryRun || !r.Batch && r.countBatches() == 0 {
		return a, nil
	}
	a.batches, err = batch.New(ctx, batch.Options{Ordinary: a, API: api, Records: r.State, OnlyCollect: !r.Batch, Log: r.Log})
	return a.batches, err
}

// closeBatches deletes what the providers need no longer hold, also on a night with nothing to summarize.
func (r *run) closeBatches(ctx context.Context, report *Report, hasFailed bool) {
	if r.DryRun {
		return
	}
	keep := neededLater(report, hasFailed)
	if r.accounts == nil && !hasFailed && ctx.Err() == nil && r.countBatches() > 0 {
		// With no model to reach, the records wait for another night.
		connected, _ := r.Models.Connect(ctx)
		_, _ = r.openAccounts(ctx, connected)
	}
	for _, a := range r.accounts {
		if a.batches == nil {
			continue
		}
		if err := a.batches.Close(ctx, keep); err != nil {
			report.Note(fmt.Sprintf("The next run will try again to delete %v.", err))
		}
	}
	if count := r.countBatches(); count > 0 {
		report.Note(fmt.Sprintf("The provider holds %s for a later run to collect; see `lcmd status`.", english.Plural(count, "batch", "")))
	}
}

// countBatches takes a state that cannot be read for an empty one. The run reports that fault elsewhere.
func (r *run) countBatches() int {
	records, _ := r.State.Batches()
	return len(records)
}

func neededLater(report *Report, hasFailed bool) batch.Keep {
	endedEarly := hasFailed || report.Stopped != ""
	switch {
	case endedEarly && report.Rejected > 0:
		return batch.KeepAll
	case endedEarly || slices.ContainsFunc(report.Conversations, wasInUse):
		return batch.KeepUntaken
	}
	return batch.KeepNone
}

// noteBatches says why ordinary calls were made, or how to pay less for them.
func (r *run) noteBatches(report *Report, a *account, ordinary model.Cost) {
	if ordinary.PromptTokens == 0 {
		return
	}
	name := a.settings.Label()
	switch {
	case !r.Batch:
		if a.Batches() != nil {
			report.Note("Anthropic and OpenAI charge half for summaries that can wait up to a day. LCMD_BATCH=true asks for that.")
		}
	case a.Batches() == nil:
		report.Note(fmt.Sprintf(noBatchesNote, name, model.ErrNoBatches))
	case a.batches.Account().Lacking != nil:
		report.Note(fmt.Sprintf(noBatchesNote, name, a.batches.Account().Lacking))
	case a.batches.Account().Failed > 0:
		done := a.batches.Account()
		report.Note(fmt.Sprintf("Batches kept failing on %s (%s), so ordinary calls were made, at the full price.",
			english.Plural(done.Failed, "request", ""), done.Trouble))
	}
}

const noBatchesNote = "LCMD_BATCH does nothing for %s, as %v. It gets ordinary calls; lcmd knows Anthropic's and OpenAI's."
