package compactjob

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"lcmd/compaction"
	"lcmd/internal/job"
	"lcmd/internal/model"
)

// Report is the job's report. Its JSON form is a public interface.
type Report struct {
	job.Outcome
	Database string `json:"database"`
	Provider string `json:"provider"`
	compaction.Report
	// Batched counts the calls that were answered in batches, or in a dry run would be.
	Batched int `json:"batched_calls,omitempty"`
	// Damage is what the audits before and after the work found.
	Damage []Damage `json:"damage,omitempty"`
}

// Changed lists the conversations that the job changed. A nil report has none.
func (r *Report) Changed() (changed []compaction.Outcome) {
	if r == nil {
		return nil
	}
	for _, o := range r.Conversations {
		if o.HasChanged() {
			changed = append(changed, o)
		}
	}
	return changed
}

// countUnbettered counts the summaries that a model was to repair and could not, where that is no fault.
func (r *Report) countUnbettered() (count int) {
	if r.Model == model.Builtin {
		return 0
	}
	for _, o := range r.Conversations {
		isExplained := o.Reason == compaction.Fault || o.Reason == compaction.Limit
		for _, step := range o.Steps {
			if step.Rewrites != "" && (step.Model == model.Builtin || step.Error != "" && !isExplained) {
				count++
			}
		}
	}
	return count
}

// AddTo adds the job's part to the totals of its run.
func (r *Report) AddTo(totals *job.Totals) {
	for _, o := range r.Changed() {
		totals.Conversations++
		totals.TokensBefore += o.TokensBefore
		totals.TokensAfter += o.TokensAfter
	}
	if totals.Conversations > 0 {
		totals.Done = append(totals.Done, fmt.Sprintf("compacted %s from %s to %s tokens",
			english.Plural(totals.Conversations, "conversation", ""),
			humanize.Comma(int64(totals.TokensBefore)), humanize.Comma(int64(totals.TokensAfter))))
	}
	inUse := slices.ContainsFunc(r.Conversations, wasInUse)
	if r.Stopped != "" {
		totals.Left = append(totals.Left, "stopped early, as "+r.Stopped)
	} else if inUse {
		totals.Left = append(totals.Left, "left what was in use for later")
	}
	if r.Status == job.Failed {
		totals.Failures = append(totals.Failures, "compaction failed: "+r.Detail)
	}
	totals.InUse = totals.InUse || inUse
	totals.Calls += r.Calls
	totals.ModelTokens += r.PromptTokens + r.ReplyTokens
	totals.Damaged += len(r.Damage)
}

func wasInUse(o compaction.Outcome) bool {
	return o.Reason == compaction.Active || o.Reason == compaction.Busy || o.Reason == compaction.Woke
}
