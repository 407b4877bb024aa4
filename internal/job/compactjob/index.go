package compactjob

import (
	"context"
	"errors"

	"lcmd/internal/brief"
	"lcmd/internal/options"
	"lcmd/internal/recall"
)

// tendSearchIndex spares the day's first search the wait. Searches work without the index, so a failure is only logged.
func (r *run) tendSearchIndex(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, r.Deadline)
	defer cancel()
	opts := options.Recall(r.Config)
	opts.KeepIndex = true
	l, err := recall.Open(ctx, opts)
	if err == nil {
		err = errors.Join(brief.Tend(ctx, options.Brief(r.Config), nil), l.TendIndex(ctx), l.Close())
	}
	if err != nil && ctx.Err() == nil {
		r.Log.Warn("the search index was not brought up to date", "error", err)
	}
}
