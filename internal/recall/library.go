// Package recall gets history back out of the store: it searches, describes,
// expands, answers questions and assembles contexts. It never writes to the store.
package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/model"
	"lcmd/internal/sessionkey"
	"lcmd/store"
	"lcmd/store/history"
)

// BadRequest is a mistake in what was asked for, such as a pattern or a time.
type BadRequest struct{ error }

func badRequest(format string, args ...any) error { return BadRequest{fmt.Errorf(format, args...)} }

// Options say where history is, and what a Library shows of it.
type Options struct {
	Database string
	// DatabaseNamed makes a missing database an error. Otherwise the notes can still be searched.
	DatabaseNamed bool
	// FilesDir holds the large payloads, and StateDir the caches.
	FilesDir, StateDir string
	// Home is the user's folder, under which Claude Code keeps a project's notes.
	Home string
	// MemoryFiles are searched along with the notes beside them.
	MemoryFiles []string
	// Zone is that in which times are read and shown. nil is UTC.
	Zone *time.Location
	// FreshTail is the number of recent messages that a context keeps before any summary.
	FreshTail int
	// MaxTokens is the size of a result unless a request gives another.
	MaxTokens int
	// Models answer questions. Their ceiling holds for each question.
	Models model.Options

	// Project, if set, hides everything that is not that project's.
	Project *claudecode.Project
	// KeepIndex lets a search bring lcmd's own index up to date. Without it nothing at all is written.
	KeepIndex bool
}

// Library is the history that one caller may see.
type Library struct {
	Options
	// db is nil if there is no database yet. Only notes can then be searched, and all else fails with absent.
	db     *history.Reader
	absent error
	// visible names the conversations, unless all may be seen. Everything that is read must pass it.
	visible history.Filter
}

// Open opens the configured database for reading.
func Open(ctx context.Context, opts Options) (*Library, error) {
	db, err := history.Open(ctx, opts.Database, history.Options{})
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("%w; `lcmd import` creates one, and LCM_DATABASE_PATH names another", err)
		if !opts.DatabaseNamed {
			return &Library{Options: opts, absent: err}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	l := &Library{Options: opts, db: db}
	if opts.Project != nil {
		own, _, err := opts.Project.Conversations(ctx, db)
		if err != nil {
			return nil, errors.Join(err, db.Close())
		}
		l.visible.Conversations = idsOf(own)
	}
	return l, nil
}

// Close releases the database.
func (l *Library) Close() error {
	if l.db == nil {
		return nil
	}
	return l.db.Close()
}

func (l *Library) zone() *time.Location { return cmp.Or(l.Zone, time.UTC) }

// idsOf is never nil, which would mean all conversations.
func idsOf(conversations []store.Conversation) []int64 {
	ids := []int64{}
	for _, c := range conversations {
		ids = append(ids, c.ID)
	}
	return ids
}

func sees(f history.Filter, conversation int64) bool {
	return f.Conversations == nil || slices.Contains(f.Conversations, conversation)
}

// notFound is the same for what is hidden as for what does not exist.
func (l *Library) notFound(what string) error {
	if l.Project != nil {
		return fmt.Errorf("%s was not found among the conversations of the project %s", what, l.Project.Root)
	}
	return fmt.Errorf("%s was not found in %s", what, l.db.Path())
}

// Selection narrows a request to some conversations and a period. The zero Selection leaves nothing out.
type Selection struct {
	// Session is a session key or id, or a glob for them. Prefix starts a key.
	Session, Prefix string
	Conversation    int64
	// Since and Before are times as people write them.
	Since, Before string
}

func (s Selection) namesSessions() bool {
	return s.Session != "" || s.Prefix != "" || s.Conversation != 0
}

// period passes what is visible and lies in the selected period.
func (l *Library) period(s Selection) (f history.Filter, err error) {
	f = l.visible
	now := time.Now().In(l.zone())
	if f.Since, err = parseTime("since", s.Since, now); err != nil {
		return f, err
	}
	if f.Before, err = parseTime("before", s.Before, now); err != nil {
		return f, err
	}
	if !f.Before.IsZero() && !f.Since.Before(f.Before) {
		return f, badRequest("since (%s) must be earlier than before (%s)", s.Since, s.Before)
	}
	return f, nil
}

// filter never lets through more than is visible. A session or conversation that does not exist is an error.
func (l *Library) filter(ctx context.Context, s Selection) (history.Filter, error) {
	f, err := l.period(s)
	if err = cmp.Or(err, l.absent); err != nil || !s.namesSessions() {
		return f, err
	}
	all, err := l.db.Conversations(ctx, l.visible)
	if err != nil {
		return f, err
	}
	keep := func(test func(store.Conversation) bool) {
		all = slices.DeleteFunc(all, func(c store.Conversation) bool { return !test(c) })
	}
	if s.Conversation != 0 {
		if keep(func(c store.Conversation) bool { return c.ID == s.Conversation }); len(all) == 0 {
			return f, l.notFound(fmt.Sprint("conversation ", s.Conversation))
		}
	}
	if s.Session != "" {
		glob, err := sessionkey.ParseGlob(s.Session)
		if err != nil {
			return f, BadRequest{err}
		}
		if keep(func(c store.Conversation) bool { return glob.Matches(c.Name()) || glob.Matches(c.SessionID) }); len(all) == 0 {
			return f, l.notFound(fmt.Sprintf("the session %q", s.Session))
		}
	}
	keep(func(c store.Conversation) bool { return strings.HasPrefix(c.SessionKey, s.Prefix) })
	f.Conversations = idsOf(all)
	return f, nil
}

// Place says where something belongs.
type Place struct {
	Conversation int64  `json:"conversation_id,omitempty"`
	Session      string `json:"session,omitempty"`
}

// sessionNames maps the given conversations to their names.
func (l *Library) sessionNames(ctx context.Context, ids ...int64) (map[int64]string, error) {
	all, err := l.db.Conversations(ctx, history.Filter{Conversations: append([]int64{}, ids...)})
	names := map[int64]string{}
	for _, c := range all {
		names[c.ID] = c.Name()
	}
	return names, err
}

// The three readers by id return only what passes f.

func (l *Library) records(ctx context.Context, f history.Filter, ids ...int64) ([]store.Message, error) {
	records, err := l.db.Messages(ctx, ids)
	return slices.DeleteFunc(records, func(r store.Message) bool { return !sees(f, r.Conversation) }), err
}

func (l *Library) nodes(ctx context.Context, f history.Filter, ids ...string) ([]store.Summary, error) {
	nodes, err := l.db.Summaries(ctx, ids)
	return slices.DeleteFunc(nodes, func(n store.Summary) bool { return !sees(f, n.Conversation) }), err
}

// item is what an id names. Exactly one field is set.
type item struct {
	record *store.Message
	node   *store.Summary
	file   *history.File
}

func (it item) target() target {
	switch {
	case it.record != nil:
		return target{Ref: store.Ref{MessageID: it.record.ID}}
	case it.node != nil:
		return target{Ref: store.Ref{SummaryID: it.node.ID}}
	}
	return target{file: it.file.ID}
}

func (l *Library) lookUp(ctx context.Context, f history.Filter, id string) (it item, err error) {
	t, err := parseID(id)
	switch {
	case err != nil:
		return it, err
	case t.file != "":
		id = t.file
		it.file, err = first(l.db.Files(ctx, []string{id}, history.Filter{Conversations: f.Conversations}))
	case t.IsMessage():
		id = messageID(t.MessageID)
		it.record, err = first(l.records(ctx, f, t.MessageID))
	default:
		id = t.SummaryID
		it.node, err = first(l.nodes(ctx, f, id))
	}
	if err == nil && it == (item{}) {
		err = l.notFound(head(id, 80))
	}
	return it, err
}

func first[T any](all []T, err error) (*T, error) {
	if len(all) == 0 {
		return nil, err
	}
	return &all[0], err
}

// Context assembles the selected conversation that was last used, preferring one that is not archived.
// With no session named, a Claude Code project in dir comes first.
func (l *Library) Context(ctx context.Context, s Selection, dir string, opts ContextOptions) (Context, error) {
	if min(opts.MaxTokens, opts.MaxChars) < 0 {
		return Context{}, badRequest("a budget cannot be negative")
	}
	f, err := l.filter(ctx, s)
	if err != nil {
		return Context{}, err
	}
	var all []history.Activity
	key := ""
	if s.namesSessions() {
		all, err = l.db.Activities(ctx, f)
	} else {
		all, key, err = l.activitiesAt(ctx, f, claudecode.Find(dir))
	}
	if err != nil {
		return Context{}, err
	}
	if len(all) == 0 {
		return Context{}, l.notFound("a conversation")
	}
	chosen := slices.IndexFunc(all, func(a history.Activity) bool { return !a.Archived && key != "" && a.SessionKey == key })
	if chosen < 0 {
		chosen = max(slices.IndexFunc(all, func(a history.Activity) bool { return !a.Archived }), 0)
	}
	opts.FreshTail, opts.Zone = l.FreshTail, l.zone()
	c, err := Assemble(ctx, l.db, all[chosen].Conversation, opts)
	if err == nil && len(c.Items) == 0 && c.OmittedMessages+c.OmittedSummaries > 0 {
		err = badRequest("the budget is too small for even a part of the newest message")
	}
	return c, err
}

// activitiesAt lists a project's conversations with the key of its present branch or, if it has none, those that may stand in.
func (l *Library) activitiesAt(ctx context.Context, f history.Filter, p claudecode.Project) (all []history.Activity, key string, err error) {
	own, key, err := p.Conversations(ctx, l.db)
	if err != nil {
		return nil, "", err
	}
	if own != nil && f.Conversations == nil {
		f.Conversations = idsOf(own)
	}
	all, err = l.db.Activities(ctx, f)
	if err != nil || own != nil || len(all) == 0 {
		return all, key, err
	}
	strangers, err := p.Strangers(ctx, l.db)
	all = slices.DeleteFunc(all, func(a history.Activity) bool { return slices.Contains(strangers, a.ID) })
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("the project %s has no conversation yet; --session names another's", p.Root)
	}
	return all, key, err
}
