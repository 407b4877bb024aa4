// Package brief writes what a new session is told of its project: the user's rules and vetoes, and what the latest
// sessions asked, found and did. It quotes through the ledger and the summarizer, asks no model, and never writes to the store.
package brief

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/host/claudecode"
	"lcmd/internal/masking"
	"lcmd/internal/message"
	"lcmd/internal/sessionkey"
	"lcmd/store/history"
)

const (
	// Limit is the most UTF-16 units that a briefing has. Claude Code swaps anything longer for a preview.
	Limit = 10_000
	// hurriedLockWait outlasts the turns of other hooks.
	hurriedLockWait = 600 * time.Millisecond
)

// Options say where history is.
type Options struct {
	Database, FilesDir, StateDir string
	// Zone is that in which times are shown. nil is UTC.
	Zone *time.Location
	// InjectedTags enclose what memory plugins add to the user's messages.
	InjectedTags []string
	// Ignore matches the keys of the sessions of which nothing is told.
	Ignore []sessionkey.Pattern
}

// Request describes a session that is starting.
type Request struct {
	Project claudecode.Project
	// Session is its id or, unless it IsHurried, the start of that. If it has a history, as after a compaction, that comes first.
	Session string
	// Include matches the keys of further conversations, such as those of OpenClaw's agents.
	Include []sessionkey.Pattern
	// IsHurried reads only the newest of the messages that the index lacks.
	IsHurried bool
}

// Briefing is what a session is told. Its JSON form is a public interface.
type Briefing struct {
	Project string `json:"project"`
	Branch  string `json:"branch"`
	// Session is the id of the session whose own work comes first, if any.
	Session string `json:"session_id,omitempty"`
	// Text is empty if there is nothing to tell.
	Text string `json:"text"`
	// ProjectHasChanged is set if the record by which the project is known again needs renewing.
	ProjectHasChanged bool `json:"-"`
}

// reader reads one database through its index.
type reader struct {
	Options
	content content.Reader
	index   *index
}

func open(ctx context.Context, opts Options, lockWait time.Duration) (*reader, error) {
	opts.Zone = cmp.Or(opts.Zone, time.UTC)
	db, err := history.Open(ctx, opts.Database, history.Options{LockWait: lockWait})
	if err != nil {
		return nil, err
	}
	return &reader{opts, content.Reader{DB: db, FilesDir: opts.FilesDir}, loadIndex(opts.StateDir, db.Path())}, nil
}

func (r *reader) passages(ctx context.Context, ids []int64) ([]message.Passage, error) {
	return r.content.Passages(ctx, message.NewReader(r.Zone, r.InjectedTags), ids)
}

func (r *reader) secretFinder() masking.Finder {
	return masking.Finder{Content: r.content, Cache: &masking.Cache{StateDir: r.StateDir, Save: true}}
}

// Write returns the briefing for a session.
func Write(ctx context.Context, opts Options, request Request) (Briefing, error) {
	b := Briefing{Project: request.Project.Root, Branch: request.Project.Branch}
	var lockWait time.Duration
	if request.IsHurried {
		lockWait = hurriedLockWait
	}
	r, err := open(ctx, opts, lockWait)
	if err != nil {
		return b, err
	}
	defer r.content.DB.Close()
	past, err := r.survey(ctx, request)
	if err != nil {
		return b, err
	}
	_ = r.index.save() // a state folder that cannot be written costs only time
	b.ProjectHasChanged = past.isOutdated
	b.Session = past.sessionNamed(request)
	request.Session = b.Session
	b.Text, err = r.compose(ctx, request, past)
	return b, err
}

// Tend brings the index up to date for the given conversations of projects or, with nil, for all.
// What it has done stands if ctx ends first.
func Tend(ctx context.Context, opts Options, conversations []int64) error {
	return withReader(ctx, opts, func(r *reader) error { return r.tend(ctx, conversations) })
}

// TendWithSecrets is Tend that also searches the given conversations for secrets, which takes some times longer.
func TendWithSecrets(ctx context.Context, opts Options, conversations []int64) error {
	return withReader(ctx, opts, func(r *reader) error {
		if err := r.tend(ctx, conversations); err != nil {
			return err
		}
		return r.secretFinder().Tend(ctx, conversations)
	})
}

func withReader(ctx context.Context, opts Options, use func(*reader) error) error {
	r, err := open(ctx, opts, hurriedLockWait)
	if err != nil {
		return err
	}
	return errors.Join(use(r), r.content.DB.Close())
}

func (r *reader) tend(ctx context.Context, conversations []int64) error {
	all, err := r.content.DB.Conversations(ctx, history.Filter{Conversations: conversations})
	// The newest are the likeliest to be needed.
	for _, c := range slices.Backward(all) {
		if err == nil && c.Imported() && !c.IsOfSubagents() {
			_, err = r.update(ctx, c.ID, math.MaxInt32)
		}
	}
	return errors.Join(err, r.index.save())
}
