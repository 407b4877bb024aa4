package nightly

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lcmd/compaction"
	"lcmd/internal/state"
	"lcmd/store"
)

// Damage is what the quick audit found in one conversation.
type Damage struct {
	ID      int64  `json:"id"`
	Session string `json:"session"`
	Detail  string `json:"detail"`
}

// openingAudit looks at the conversations that were damaged, and at those which the gateway has compacted since we did.
func (r *run) openingAudit(ctx context.Context, db *store.Store, report *CompactionReport) error {
	watched, err := r.state.Marked(state.Watched, db.Path())
	if err == nil && len(watched) > 0 {
		var overtaken []int64
		overtaken, err = db.Overtaken(ctx)
		watched = slices.DeleteFunc(watched, func(s state.Subject) bool { return !slices.Contains(overtaken, s.Conversation) })
	}
	damaged, markErr := r.state.Marked(state.Damaged, db.Path())
	if err := errors.Join(err, markErr); err != nil {
		return err
	}
	if err := r.audit(ctx, db, append(damaged, watched...), report); err != nil || r.DryRun || ctx.Err() != nil {
		return err
	}
	return r.state.UnmarkAll(state.Watched, db.Path())
}

// closingAudit looks at the conversations that this run has changed.
func (r *run) closingAudit(ctx context.Context, db *store.Store, report *CompactionReport) error {
	if r.DryRun {
		return nil
	}
	edited, err := r.state.Edited(r.id)
	changed := map[int64]bool{}
	for _, o := range report.Conversations {
		changed[o.ID] = o.HasChanged()
	}
	for _, subject := range edited {
		// A record is made before its change, which may then have been given up.
		if err == nil && !changed[subject.Conversation] {
			err = r.state.DropEdits(r.id, subject, false)
		}
	}
	if err != nil {
		return err
	}
	return r.audit(ctx, db, edited, report)
}

func (r *run) audit(ctx context.Context, db *store.Store, subjects []state.Subject, report *CompactionReport) error {
	for _, subject := range subjects {
		if ctx.Err() != nil || slices.ContainsFunc(report.Damage, func(d Damage) bool { return d.ID == subject.Conversation }) {
			continue
		}
		audit, err := db.QuickAudit(ctx, store.Conversation{ID: subject.Conversation, SessionKey: subject.Session})
		if err != nil {
			return fmt.Errorf("audit %s: %w", subject.Session, err)
		}
		note := r.state.Unmark
		if audit.Findings != nil {
			note = r.state.Mark
			report.Damage = append(report.Damage, Damage{subject.Conversation, subject.Session, audit.Findings[0].Detail})
		}
		if !r.DryRun {
			if err := note(state.Damaged, subject); err != nil {
				return err
			}
		}
	}
	return nil
}

// spared says which conversations the run must leave alone. Compacting a damaged one would bury the evidence.
func (r *run) spared(db *store.Store, report *CompactionReport) (map[int64]compaction.Reason, error) {
	held, err := r.state.Marked(state.Held, db.Path())
	spared := map[int64]compaction.Reason{}
	for _, subject := range held {
		spared[subject.Conversation] = compaction.Held
	}
	for _, damage := range report.Damage {
		spared[damage.ID] = compaction.Damaged
	}
	return spared, err
}
