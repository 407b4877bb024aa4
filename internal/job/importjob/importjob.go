// Package importjob is the job that imports transcripts, so that the same night can compact them.
package importjob

import (
	"context"
	"errors"

	"github.com/dustin/go-humanize/english"

	"lcmd/internal/ingest"
	"lcmd/internal/job"
	"lcmd/internal/options"
)

// Report is the job's report. Its JSON form is a public interface.
type Report struct {
	job.Outcome
	ingest.Report
}

// Run returns nil if no paths are set and no hook has left work undone.
func Run(ctx context.Context, night job.Night) *Report {
	opts := options.Ingest(night.Config)
	opts.DryRun = night.DryRun
	if len(night.ImportPaths) == 0 && ingest.Pending(opts) == nil {
		// Compaction reports any fault of the database.
		_ = ingest.Upgrade(ctx, opts)
		_ = ingest.NoteProjects(ctx, opts)
		return nil
	}
	ctx, cancel := context.WithDeadline(ctx, night.Deadline)
	defer cancel()
	imported, err := ingest.Nightly(ctx, opts, night.ImportPaths)
	report := &Report{job.Outcome{Status: job.Done}, imported}
	stoppedEarly := err != nil && errors.Is(err, context.Cause(ctx))
	if stoppedEarly {
		report.Note("The import stopped early. The next run goes on from here.")
	}
	switch {
	case err != nil && !stoppedEarly:
		report.Fail(err.Error())
	case imported.Problems != nil:
		report.Fail("not everything in the transcripts could be read")
	}
	if night.DryRun && imported.Imported > 0 {
		report.Note("The plan for compaction leaves out the messages that are still to be imported.")
	}
	night.Log.Info("import finished",
		"status", report.Status, "files", imported.Files, "imported", imported.Imported, "problems", len(imported.Problems))
	return report
}

// AddTo adds the job's part to the totals of its run.
func (r *Report) AddTo(totals *job.Totals) {
	if r.Imported > 0 {
		totals.Done = append(totals.Done, "imported "+english.Plural(r.Imported, "message", ""))
	}
	if r.Status == job.Failed {
		totals.Failures = append(totals.Failures, "import failed: "+r.Detail)
	}
}
