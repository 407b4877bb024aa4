package compactjob

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"lcmd/internal/model"
	"lcmd/internal/model/batch"
	"lcmd/internal/model/provider"
)

// batchAPIOf returns nil for a model that has none.
func batchAPIOf(m model.Model) model.BatchAPI {
	if client, isClient := m.(*provider.Client); isClient {
		return client.Batches()
	}
	return nil
}

// deadline leaves a tenth of the run for embedding, as waiting for batches could take all of it every night.
func (r *run) deadline() time.Time {
	if r.Batch && r.Embedding != nil {
		return r.Deadline.Add(-r.MaxRunTime / 10)
	}
	return r.Deadline
}

// withBatches has the first model that can do so answer in batches. Without LCMD_BATCH it still collects what was paid for.
func (r *run) withBatches(ctx context.Context, models []model.Model) (_ []model.Model, err error) {
	if len(models) > 0 {
		r.firstModel = models[0]
	}
	if r.DryRun || !r.Batch && !r.State.HasBatches() {
		return models, nil
	}
	for i, m := range models {
		if api := batchAPIOf(m); api != nil {
			r.batches, err = r.openBatches(ctx, m, api)
			models[i] = r.batches
			break
		}
	}
	return models, err
}

func (r *run) openBatches(ctx context.Context, m model.Model, api model.BatchAPI) (*batch.Model, error) {
	return batch.Open(ctx, batch.Options{
		Ordinary: m, API: api, Records: r.State, Budget: r.Models.Budget(), Patience: r.Models.Patience(),
		OnlyCollect: !r.Batch, Log: r.Log,
	})
}

// closeBatches says what went through batches, and why anything did not.
func (r *run) closeBatches(ctx context.Context, report *Report, hasFailed bool) {
	if r.DryRun {
		r.planBatches(report)
		return
	}
	seenTo := map[string]bool{}
	if r.batches == nil {
		r.adviseOnBatches(report)
	} else {
		seenTo[r.batches.API.Server()] = true
		settleBatches(r.batches, report)
	}
	if !hasFailed && ctx.Err() == nil && r.countBatches() > 0 {
		r.collectTheRest(ctx, seenTo, report)
	}
	if count := r.countBatches(); count > 0 {
		report.Note(fmt.Sprintf("A later run will see to %s at the provider; see `lcmd status`.", english.Plural(count, "batch", "")))
	}
}

// collectTheRest is for the servers that got no request: all on a night with nothing to
// summarize, or that of a fallback which once stood in. What it cannot reach waits for another night.
func (r *run) collectTheRest(ctx context.Context, seenTo map[string]bool, report *Report) {
	connected, _ := r.Models.Connect(ctx)
	for _, m := range connected {
		api := batchAPIOf(m)
		if api == nil || seenTo[api.Server()] {
			continue
		}
		seenTo[api.Server()] = true
		if batches, err := r.openBatches(ctx, m, api); err == nil {
			settleBatches(batches, report)
		}
	}
}

// countBatches counts those that a run can collect. If the state cannot be read, the run reports that elsewhere.
func (r *run) countBatches() (count int) {
	records, _ := r.State.Batches()
	for _, record := range records {
		if r.CanCollect(record) {
			count++
		}
	}
	return count
}

// wouldBatch takes the first model to answer every call of a dry run.
func (r *run) wouldBatch() bool {
	_, isUnreachable := r.firstModel.(unreachable)
	return r.Batch && (batchAPIOf(r.firstModel) != nil || isUnreachable && r.Model.MayHaveBatches())
}

func (r *run) planBatches(report *Report) {
	if r.wouldBatch() {
		report.Batched = report.Calls
		return
	}
	r.adviseOnBatches(report)
}

const noBatchesNote = "LCMD_BATCH does nothing for %s, as %v. It gets ordinary calls."

// adviseOnBatches is for a night of ordinary calls.
func (r *run) adviseOnBatches(report *Report) {
	switch {
	case report.Calls == 0:
	case r.Batch:
		report.Note(fmt.Sprintf(noBatchesNote, r.firstModel.Name(), model.ErrNoBatches))
	case batchAPIOf(r.firstModel) != nil:
		report.Note("Anthropic and OpenAI charge half for summaries that can wait up to a day. LCMD_BATCH=true asks for that.")
	}
}

func settleBatches(batches *batch.Model, report *Report) {
	account, err := batches.Close()
	if err != nil {
		report.Note(fmt.Sprintf("The next run will try again to delete a batch: %v.", err))
	}
	report.Batched += account.Collected
	report.Cost.Add(account.Unused)
	if unused := account.Unused.Calls; unused > 0 {
		report.Note(fmt.Sprintf("This run had no use for %s from batches. Any whose conversation is unfinished is kept.",
			english.Plural(unused, "answer", "")))
	}
	if account.Lacking != nil {
		report.Note(fmt.Sprintf(noBatchesNote, batches.Name(), account.Lacking))
	}
	if account.Failed > 0 {
		report.Note(fmt.Sprintf("Batches kept failing on %s (%s), so ordinary calls were made, at the full price.",
			english.Plural(account.Failed, "request", ""), account.Trouble))
	}
}
