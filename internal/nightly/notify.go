package nightly

import (
	"context"
	"slices"
	"time"

	"lcmd/internal/notify"
	"lcmd/internal/state"
)

// notify tells those who asked of how the run ended. A notice that does not arrive fails the run,
// as the owner would otherwise hear nothing at all.
func (r *run) notify(ctx context.Context, report *Report) {
	result := report.brief()
	news := notify.News{
		Run: r.id, OK: result.OK, Headline: result.Headline, StartedAt: report.StartedAt, Seconds: result.Seconds,
		Conversations: len(report.Changed()), TokensBefore: result.TokensBefore, TokensAfter: result.TokensAfter, Calls: result.Calls,
	}
	if c := report.Compaction; c != nil {
		news.ModelTokens, news.Damaged = c.PromptTokens+c.ReplyTokens, len(c.Damage)
	}
	if m := report.Memory; m != nil {
		news.ModelTokens += m.PromptTokens + m.ReplyTokens
	}
	for _, f := range report.MemoryFiles() {
		news.Files = append(news.Files, notify.File{Path: f.Path, Size: f.Load.Size, Limit: f.Load.Limit, Proposals: f.Proposals})
	}
	if news.LastSuccess = report.StartedAt; !report.OK {
		news.LastSuccess = r.lastSuccess()
	}
	targets := notify.Targets{MetricsFile: r.MetricsFile, WebhookURL: r.WebhookURL, HealthCheckURL: r.HealthCheckURL}
	if r.Retry && report.OK {
		// The night's own result still holds for monitoring: a retry does not do all of its work.
		if targets = (notify.Targets{WebhookURL: r.WebhookURL}); news.Conversations == 0 {
			return
		}
	}
	for _, err := range targets.Send(ctx, news) {
		r.fail(report, err)
	}
}

func (r *run) lastSuccess() time.Time {
	if r.state != nil {
		runs, _ := r.state.Runs() // a journal that cannot be read shows no success
		if i := slices.IndexFunc(runs, func(run state.Run) bool { return run.OK }); i >= 0 {
			return runs[i].StartedAt
		}
	}
	return time.Time{}
}
