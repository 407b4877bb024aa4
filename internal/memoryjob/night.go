package memoryjob

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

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
	n := &night{Keeper: k, Options: opts}
	report := Report{Files: []Outcome{}}
	if err := n.catchUpWithChat(ctx); err != nil {
		report.ChatError = err.Error()
	}
	for _, f := range k.files() {
		outcome := n.visit(ctx, f)
		outcome.log(ctx, opts.Log)
		report.Files = append(report.Files, outcome)
	}
	for _, lost := range k.lostWorkspaces() {
		opts.Log.Warn("memory file", "path", lost.Path, "status", Skipped, "detail", lost.Warning)
		report.Files = append(report.Files, Outcome{Standing: lost, Status: Skipped, Detail: "its workspace cannot be found"})
	}
	report.Cost = n.usage.Cost
	return report
}

// visit cleans a file, and says how it stands afterwards.
func (n *night) visit(ctx context.Context, f file) Outcome {
	// An agent that has just written is seldom still writing.
	const attempts = 3
	restore := makeRoomFor(f.Path)
	defer restore()
	outcome, err := n.clean(ctx, f)
	for attempt := 1; attempt < attempts && isConflict(err); attempt++ {
		outcome, err = n.clean(ctx, f)
	}
	if err != nil {
		outcome.setFailure(ctx, err)
	}
	outcome.Path = f.Path
	if outcome.Status != Failed {
		outcome.Standing = n.standing(f, extras{dueCleanUp: outcome.Status == Proposed})
	}
	return outcome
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
	err = n.review(ctx, o, byRules.Content)
	switch {
	case err == nil:
	case errors.Is(err, model.ErrTokenLimit), ctx.Err() != nil:
		outcome.Detail = "the run reached a limit before the model had read it"
	case n.DryRun:
		outcome.Detail = fmt.Sprintf("a real run could not ask the model now: %v", err)
	default:
		outcome.ModelError = err.Error()
	}
	result, spent := o.due(byRules)
	result = o.withIndexMended(result)
	if n.ModelName == "" {
		outcome.NeedsModel = memoryfile.BacklogOf(result.Content, o.circumstances())
	}
	if result.Changes == nil {
		return outcome, nil
	}
	outcome.Changes = masked(result.Changes, o.masker())
	if n.DryRun {
		outcome.Status = Planned
		outcome.Diff = maskedDiff(o.content, result.Content)
		if verdict, err := o.verdict(); err == nil {
			return outcome, o.obstacle(verdict)
		}
		return outcome, nil
	}
	if len(o.record.Reviewed) > 0 && o.record.Reviewed[0] == n.fingerprint(byRules.Content) {
		// Our own edit gives the model nothing new to read.
		o.record.Reviewed = []string{n.fingerprint(result.Content), o.record.Reviewed[0]}
	}
	commit, err := o.write(ctx, o.cleanUpMessage(result), result)
	if err != nil {
		return outcome, err
	}
	outcome.Status = Cleaned
	outcome.Commit = o.describe(commit)
	o.record.spending = spent
	return outcome, o.save()
}
