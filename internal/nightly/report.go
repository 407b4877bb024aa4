package nightly

import (
	"time"

	"lcmd/compaction"
	"lcmd/internal/memoryjob"
)

// Report is the result of a run. Its JSON form is a public interface.
type Report struct {
	// Run is its number in the journal. A dry run has none.
	Run int64 `json:"run,omitempty"`
	// OK is unset if anything failed or was left undone by a fault.
	OK         bool              `json:"ok"`
	DryRun     bool              `json:"dry_run"`
	StartedAt  time.Time         `json:"started_at"`
	Seconds    float64           `json:"seconds"`
	Memory     *MemoryReport     `json:"memory,omitempty"`
	Import     *ImportReport     `json:"import,omitempty"`
	Compaction *CompactionReport `json:"compaction,omitempty"`
	// Errors are the faults that belong to no job.
	Errors []string `json:"errors,omitempty"`
}

// Status is how a job ended.
type Status string

// The statuses. A job with nothing to do is Done.
const (
	Done    Status = "done"
	Skipped Status = "skipped"
	Failed  Status = "failed"
)

// JobReport is what every job reports.
type JobReport struct {
	Status Status `json:"status"`
	// Detail says why a job was skipped or failed.
	Detail string   `json:"detail,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// NotFound is set if the job found nothing to work on where it looked.
	NotFound bool `json:"-"`
}

// MemoryReport is the report of the memory job.
type MemoryReport struct {
	JobReport
	memoryjob.Report
}

// CompactionReport is the report of the compaction job.
type CompactionReport struct {
	JobReport
	Database string `json:"database"`
	Provider string `json:"provider"`
	compaction.Report
	// Damage is what the quick audits before and after the work found.
	Damage []Damage `json:"damage,omitempty"`
}
