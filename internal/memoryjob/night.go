package memoryjob

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"lcmd/internal/gitfile"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/model"
	"lcmd/memoryfile"
)

// Options shape one night's run.
type Options struct {
	// ModelName is empty if only the rules are to run.
	ModelName string
	// Connect is called when there is something to ask. It returns the models
	// in the order in which to try them, which may be none.
	Connect func(context.Context) ([]model.Model, error)
	// DryRun writes nothing and asks nothing.
	DryRun bool
	Log    *slog.Logger
}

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
}

// Report is the result of the memory job.
type Report struct {
	Files []Outcome `json:"files"`
	model.Cost
}

// Failed reports whether a fault left work undone.
func (r Report) Failed() bool {
	for _, o := range r.Files {
		if o.Status == Failed || o.ModelError != "" {
			return true
		}
	}
	return false
}

// night is a run under way.
type night struct {
	*Keeper
	Options
	usage model.Usage
	// chain is nil until there is something to ask.
	chain *model.Chain
}

// Run cleans each file. One that fails does not stop the others. When ctx ends
// the model is no longer asked, but the rules still run.
func (k *Keeper) Run(ctx context.Context, opts Options) Report {
	n, report := &night{Keeper: k, Options: opts}, Report{Files: []Outcome{}}
	for _, f := range k.files() {
		var outcome Outcome
		var err error
		// An agent that has just written is seldom still writing.
		for range 3 {
			if outcome, err = n.clean(ctx, f); !isConflict(err) {
				break
			}
		}
		switch {
		case err == nil:
		case errors.Is(err, openclaw.ErrRefused):
			outcome.Status, outcome.Detail = Proposed, fmt.Sprintf("an outside edit would get it dropped from the agent's sessions, and %v", err)
		case errors.Is(err, errElsewhere):
			outcome.Status, outcome.Detail = Proposed, err.Error()
		case isConflict(err), errors.Is(err, errPromoting), ctx.Err() != nil && errors.Is(err, ctx.Err()):
			outcome.Status, outcome.Detail, outcome.Changes = Skipped, fmt.Sprintf("%v; the next run tries again", err), nil
		default:
			outcome.Status, outcome.Detail, outcome.Changes = Failed, err.Error(), nil
		}
		if outcome.Path = f.Path; outcome.Status != Failed {
			outcome.Standing = k.standing(f, outcome.Status == Proposed)
			outcome.Load.Cut = nil
		}
		level := slog.LevelInfo
		if outcome.Status == Failed || outcome.ModelError != "" {
			level = slog.LevelError
		}
		opts.Log.Log(ctx, level, "memory file", "path", f.Path, "status", outcome.Status, "changes", len(outcome.Changes), "detail", outcome.Detail+outcome.ModelError)
		report.Files = append(report.Files, outcome)
	}
	for _, lost := range k.lostWorkspaces() {
		opts.Log.Warn("memory file", "path", lost.Path, "status", Skipped, "detail", lost.Warning)
		report.Files = append(report.Files, Outcome{Standing: lost, Status: Skipped, Detail: "its workspace cannot be found"})
	}
	report.Cost = n.usage.Cost
	return report
}

func isConflict(err error) bool {
	return errors.Is(err, memoryfile.ErrChanged) || errors.Is(err, openclaw.ErrConflict)
}

func (n *night) clean(ctx context.Context, f file) (Outcome, error) {
	o, err := n.open(f)
	if err == nil && !n.DryRun {
		err = o.recover()
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Status: Unchanged}
	byRules := memoryfile.Clean(o.content, o.record.Protected)
	if err := n.review(ctx, o, byRules.Content); errors.Is(err, model.ErrTokenLimit) || err != nil && ctx.Err() != nil {
		outcome.Detail = "the run reached a limit before the model had read it"
	} else if err != nil && n.DryRun {
		outcome.Detail = fmt.Sprintf("a real run could not ask the model now: %v", err)
	} else if err != nil {
		outcome.ModelError = err.Error()
	}
	result, onModelsWord := o.withFindings(byRules)
	if result.Changes == nil {
		return outcome, nil
	}
	outcome.Changes = masked(result.Changes, o.masker())
	if n.DryRun {
		outcome.Status, outcome.Diff = Planned, maskedDiff(o.content, result.Content)
		if verdict, err := o.verdict(); err == nil {
			return outcome, o.obstacle(verdict)
		}
		return outcome, nil
	}
	if len(o.record.Reviewed) > 0 && o.record.Reviewed[0] == n.fingerprint(byRules.Content) {
		// Our own edit gives the model nothing new to read.
		o.record.Reviewed = []string{n.fingerprint(result.Content), o.record.Reviewed[0]}
	}
	var doubts []memoryfile.Change
	for _, p := range memoryfile.Doubts(result.Content, o.record.Findings, o.record.Protected) {
		doubts = append(doubts, p.Changes...)
	}
	message := o.commitMessage("Clean", o.quotable(result.Changes, result.Content), o.quotable(doubts, result.Content))
	commit, err := o.write(ctx, message, result.Content, "")
	if err != nil {
		return outcome, err
	}
	outcome.Status, outcome.Commit = Cleaned, o.describe(commit)
	if onModelsWord > 0 {
		o.record.Spent, o.record.SpentAt = o.record.spent()+onModelsWord, time.Now()
		err = o.save()
	}
	return outcome, err
}

// spent returns how many changes tonight's runs have made on a model's word.
func (r record) spent() int {
	const night = 12 * time.Hour
	if time.Since(r.SpentAt) > night {
		return 0
	}
	return r.Spent
}

// withFindings adds to the rules' work what code can justify of the model's findings, and counts that.
func (o *opened) withFindings(byRules memoryfile.Result) (memoryfile.Result, int) {
	justified := memoryfile.Justify(byRules.Content, o.record.Findings, o.record.Protected, o.settings.MaxRemovals, o.record.spent(), time.Now())
	if justified.Changes == nil {
		return byRules, 0
	}
	last := memoryfile.Clean(justified.Content, o.record.Protected)
	return memoryfile.Result{Content: last.Content, Changes: slices.Concat(byRules.Changes, justified.Changes, last.Changes)}, len(justified.Changes)
}

// Commit is a rewrite in a file's history.
type Commit struct {
	ID         string    `json:"id"`
	File       string    `json:"file"`
	Time       time.Time `json:"time"`
	Repository string    `json:"repository"`
	// Why is set, when a commit is made, if the workspace's own repository could not be used.
	Why     string `json:"why_private,omitempty"`
	Message string `json:"message"`

	file   file
	commit gitfile.Commit
}

func (f file) describe(c gitfile.Commit) *Commit {
	return &Commit{ID: c.ID, File: f.Path, Time: c.Time, Repository: c.Repository, Why: c.Why, Message: c.Message, file: f, commit: c}
}
