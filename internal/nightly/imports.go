package nightly

import (
	"context"
	"errors"

	"lcmd/internal/ingest"
)

// ImportReport is the report of the import that comes before compaction.
type ImportReport struct {
	JobReport
	ingest.Report
}

// importTranscripts returns nil if no paths are set and no hook has left work undone.
func (r *run) importTranscripts(ctx context.Context) *ImportReport {
	opts := ingest.OptionsFrom(r.Config)
	opts.DryRun = r.DryRun
	if len(r.ImportPaths) == 0 && ingest.Owed(opts) == nil {
		_ = ingest.NoteProjects(ctx, opts) // compaction reports any fault of the database
		return nil
	}
	ctx, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()
	imported, err := ingest.Nightly(ctx, opts, r.ImportPaths)
	report := &ImportReport{JobReport{Status: Done}, imported}
	switch {
	case err != nil && errors.Is(err, context.Cause(ctx)):
		report.Notes = append(report.Notes, "The import stopped early. The next run goes on from here.")
	case err != nil:
		report.Status, report.Detail = Failed, err.Error()
	}
	if imported.Problems != nil && report.Status != Failed {
		report.Status, report.Detail = Failed, "not everything in the transcripts could be read"
	}
	if r.DryRun && imported.Imported > 0 {
		report.Notes = append(report.Notes, "The plan for compaction leaves out the messages that are still to be imported.")
	}
	r.Log.Info("import finished", "status", report.Status, "files", imported.Files, "imported", imported.Imported, "problems", len(imported.Problems))
	return report
}
