package nightly

import (
	"context"

	"lcmd/internal/job"
	"lcmd/internal/job/cleanjob"
	"lcmd/internal/job/compactjob"
	"lcmd/internal/job/embedjob"
	"lcmd/internal/job/forgetjob"
	"lcmd/internal/job/importjob"
)

// The parts of a night, as `--only` names them.
const (
	MemoryPart     = "memory"
	CompactionPart = "compaction"
)

// parts are in the order in which they run. The short one goes first, so that a long backlog cannot use up its time.
var parts = []string{MemoryPart, CompactionPart}

// Jobs has a report for each job that has run.
type Jobs struct {
	Memory     *cleanjob.Report   `json:"memory,omitempty"`
	Import     *importjob.Report  `json:"import,omitempty"`
	Retention  *forgetjob.Report  `json:"retention,omitempty"`
	Compaction *compactjob.Report `json:"compaction,omitempty"`
	Embedding  *embedjob.Report   `json:"embedding,omitempty"`
}

// list is the night's jobs, in the order of the headline. Those of one part also run in this order.
func (j *Jobs) list() []listedJob {
	return []listedJob{
		listed(CompactionPart, importjob.Run, &j.Import),
		listed(CompactionPart, forgetjob.Run, &j.Retention),
		listed(CompactionPart, compactjob.Run, &j.Compaction),
		listed(CompactionPart, embedjob.Run, &j.Embedding),
		listed(MemoryPart, cleanjob.Run, &j.Memory),
	}
}

// listedJob is a job together with the place of its report.
type listedJob struct {
	part string
	run  func(context.Context, job.Night)
	// report is nil unless the job has run.
	report job.Report
}

func listed[R interface {
	job.Report
	comparable
}](part string, run func(context.Context, job.Night) R, report *R) listedJob {
	entry := listedJob{part: part, run: func(ctx context.Context, night job.Night) { *report = run(ctx, night) }}
	var none R
	if *report != none {
		entry.report = *report
	}
	return entry
}

// run does the jobs of one part or, with "", of all.
func (j *Jobs) run(ctx context.Context, night job.Night, only string) {
	for _, part := range parts {
		for _, entry := range j.list() {
			if entry.part == part && (only == "" || only == part) {
				entry.run(ctx, night)
			}
		}
	}
}

// Totals sums up the jobs that have run.
func (j Jobs) Totals() job.Totals {
	var totals job.Totals
	for _, entry := range j.list() {
		if entry.report != nil {
			entry.report.AddTo(&totals)
		}
	}
	return totals
}
