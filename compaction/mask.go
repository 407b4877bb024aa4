package compaction

import (
	"context"
	"fmt"
	"maps"

	"lcmd/internal/secrets"
	"lcmd/store"
)

// maskedUpTo has, for each conversation, the last message whose secrets are masked in all our summaries.
// It spares a night the conversations that have not grown.
type maskedUpTo map[int64]int64

func maskedKey(database string) string { return fmt.Sprintf("masked %d %s", secrets.Version, database) }

// ForgetMasking has the next run look at every conversation of a database again. An undo may bring back a text with a secret.
func ForgetMasking(drafts Drafts, database string) error {
	return drafts.SaveAnswer("", maskedKey(database), "")
}

// maskAll masks, in the summaries of earlier nights, the values that have since been named as secrets.
// The gateway reads summaries from the database, so masking them on our way out is not enough. It needs no model.
func (r *run) maskAll(ctx context.Context, candidates []*candidate) error {
	if r.Secrets == nil {
		return nil
	}
	key, before := maskedKey(r.Store.Path()), maskedUpTo{}
	if err := load(r.Drafts, key, &before); err != nil {
		return err
	}
	masked := maps.Clone(before)
	for _, c := range candidates {
		if masked[c.ID] == c.lastMessage || !c.isRepairable() {
			continue
		}
		// Summaries that are yet to be written will be masked as they are.
		isDone := !c.hadSummaries || r.maskAndReport(ctx, c)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if isDone {
			masked[c.ID] = c.lastMessage
		}
	}
	if r.DryRun || maps.Equal(masked, before) {
		return nil
	}
	return save(r.Drafts, "", key, masked)
}

// maskAndReport reports whether a conversation's summaries are free of its secrets now.
func (r *run) maskAndReport(ctx context.Context, c *candidate) bool {
	rewrites, err := r.maskedSummaries(ctx, c.ID)
	if err == nil && rewrites == nil {
		return true
	}
	var left skip
	if err == nil {
		left, err = r.storeMasked(ctx, c, rewrites)
	}
	if err != nil {
		left = r.explainOrStop(err)
	}
	c.surveyed = nil // its sizes are out of date
	// One that is due is reported after its compaction.
	if c.outcome.Status != "" {
		c.outcome.Reason, c.outcome.Detail = "", ""
		r.conclude(&c.outcome, left)
	}
	return left.reason == ""
}

// maskedSummaries returns new texts for those of our summaries that show a secret of their conversation.
func (r *run) maskedSummaries(ctx context.Context, conversation int64) (rewrites []store.Rewrite, err error) {
	var ours []store.Summary
	err = r.Store.EachSummary(ctx, conversation, true, func(w store.Summary) {
		if w.IsOurs() {
			ours = append(ours, w)
		}
	})
	if err != nil || ours == nil {
		return nil, err
	}
	known, err := r.Secrets(ctx, conversation)
	if err != nil {
		return nil, err
	}
	for _, w := range ours {
		if text := known.Mask(w.Content); text != w.Content {
			rewrites = append(rewrites, store.Rewrite{Old: w, Content: text, Model: w.Model})
		}
	}
	return rewrites, nil
}

func (r *run) storeMasked(ctx context.Context, c *candidate, rewrites []store.Rewrite) (skip, error) {
	snap, wait, err := r.snapshotToRewrite(ctx, c)
	if err != nil || wait.reason != "" {
		return wait, err
	}
	return skip{}, r.storeRewrites(ctx, snap, rewrites, &c.outcome)
}
