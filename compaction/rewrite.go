package compaction

import (
	"context"
	"slices"

	"lcmd/internal/text/tokens"
	"lcmd/store"
)

// snapshotToRewrite reads a conversation whose stored summaries are to get new texts, or says why it must be left alone.
func (r *run) snapshotToRewrite(ctx context.Context, c *candidate) (*store.Snapshot, skip, error) {
	snap, err := r.Store.Snapshot(ctx, c.Conversation)
	if err != nil {
		return nil, skip{}, err
	}
	wait, err := r.reasonToLeave(ctx, c, snap)
	if err != nil || wait.reason != "" {
		return nil, wait, err
	}
	if o := &c.outcome; !o.Measured {
		o.Measured = true
		o.TokensBefore, o.TokensAfter = snap.Tokens(), snap.Tokens()
	}
	return snap, skip{}, nil
}

// storeRewrites stores new texts in their order, and counts those that it stored. A dry run only counts.
func (r *run) storeRewrites(ctx context.Context, snap *store.Snapshot, rewrites []store.Rewrite, o *Outcome) (err error) {
	count := len(rewrites)
	if !r.DryRun {
		if err := r.pages.wait(); err != nil {
			return err
		}
		count, err = r.Store.Rewrite(ctx, snap, rewrites)
	}
	for _, rewrite := range rewrites[:count] {
		o.Repaired++
		if slices.ContainsFunc(snap.Items, func(item store.Item) bool { return item.SummaryID == rewrite.Old.ID }) {
			o.TokensAfter += tokens.Estimate(rewrite.Content) - rewrite.Old.Tokens
		}
	}
	return err
}
