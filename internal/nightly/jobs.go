package nightly

import (
	"context"
	"slices"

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

// The stages of a night, in their order. The memory job sees the day's messages, and a long backlog cannot use up its time.
const (
	intake = iota
	short
	long
)

// Jobs has a report for each job that has run.
type Jobs struct {
	Memory     *cleanjob.Report   `json:"memory,omitempty"`
	Import     *importjob.Report  `json:"import,omitempty"`
	Retention  *forgetjob.Report  `json:"retention,omitempty"`
	Compaction *compactjob.Report `json:"compaction,omitempty"`
	Embedding  *embedjob.Report   `json:"embedding,omitempty"`
}

// list is the night's jobs, in the order of the headline. Those of one stage also run in this order.
func (j *Jobs) list() []listedJob {
	return []listedJob{
		listed(CompactionPart, intake, importjob.Run, &j.Import),
		listed(CompactionPart, intake, forgetjob.Run, &j.Retention),
		listed(CompactionPart, long, compactjob.Run, &j.Compaction),
		listed(CompactionPart, long, embedjob.Run, &j.Embedding),
		listed(MemoryPart, short, cleanjob.Run, &j.Memory),
	}
}

// listedJob is a job together with the place of its report.
type listedJob struct {
	part  string
	stage int
	run   func(context.Context, job.Night)
	// report is nil unless the job has run.
	report job.Report
}

func listed[R interface {
	job.Report
	comparable
}](part string, stage int, run func(context.Context, job.Night) R, report *R) listedJob {
	entry := listedJob{part: part, stage: stage, run: func(ctx context.Context, night job.Night) { *report = run(ctx, night) }}
	var none R
	if *report != none {
		entry.report = *report
	}
	return entry
}

// run does the jobs of one part or, with "", of all.
func (j *Jobs) run(ctx context.Context, night job.Night, only string) {
	jobs := j.list()
	slices.SortStableFunc(jobs, func(a, b listedJob) int { return a.stage - b.stage })
	for _, entry := range jobs {
		if only == "" || only == entry.part {
			entry.run(ctx, night)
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
