package nightly

import (
	"context"
	"slices"
	"time"

	"lcmd/internal/notify"
	"lcmd/internal/state"
)

// notify tells those who asked of how the run ended. A notice that does not arrive fails the run,
// as the user would otherwise hear nothing at all.
func (r *run) notify(ctx context.Context, report *Report) {
	totals := report.Totals()
	news := notify.News{
		Run: r.Run, OK: report.OK, Headline: report.result().Headline,
		StartedAt: report.StartedAt, Seconds: report.Seconds, LastSuccess: report.StartedAt,
		Conversations: totals.Conversations, TokensBefore: totals.TokensBefore, TokensAfter: totals.TokensAfter,
		Damaged: totals.Damaged, Calls: totals.Calls, ModelTokens: totals.ModelTokens, Files: totals.MemoryFiles,
	}
	if !report.OK {
		news.LastSuccess = r.lastSuccess()
	}
	targets := notify.Targets{MetricsFile: r.MetricsFile, WebhookURL: r.WebhookURL, HealthCheckURL: r.HealthCheckURL}
	if r.kind == state.Retry && report.OK {
		if news.Conversations == 0 {
			return
		}
		// The night's own result still holds for monitoring: a retry does not do all of its work.
		targets = notify.Targets{WebhookURL: r.WebhookURL}
	}
	for _, err := range targets.Send(ctx, news) {
		r.fail(report, err)
	}
}

func (r *run) lastSuccess() time.Time {
	if r.State != nil {
		runs, _ := r.State.Runs() // a journal that cannot be read shows no success
		if i := slices.IndexFunc(runs, func(run state.Run) bool { return run.OK }); i >= 0 {
			return runs[i].StartedAt
		}
	}
	return time.Time{}
}
