// Package forget removes a text, or whole sessions, from all that lcmd keeps. It alone changes or deletes stored messages.
//
// An order is planned, shown, and then applied in this sequence: tombstones and a note of the erasure go to the state;
// the rows and files are changed; and Finish clears away what they leave in indexes, caches, free pages and logs.
// What is left after a kill still matches the order or is in that note, so the same order finishes the work.
package forget

import (
	"context"
	"errors"
	"slices"
	"time"

	"lcmd/compaction"
	"lcmd/internal/quiet"
	"lcmd/internal/state"
	"lcmd/store"
	"lcmd/store/repair"
)

// Options say where things are kept.
type Options struct {
	Database, FilesDir, StateDir string
	// MemoryFiles, and OpenClaw's folder of agents, are only looked at.
	MemoryFiles []string
	AgentsDir   string
	// ResetTokens is how much of a transcript the plugin imports after a reset.
	ResetTokens int
	// Quiet waits for the conversations that the gateway assembles.
	Quiet quiet.Waiter
}

// Forgetter plans and applies orders. To apply one, its State must hold the run lock.
type Forgetter struct {
	Options
	State *state.State
}

// Plan is what an order removes or, once applied, has removed. Its JSON form is a public interface.
type Plan struct {
	// OK is unset if a conversation was refused.
	OK bool `json:"ok"`
	// Done is set once it has been applied.
	Done          bool     `json:"done"`
	Conversations []Change `json:"conversations"`
	// Records counts the saved answers, reports and other records of the state that hold the text.
	Records int `json:"state_records,omitempty"`
	// Unfinished is set if an earlier order was cut short before its traces were cleared away.
	Unfinished bool `json:"unfinished,omitempty"`
	// Copies are those that lcmd cannot remove.
	Copies []Copy `json:"copies_left,omitempty"`

	order order
}

// Change is the part of a plan that concerns one conversation.
type Change struct {
	ID      int64  `json:"id"`
	Session string `json:"session"`
	// Sessions are those that go, or that said the text.
	Sessions []store.Session `json:"sessions,omitempty"`
	// Messages, Summaries and Files go, or have the text replaced. Others counts its other places, such as a title.
	Messages  int `json:"messages"`
	Summaries int `json:"summaries"`
	Files     int `json:"files"`
	Others    int `json:"other_places,omitempty"`
	// First and Last are the times of the messages that go.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	// Whole is set if the conversation itself goes.
	Whole bool `json:"whole,omitempty"`
	// Refused says why some or all of it stays, and what to do.
	Refused string `json:"refused,omitempty"`
	// IsLeft is set if all of it stays.
	IsLeft bool `json:"left,omitempty"`

	conversation store.Conversation
	messages     []int64
	awaitsBatch  bool
}

// order is one of the two kinds of things to forget.
type order interface {
	// begin does what a second run could not find again once the rows have gone.
	begin(ctx context.Context, w work, p *Plan) error
	// change applies the order to one conversation, as it is now.
	change(ctx context.Context, w work, c *Change, seen store.Presence) error
	// end does what must follow the changes, and concerns no single conversation.
	end(ctx context.Context, w work) error
}

// work is a Forgetter with its database open.
type work struct {
	Forgetter
	db      *repair.DB
	gateway gateway
}

func (f Forgetter) with(ctx context.Context, opts store.Options, use func(work) error) error {
	db, err := repair.Open(ctx, f.Database, opts)
	if err != nil {
		return err
	}
	w := work{Forgetter: f, db: db}
	w.gateway, err = w.readGateway(ctx)
	if err == nil {
		err = use(w)
	}
	return errors.Join(err, db.Close())
}

// plan has fill add the changes and copies of an order.
func (f Forgetter) plan(ctx context.Context, o order, fill func(work, *Plan) error) (*Plan, error) {
	p := &Plan{Conversations: []Change{}, order: o}
	err := f.with(ctx, store.Options{ReadOnly: true}, func(w work) error {
		erasures, err := state.Erasures[erasure](f.State, w.db.Path())
		if err != nil {
			return err
		}
		p.Unfinished = len(erasures) > 0
		return fill(w, p)
	})
	p.judge()
	return p, err
}

func (p *Plan) judge() {
	p.OK = !slices.ContainsFunc(p.Conversations, func(c Change) bool { return c.Refused != "" })
}

// Changes reports whether applying the plan would change a conversation or a record.
func (p *Plan) Changes() bool {
	return p.Records > 0 || slices.ContainsFunc(p.Conversations, func(c Change) bool { return !c.IsLeft })
}

// HasWork reports whether Apply has anything to do. A text may lie in free space though no row holds it.
func (p *Plan) HasWork() bool {
	_, isText := p.order.(textOrder)
	return isText || p.Unfinished || p.Changes()
}

// Apply carries out a plan, and enters in it what became of each conversation. An error concerns them all.
// The process must have no other connection to the database.
func (f Forgetter) Apply(ctx context.Context, p *Plan) error {
	defer p.judge()
	err := f.with(ctx, store.Options{}, func(w work) error {
		if err := w.db.CheckPages(ctx); err != nil {
			return err
		}
		if err := f.State.NoteErasure(w.db.Path(), erasure{}); err != nil {
			return err
		}
		if err := p.order.begin(ctx, w, p); err != nil {
			return err
		}
		if err := w.changeAll(ctx, p); err != nil {
			return err
		}
		return p.order.end(ctx, w)
	})
	if err == nil {
		err = f.finish(ctx)
	}
	p.Done = err == nil
	return err
}

// changeAll waits only for the conversations that the gateway assembles. Nothing summarizes the others but lcmd, under the run lock.
func (w work) changeAll(ctx context.Context, p *Plan) error {
	var ours, theirs []*Change
	for i := range p.Conversations {
		c := &p.Conversations[i]
		switch {
		case c.IsLeft:
		case w.gateway.assembled[c.ID]:
			theirs = append(theirs, c)
		default:
			ours = append(ours, c)
		}
	}
	atOnce := w.Quiet
	atOnce.WhyBusy = func(store.Presence, time.Time) string { return "" }
	if err := w.changeEach(ctx, p.order, ours, atOnce); err != nil {
		return err
	}
	return w.changeEach(ctx, p.order, theirs, w.Quiet)
}

func (w work) changeEach(ctx context.Context, o order, changes []*Change, waiter quiet.Waiter) error {
	ids := make([]int64, len(changes))
	for i, c := range changes {
		ids[i] = c.ID
	}
	failures := waiter.Each(ctx, w.db, ids, func(i int, seen store.Presence) error { return o.change(ctx, w, changes[i], seen) })
	for i, failure := range failures {
		switch {
		case store.Unusable(failure):
			return failure
		case errors.Is(failure, store.ErrChanged): // it has been deleted
		case errors.Is(failure, quiet.ErrInUse):
			changes[i].refuse(failure.Error() + "; run this again later")
		case failure != nil:
			changes[i].refuse(failure.Error())
		}
	}
	return context.Cause(ctx)
}

func (c *Change) refuse(why string) {
	c.Refused = why
	c.IsLeft = true
}

// prepare records what must outlast a kill.
func (w work) prepare(ctx context.Context, e erasure) error {
	origins, err := w.db.Origins(ctx, e.Messages)
	if err != nil {
		return err
	}
	names := make([]state.MessageName, len(origins))
	for i, o := range origins {
		// A message that stays would give away all that its identity was made from, but for the text.
		if e.IsText && store.Alias(o.Identity, o.Entry) != "" {
			o.Identity = store.Moment(o.Identity, o.Session, o.Role)
		}
		names[i] = state.MessageName{Identities: []string{o.Identity}, Entry: o.Entry, At: o.At}
	}
	return errors.Join(w.State.BuryMessages(names), w.State.NoteErasure(w.db.Path(), e))
}

// dropWork drops what could bring an old text back, such as the answers that a batch will give.
func (f Forgetter) dropWork(database string, conversation int64) error {
	return f.State.DropWork(database, conversation, compaction.Scope(database, conversation))
}
