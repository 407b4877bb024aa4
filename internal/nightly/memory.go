package nightly

import (
	"context"
	"strings"

	"lcmd/internal/upkeep"
)

func (r *run) cleanMemory(ctx context.Context) *MemoryReport {
	ctx, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()
	keeper := upkeep.New(r.Config, r.state)
	opts := upkeep.Options{Connect: r.client, MaxTokens: r.MaxTokens, DryRun: r.DryRun, Log: r.Log}
	if !r.Model.IsBuiltin() {
		opts.ModelName = r.Model.Provider + "/" + r.Model.Model
	}
	report := &MemoryReport{JobReport: JobReport{Status: Done}, Report: keeper.Run(ctx, opts)}
	switch {
	case len(report.Files) == 0:
		report.Status, report.NotFound = Skipped, true
		report.Detail = "there is no memory file at " + strings.Join(keeper.Places(), " or ")
	case report.Failed():
		report.Status, report.Detail = Failed, "not all of the work on the memory files could be done"
	}
	if r.MaxTokens > 0 && !r.DryRun {
		// The jobs share one budget, and 0 would mean none.
		r.MaxTokens = max(r.MaxTokens-report.PromptTokens-report.ReplyTokens, 1)
	}
	return report
}
