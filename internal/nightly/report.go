package nightly

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lcmd/internal/job/plugincheck"
	"lcmd/internal/memoryjob"
	"lcmd/internal/model"
	"lcmd/internal/state"
)

// Report is the result of a run. Its JSON form is a public interface.
type Report struct {
	// Run is its number in the journal. A dry run has none.
	Run int64 `json:"run,omitempty"`
	// OK is unset if anything failed or was left undone by a fault.
	OK        bool      `json:"ok"`
	DryRun    bool      `json:"dry_run"`
	StartedAt time.Time `json:"started_at"`
	Seconds   float64   `json:"seconds"`
	Jobs
	// Bill covers all the jobs, at the prices in OpenClaw's config. In a dry run it is an estimate.
	model.Bill
	// Plugin is set if OpenClaw runs without lossless-claw.
	Plugin *plugincheck.Absence `json:"plugin,omitempty"`
	// Errors are the faults that belong to no job.
	Errors []string `json:"errors,omitempty"`
}

// MemoryFiles lists what became of each memory file.
func (r Report) MemoryFiles() []memoryjob.Outcome {
	if r.Memory == nil {
		return nil
	}
	return r.Memory.Files
}

// result is the run as the journal lists it.
func (r Report) result() state.Result {
	totals := r.Totals()
	phrases := slices.Concat(totals.Failures, r.Errors, totals.Done, totals.Left)
	return state.Result{
		OK: r.OK, Seconds: r.Seconds, Headline: cmp.Or(strings.Join(phrases, "; "), "nothing to do"),
		TokensBefore: totals.TokensBefore, TokensAfter: totals.TokensAfter, Calls: totals.Calls,
	}
}
