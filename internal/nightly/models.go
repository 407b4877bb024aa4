package nightly

import (
	"time"

	"lcmd/internal/job"
	"lcmd/internal/model"
)

// patienceOf is how long a run waits for servers that are down. A dry run can plan without them.
func patienceOf(opts Options, deadline time.Time) *model.Patience {
	switch {
	case opts.DryRun:
		return nil
	case opts.KeepTrying:
		return model.NewPatience(time.Until(deadline), deadline, opts.Log)
	}
	return model.NewPatience(model.ShortWait, deadline, opts.Log)
}

// bill takes the first model to answer every call of a dry run.
func (r *run) bill(jobs Jobs) (bill model.Bill) {
	if !r.DryRun {
		return r.Models.Budget().Bill()
	}
	price := r.Models.Price()
	if jobs.Memory != nil {
		bill.Dollars += price.Of(jobs.Memory.Cost)
	}
	if jobs.Compaction == nil {
		return bill
	}
	if jobs.Compaction.Batched > 0 {
		price = price.InBatch()
	}
	bill.Dollars += price.Of(jobs.Compaction.Cost)
	return bill
}

// explainModels adds to the last job's notes why a model did not serve, and what its server has shown.
func (r *run) explainModels(report *Report) {
	notes := r.Models.Notes()
	builtinWrote := report.Compaction != nil && report.Compaction.Model == model.Builtin
	// The settings alone can rule a model out, and that is no news on a night with no work.
	serverRuledOut := r.Model.Declined == ""
	if declined := r.Models.NotInherited(); declined != "" && (builtinWrote || serverRuledOut) {
		notes = append(notes, declined)
	}
	if report.Compaction != nil && report.Compaction.Status != job.Skipped {
		report.Compaction.Notes = append(report.Compaction.Notes, notes...)
	} else if report.Memory != nil {
		report.Memory.Notes = append(report.Memory.Notes, notes...)
	}
}
