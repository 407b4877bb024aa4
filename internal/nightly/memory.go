package nightly

import (
	"context"
	"strings"

	"lcmd/internal/memoryjob"
)

func (r *run) cleanMemory(ctx context.Context) *MemoryReport {
	ctx, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()
	keeper := memoryjob.New(r.Config, r.state)
	opts := memoryjob.Options{ModelName: r.models.Name(), Connect: r.models.Connect, DryRun: r.DryRun, Log: r.Log}
	report := &MemoryReport{JobReport: JobReport{Status: Done}, Report: keeper.Run(ctx, opts)}
	switch {
	case len(report.Files) == 0:
		report.Status, report.NotFound = Skipped, true
		report.Detail = "there is no memory file at " + strings.Join(keeper.Places(), " or ")
	case report.Failed():
		report.Status, report.Detail = Failed, "not all of the work on the memory files could be done"
	}
	return report
}
