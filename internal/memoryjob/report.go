package memoryjob

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/model"
	"lcmd/memoryfile"
)

// Status is what became of a file.
type Status string

// The statuses. Proposed means that there is a clean-up, but no safe way to write it.
const (
	Unchanged Status = "unchanged"
	Cleaned   Status = "cleaned"
	Planned   Status = "planned"
	Proposed  Status = "proposed"
	Skipped   Status = "skipped"
	Failed    Status = "failed"
)

// Outcome is the report on one file. Its texts have their secrets masked.
type Outcome struct {
	Standing
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"`
	// ModelError says why the model did not read the file. The rules ran all the same.
	ModelError string              `json:"model_error,omitempty"`
	Changes    []memoryfile.Change `json:"changes,omitempty"`
	Diff       string              `json:"diff,omitempty"`
	Commit     *Commit             `json:"commit,omitempty"`
	// NeedsModel counts, in a run with no model, what only one could judge.
	NeedsModel memoryfile.Backlog `json:"needs_model,omitzero"`
}

// Report is the result of the memory job.
type Report struct {
	Files []Outcome `json:"files"`
	// ChatError says why the conversations could not be searched for rules.
	ChatError string `json:"chat_error,omitempty"`
	model.Cost
}

// Failed reports whether a fault left work undone.
func (r Report) Failed() bool { return slices.ContainsFunc(r.Files, Outcome.isFault) }

// setFailure sorts an error into one that leaves a proposal, one that passes by itself, and a fault.
func (o *Outcome) setFailure(ctx context.Context, err error) {
	isOutOfTime := ctx.Err() != nil && errors.Is(err, ctx.Err())
	switch {
	case errors.Is(err, openclaw.ErrRefused):
		o.Status = Proposed
		o.Detail = fmt.Sprintf("an outside edit would get it dropped from the agent's sessions, and %v", err)
	case errors.Is(err, errElsewhere):
		o.Status = Proposed
		o.Detail = err.Error()
	case isConflict(err), errors.Is(err, errPromoting), isOutOfTime:
		o.Status = Skipped
		o.Detail = fmt.Sprintf("%v; the next run tries again", err)
		o.Changes = nil
	default:
		o.Status = Failed
		o.Detail = err.Error()
		o.Changes = nil
	}
}

func (o Outcome) isFault() bool { return o.Status == Failed || o.ModelError != "" }

func (o Outcome) log(ctx context.Context, log *slog.Logger) {
	level := slog.LevelInfo
	if o.isFault() {
		level = slog.LevelError
	}
	log.Log(ctx, level, "memory file", "path", o.Path, "status", o.Status, "changes", len(o.Changes), "detail", o.Detail+o.ModelError)
}
