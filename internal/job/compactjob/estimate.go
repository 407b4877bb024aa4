package compactjob

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"lcmd/compaction"
)

// estimateOnceIdle says what a dry run would gain on the conversations that it has skipped as in use.
// People try lcmd right after chatting, when that is the one that they care about.
func estimateOnceIdle(ctx context.Context, work compaction.Job, report *Report) error {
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
		note += ", with " + english.Plural(later.Calls, "model call", "")
	}
	report.Note(note + ".")
	return err
}
