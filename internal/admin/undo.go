package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lcmd/compaction"
	"lcmd/internal/job/compactjob"
	"lcmd/internal/memoryjob"
	"lcmd/internal/nightly"
	"lcmd/internal/sessionkey"
	"lcmd/internal/state"
	"lcmd/store"
	"lcmd/store/repair"
)

// Undoing is the taking back of one run, or the plan for it. Its JSON form is a public interface.
type Undoing struct {
	OK            bool      `json:"ok"`
	Run           state.Run `json:"run"`
	Conversations []Undone  `json:"conversations"`
	// Rewrites are the run's changes to memory files, which `lcmd memory revert` takes back.
	Rewrites []*memoryjob.Commit `json:"memory_rewrites,omitempty"`
	// Later are those of the newest run since that changed only memory files.
	Later []*memoryjob.Commit `json:"later_memory_rewrites,omitempty"`
	// Unmatched is the glob that was given, if it matches none of the conversations that the run changed.
	Unmatched string `json:"unmatched,omitempty"`
}

// UndoStatus is what became of one conversation.
type UndoStatus string

// The statuses. Unchanged means that none of the run's work on it is left.
const (
	Planned   UndoStatus = "planned"
	Restored  UndoStatus = "undone"
	Unchanged UndoStatus = "unchanged"
	Refused   UndoStatus = "refused"
)

// Undone is the report on one conversation.
type Undone struct {
	state.Subject
	Status UndoStatus `json:"status"`
	Detail string     `json:"detail,omitempty"`
	// Removed counts the summaries that go, and Rewritten those that get their earlier text or counters back.
	Removed     int `json:"removed"`
	Rewritten   int `json:"restored"`
	ItemsBefore int `json:"items_before"`
	ItemsAfter  int `json:"items_after"`
}

// HasWork reports whether a plan would change anything.
func (u Undoing) HasWork() bool {
	return slices.ContainsFunc(u.Conversations, func(c Undone) bool { return c.Status == Planned })
}

// Undo takes back the named run, by default the newest whose work still stands, in the
// conversations that match. With apply unset it only plans.
func (o Operator) Undo(ctx context.Context, name string, sessions sessionkey.Pattern, apply bool) (u Undoing, err error) {
	runs, err := o.State.Runs()
	if err != nil {
		return u, err
	}
	u, err = o.pickForUndo(runs, name)
	if err != nil {
		return u, err
	}
	subjects, err := o.State.Edited(u.Run.ID)
	if err != nil {
		return u, err
	}
	chosen, err := o.matching(ctx, subjects, sessions)
	u.OK, u.Conversations = true, []Undone{}
	for _, subject := range chosen {
		u.Conversations = append(u.Conversations, Undone{Subject: subject})
	}
	if len(u.Conversations) == 0 && len(subjects) > 0 {
		u.Unmatched = sessions.String()
	}
	if err != nil || len(u.Conversations) == 0 {
		return u, err
	}
	db, err := repair.Open(ctx, subjects[0].Database, store.Options{ReadOnly: !apply})
	if err != nil {
		return u, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	undoAll := o.planAll
	if apply {
		undoAll = o.applyAll
	}
	failures, err := undoAll(ctx, db, &u)
	for i, failure := range failures {
		switch c := &u.Conversations[i]; {
		case errors.Is(failure, store.ErrChanged):
			c.Status, c.Detail = Unchanged, "it has been deleted"
			err = errors.Join(err, o.State.DropEdits(u.Run.ID, c.Subject, false))
		case failure != nil:
			c.Status, c.Detail = Refused, failure.Error()
			u.OK = false
		}
	}
	return u, err
}

// pickForUndo does not pass in silence over a newer run that changed only memory files, as the user may well mean that one.
func (o Operator) pickForUndo(runs []state.Run, name string) (u Undoing, err error) {
	hasRewrites := func(r state.Run) bool {
		rewrites, _ := o.rewritesOf(r) // a report that cannot be read shows none
		return rewrites != nil
	}
	newest, err := pick(runs, name, func(r state.Run) bool { return r.Undoable > 0 || hasRewrites(r) })
	if err != nil {
		return u, err
	}
	u.Run = newest
	if older, err := pick(runs, name, func(r state.Run) bool { return r.Undoable > 0 }); err == nil && older.ID != newest.ID {
		u.Run = older
		u.Later, _ = o.rewritesOf(newest) // it has just been read
	}
	u.Rewrites, err = o.rewritesOf(u.Run)
	return u, err
}

// planAll and applyAll return each conversation's own failure, or an error that concerns them all.
func (o Operator) planAll(ctx context.Context, db *repair.DB, u *Undoing) ([]error, error) {
	failures := make([]error, len(u.Conversations))
	for i := range u.Conversations {
		_, failures[i] = o.planUndo(ctx, db, u.Run.ID, &u.Conversations[i])
	}
	return failures, nil
}

func (o Operator) applyAll(ctx context.Context, db *repair.DB, u *Undoing) ([]error, error) {
	if err := db.CheckPages(ctx); err != nil {
		return nil, err
	}
	// Only our summaries tell what a stopped pass has left. After a fix that is the stale summary, which is to come back.
	if u.Run.Kind != state.Fix {
		if _, err := db.RemoveLeftovers(ctx, time.Now()); err != nil {
			return nil, err
		}
	}
	if err := compaction.ForgetMasking(o.State, db.Path()); err != nil {
		return nil, err
	}
	var ids []int64
	for _, c := range u.Conversations {
		ids = append(ids, c.Conversation)
	}
	return o.whenQuiet(ctx, db, ids, func(i int, seen store.Presence) error {
		return o.undo(ctx, db, u.Run.ID, &u.Conversations[i], seen)
	}), nil
}

func (o Operator) rewritesOf(run state.Run) (rewrites []*memoryjob.Commit, err error) {
	var report nightly.Report
	if run.Finished && run.Kind != state.Fix {
		err = o.State.Report(run.ID, &report)
	}
	for _, f := range report.MemoryFiles() {
		if f.Commit != nil {
			rewrites = append(rewrites, f.Commit)
		}
	}
	return rewrites, err
}

func (o Operator) planUndo(ctx context.Context, db *repair.DB, run int64, c *Undone) (*repair.Undo, error) {
	edits, err := state.Edits[store.Edit](o.State, run, c.Subject)
	if err != nil {
		return nil, err
	}
	plan, err := db.PlanUndo(ctx, c.Conversation, edits)
	if errors.Is(err, repair.ErrBuiltOn) {
		if later, _ := o.State.LaterEditor(run, c.Subject); later > 0 {
			err = fmt.Errorf("%w; undo run %d first", err, later)
		}
	}
	if err != nil {
		return nil, err
	}
	c.Removed, c.Rewritten, c.ItemsBefore, c.ItemsAfter = plan.Removes, plan.Restores, plan.ItemsNow, plan.ItemsAfter
	c.Status = Planned
	if plan.IsEmpty() {
		c.Status, c.Detail = Unchanged, "none of the run's work is in it"
	}
	return plan, nil
}

func (o Operator) undo(ctx context.Context, db *repair.DB, run int64, c *Undone, seen store.Presence) error {
	plan, err := o.planUndo(ctx, db, run, c)
	if err != nil {
		return err
	}
	if !plan.IsEmpty() {
		// The marks come first, so that they also cover an undo that is cut short.
		if err := errors.Join(compactjob.Hold(ctx, db.Reader, o.State, c.Subject), o.State.Mark(state.Watched, c.Subject)); err != nil {
			return err
		}
		if err := db.Undo(ctx, seen, plan); err != nil {
			return err
		}
		c.Status = Restored
	}
	return o.State.DropEdits(run, c.Subject, c.Status == Restored)
}

// Release lets runs compact the undone conversations that match again, and returns them.
func (o Operator) Release(ctx context.Context, sessions sessionkey.Pattern) ([]state.Subject, error) {
	held, err := o.State.Marked(state.Held, "")
	if err != nil {
		return nil, err
	}
	held, err = o.matching(ctx, held, sessions)
	for _, subject := range held {
		err = errors.Join(err, o.State.Unmark(state.Held, subject))
	}
	return held, err
}
