// Package job is what the jobs of a night have in common. Each job is a package
// below this one, with a function that takes a Night and returns its report.
package job

import (
	"log/slog"
	"slices"
	"time"

	"lcmd/internal/config"
	"lcmd/internal/model"
	"lcmd/internal/notify"
	"lcmd/internal/state"
)

// Night is what a run gives to each of its jobs.
type Night struct {
	config.Config
	// Run is the run's number in the journal, and 0 in a dry run.
	Run    int64
	DryRun bool
	// Deadline is when the run's time is up.
	Deadline time.Time
	State    *state.State
	// Models has one token ceiling for all of the jobs.
	Models *model.Connector
	Log    *slog.Logger
	// Progress is told how many summaries are finished, of how many known so far.
	Progress func(done, total int)
}

// Status is how a job ended.
type Status string

// The statuses. A job with nothing to do is Done.
const (
	Done    Status = "done"
	Skipped Status = "skipped"
	Failed  Status = "failed"
)

// Outcome is the part that every job's report has.
type Outcome struct {
	Status Status `json:"status"`
	// Detail says why a job was skipped or failed.
	Detail string   `json:"detail,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// NotFound is set if the job found nothing to work on where it looked.
	NotFound bool `json:"-"`
}

// Skip records why the job did nothing.
func (o *Outcome) Skip(detail string) { o.Status, o.Detail = Skipped, detail }

// Fail records why the job failed.
func (o *Outcome) Fail(detail string) { o.Status, o.Detail = Failed, detail }

// Note adds advice for the user, once.
func (o *Outcome) Note(text string) {
	if !slices.Contains(o.Notes, text) {
		o.Notes = append(o.Notes, text)
	}
}

// Report is a job's report.
type Report interface {
	// AddTo adds the job's part to the totals of its run.
	AddTo(*Totals)
}

// Totals are a run in brief, for the journal and for monitoring. They quote no conversation and no memory file.
type Totals struct {
	// Failures, Done and Left are the phrases of the run's headline.
	Failures, Done, Left []string
	// InUse is set if work was left because it was in use, so that a later try may succeed.
	InUse              bool
	Calls, ModelTokens int
	// Conversations counts those that changed. TokensBefore and TokensAfter add up their contexts.
	Conversations, TokensBefore, TokensAfter int
	Damaged                                  int
	MemoryFiles                              []notify.File
}
