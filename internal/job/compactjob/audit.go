package compactjob

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lcmd/compaction"
	"lcmd/internal/state"
	"lcmd/store"
	"lcmd/store/repair"
)

// Damage is what the quick audit found in one conversation.
type Damage struct {
	ID      int64  `json:"id"`
	Session string `json:"session"`
	Detail  string `json:"detail"`
}

// openingAudit looks at the conversations that were damaged, and at those which the gateway has compacted since we did.
func (r *run) openingAudit(ctx context.Context, db *repair.DB, report *Report) error {
	watched, err := r.State.Marked(state.Watched, db.Path())
	if err == nil && len(watched) > 0 {
		var overtaken []int64
		overtaken, err = db.Overtaken(ctx)
		watched = slices.DeleteFunc(watched, func(s state.Subject) bool { return !slices.Contains(overtaken, s.Conversation) })
	}
	damaged, markErr := Marked(ctx, db.Reader, r.State, state.Damaged)
	if err := errors.Join(err, markErr); err != nil {
		return err
	}
	if err := r.audit(ctx, db.ContextAudit, damaged, report); err != nil {
		return err
	}
	if err := r.audit(ctx, db.QuickAudit, watched, report); err != nil || r.DryRun || ctx.Err() != nil {
		return err
	}
	return r.State.UnmarkAll(state.Watched, db.Path())
}

// closingAudit notes the damage that kept the run from a conversation, and looks at those that it has changed.
func (r *run) closingAudit(ctx context.Context, db *repair.DB, report *Report) error {
	for _, o := range report.Conversations {
		if o.Damage == "" {
			continue
		}
		if err := r.noteDamage(state.Subject{Database: db.Path(), Conversation: o.ID, Session: o.Session}, o.Damage, report); err != nil {
			return err
		}
	}
	if r.DryRun {
		return nil
	}
	edited, err := r.State.Edited(r.Run)
	changed := map[int64]bool{}
	for _, o := range report.Conversations {
		changed[o.ID] = o.HasChanged()
	}
	for _, subject := range edited {
		// A record is made before its change, which may then have been given up.
		if err == nil && !changed[subject.Conversation] {
			err = r.State.DropEdits(r.Run, subject, false)
		}
	}
	if err != nil {
		return err
	}
	return r.audit(ctx, db.QuickAudit, edited, report)
}

type auditFunc func(context.Context, store.Conversation) (*repair.Audit, error)

func (r *run) audit(ctx context.Context, look auditFunc, subjects []state.Subject, report *Report) error {
	for _, subject := range subjects {
		if ctx.Err() != nil || slices.ContainsFunc(report.Damage, func(d Damage) bool { return d.ID == subject.Conversation }) {
			continue
		}
		audit, err := look(ctx, store.Conversation{ID: subject.Conversation, SessionKey: subject.Session})
		switch {
		case err != nil:
			return fmt.Errorf("audit %s: %w", subject.Session, err)
		case audit.Findings != nil:
			err = r.noteDamage(subject, audit.Findings[0].Detail, report)
		case !r.DryRun:
			err = r.State.Unmark(state.Damaged, subject)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) noteDamage(subject state.Subject, detail string, report *Report) error {
	report.Damage = append(report.Damage, Damage{subject.Conversation, subject.Session, detail})
	if r.DryRun {
		return nil
	}
	return r.State.Mark(state.Damaged, subject)
}

// spared says which conversations the run must leave alone. Compacting a damaged one would bury the evidence.
func (r *run) spared(ctx context.Context, db *repair.DB, report *Report) (map[int64]compaction.Reason, error) {
	held, err := Marked(ctx, db.Reader, r.State, state.Held)
	spared := map[int64]compaction.Reason{}
	for _, subject := range held {
		spared[subject.Conversation] = compaction.Held
		// A hold from format 2 has only a number and a session to go by, until it has been seen once.
		if subject.CreatedAt == "" && !r.DryRun {
			err = errors.Join(err, Hold(ctx, db.Reader, r.State, subject))
		}
	}
	for _, damage := range report.Damage {
		spared[damage.ID] = compaction.Damaged
	}
	return spared, err
}
