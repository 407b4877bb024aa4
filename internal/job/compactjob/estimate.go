package compactjob

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"lcmd/compaction"
	"lcmd/internal/model"
)

// estimateOnceIdle says what a dry run would gain on the conversations that it has skipped as in use.
// People try lcmd right after chatting, when that is the one that they care about.
func (r *run) estimateOnceIdle(ctx context.Context, work compaction.Job, report *Report) error {
	for _, o := range report.Conversations {
		if wasInUse(o) {
			work.Settings.AsIfIdle = append(work.Settings.AsIfIdle, o.ID)
		}
	}
	if work.Settings.AsIfIdle == nil {
		return nil
	}
	later, err := work.Run(ctx)
	var count, before, after int
	for _, o := range later.Conversations {
		if o.Status == compaction.Planned {
			count++
			before += o.TokensBefore
			after += o.TokensAfter
		}
	}
	if count == 0 {
		return err
	}
	note := fmt.Sprintf("Once idle, %s in use would go from %s to about %s tokens",
		english.Plural(count, "conversation", ""), humanize.Comma(int64(before)), humanize.Comma(int64(after)))
	if later.Calls > 0 {
		note += fmt.Sprintf(", with %s of %s prompt and %s reply tokens", english.Plural(later.Calls, "model call", ""),
			humanize.Comma(int64(later.PromptTokens)), humanize.Comma(int64(later.ReplyTokens)))
	}
	price := r.Models.Price()
	if r.wouldBatch() {
		price = price.InBatch()
	}
	if dollars := price.Of(later.Cost); dollars > 0 {
		note += ", which would cost " + model.InDollars(dollars)
	}
	report.Note(note + ".")
	return err
}
