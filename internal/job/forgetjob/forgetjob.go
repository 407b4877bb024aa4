// Package forgetjob is the job that removes the sessions which are past LCMD_RETENTION.
// It also clears away the traces that a killed `lcmd forget` has left.
package forgetjob

import (
	"context"
	"time"

	"github.com/dustin/go-humanize/english"

	"lcmd/internal/forget"
	"lcmd/internal/job"
	"lcmd/internal/options"
	"lcmd/store"
)

// Report is the job's report. Its JSON form is a public interface.
type Report struct {
	job.Outcome
	*forget.Plan
}

// Run returns nil if no rule is set and nothing is unfinished, and in a run that is limited to some sessions.
func Run(ctx context.Context, night job.Night) *Report {
	if night.Compaction.Only != nil || night.Retention == nil && !night.State.HasErasures() {
		return nil
	}
	f := forget.Forgetter{Options: options.Forget(night.Config, 0, night.Log), State: night.State}
	plan, err := f.PlanRetention(ctx, night.Retention, time.Now())
	if store.IsAbsent(err) || err == nil && night.Retention == nil && !plan.Unfinished {
		return nil
	}
	if err == nil && plan.HasWork() && !night.DryRun {
		err = f.Apply(ctx, plan)
	}
	report := &Report{job.Outcome{Status: job.Done}, plan}
	switch {
	case err != nil:
		report.Fail(err.Error())
	case !plan.OK:
		report.Fail("not every session could be removed")
	}
	if night.DryRun && plan.Changes() {
		report.Note("The plan for compaction still counts the sessions that would go.")
	}
	return report
}

// AddTo adds the job's part to the totals of its run.
func (r *Report) AddTo(totals *job.Totals) {
	if sessions := r.Sessions(); r.Done && sessions > 0 {
		totals.Done = append(totals.Done, "forgot "+english.Plural(sessions, "session", ""))
	}
	if r.Status == job.Failed {
		totals.Failures = append(totals.Failures, "retention failed: "+r.Detail)
	}
}
