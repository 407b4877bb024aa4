// Package cleanjob is the job that cleans the memory files.
package cleanjob

import (
	"context"
	"strings"

	"github.com/dustin/go-humanize/english"

	"lcmd/internal/job"
	"lcmd/internal/memoryjob"
	"lcmd/internal/notify"
	"lcmd/internal/options"
)

// Report is the job's report. Its JSON form is a public interface.
type Report struct {
	job.Outcome
	memoryjob.Report
}

// Run cleans each memory file.
func Run(ctx context.Context, night job.Night) *Report {
	ctx, cancel := context.WithDeadline(ctx, night.Deadline)
	defer cancel()
	keeper := memoryjob.New(options.Memory(night.Config), night.State)
	opts := memoryjob.Options{ModelName: night.Models.Name(), Connect: night.Models.Connect, DryRun: night.DryRun, Log: night.Log}
	report := &Report{job.Outcome{Status: job.Done}, keeper.Run(ctx, opts)}
	if report.ChatError != "" {
		report.Note("No rule given in chat could be looked for: " + report.ChatError + ".")
	}
	switch {
	case len(report.Files) == 0:
		report.Skip("there is no memory file at " + strings.Join(keeper.Places(), " or "))
		report.NotFound = true
	case report.Failed():
		report.Fail("not all of the work on the memory files could be done")
	}
	return report
}

// AddTo adds the job's part to the totals of its run.
func (r *Report) AddTo(totals *job.Totals) {
	var changes, proposals, rules int
	for _, f := range r.Files {
		proposals += f.Proposals
		rules += f.Rules
		if f.Status == memoryjob.Cleaned {
			changes += len(f.Changes)
		}
		file := notify.File{Path: f.Path, Size: f.Load.Size, Limit: f.Load.Limit, Proposals: f.Proposals, Rules: f.Rules}
		totals.MemoryFiles = append(totals.MemoryFiles, file)
	}
	if changes > 0 {
		totals.Done = append(totals.Done, "made "+english.Plural(changes, "change", "")+" to memory files")
	}
	if proposals > 0 {
		totals.Done = append(totals.Done, english.Plural(proposals, "proposal waits", "proposals wait")+" for review"+AmongThem(rules))
	}
	if r.Status == job.Failed {
		totals.Failures = append(totals.Failures, r.Detail)
	}
	totals.Calls += r.Calls
	totals.ModelTokens += r.PromptTokens + r.ReplyTokens
}

// AmongThem goes on from a count of proposals to say how many are rules, if any is.
func AmongThem(rules int) string {
	if rules == 0 {
		return ""
	}
	return ", with " + english.Plural(rules, "rule", "") + " given in chat"
}
