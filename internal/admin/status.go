package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"lcmd/internal/install"
	"lcmd/internal/job/compactjob"
	"lcmd/internal/job/plugincheck"
	"lcmd/internal/memoryjob"
	"lcmd/internal/nightly"
	"lcmd/internal/options"
	"lcmd/internal/state"
	"lcmd/store/history"
)

const (
	// Status must answer at a glance on any database, so it measures contexts for this long.
	measuringTime = 400 * time.Millisecond
	// An agent that has stored no message for this long has probably stopped storing them.
	longestSilence = 3 * 24 * time.Hour
	// It lists this many conversations, and beyond them those that fill half of their budget.
	largestListed = 10
)

// Status is how things stand. Its JSON form is a public interface.
type Status struct {
	Warnings []string `json:"warnings"`
	// LastRun is the newest entry of the journal, and Running says whether a run is under way.
	LastRun *state.Run `json:"last_run"`
	Running bool       `json:"running"`
	// NextRun is when Schedule fires next. Nothing starts it if ScheduledBy is empty.
	NextRun     time.Time            `json:"next_run"`
	Schedule    string               `json:"schedule"`
	ScheduledBy []install.Method     `json:"scheduled_by"`
	Model       string               `json:"model"`
	Database    Database             `json:"database"`
	Memory      []memoryjob.Standing `json:"memory"`
	// ModelNotes say why OpenClaw's default model does not serve, or why a run has a ceiling.
	ModelNotes []string `json:"model_notes,omitempty"`
	// Plugin is set if OpenClaw runs without lossless-claw.
	Plugin *plugincheck.Absence `json:"plugin,omitempty"`
	// Held are the conversations that were undone and not yet released.
	Held []state.Subject `json:"held"`
	// Batches are those that a provider holds.
	Batches []Batch `json:"batches,omitempty"`

	// contexts are all that were measured, largest first.
	contexts []Context
}

// Database is the standing of the gateway's database.
type Database struct {
	Path  string `json:"path"`
	Found bool   `json:"found"`
	// Error says why it could not be read.
	Error         string    `json:"error,omitempty"`
	Bytes         int64     `json:"bytes"`
	WALBytes      int64     `json:"wal_bytes"`
	Conversations int       `json:"conversations"`
	LastIngested  time.Time `json:"last_ingested,omitzero"`
	// Backlog adds up the raw tokens that runs will compact, in Backlogged conversations.
	Backlog    int `json:"backlog_tokens"`
	Backlogged int `json:"backlog_conversations"`
	// Unmeasured counts the conversations, those with the fewest items, that there was no time for.
	Unmeasured int       `json:"unmeasured"`
	Largest    []Context `json:"largest"`
}

// Context is one conversation's context against its budget.
type Context struct {
	ID      int64  `json:"id"`
	Session string `json:"session"`
	Tokens  int    `json:"tokens"`
	Budget  int    `json:"budget"`
	// BudgetIsGuess is set if the gateway has recorded no budget, so that the real one may be smaller.
	BudgetIsGuess bool `json:"budget_is_guess"`
	Backlog       int  `json:"backlog_tokens"`
	// Imported is set for a coding agent's sessions, which no gateway assembles, so that the budget does not bind them.
	Imported bool `json:"-"`
}

// Failed reports whether something could not be read.
func (s Status) Failed() bool {
	return s.Database.Error != "" || slices.ContainsFunc(s.Memory, func(f memoryjob.Standing) bool { return f.Error != "" })
}

func (s *Status) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// Status reads how things stand. It writes nothing and asks no model.
func (o Operator) Status(ctx context.Context, now time.Time) (Status, error) {
	o.Schedule = install.ScheduleInForce(options.Install(o.Config))
	settled, modelNotes := options.Settle(ctx, o.Config)
	s := Status{
		Warnings:    []string{},
		Held:        []state.Subject{},
		Running:     state.IsRunning(o.StateDir),
		Model:       settled.Model.Label(),
		ModelNotes:  modelNotes,
		NextRun:     o.Schedule.Next(now).UTC(),
		Schedule:    o.Schedule.Words(),
		ScheduledBy: append([]install.Method{}, install.Find(ctx, options.Install(o.Config))...),
		Database:    Database{Path: o.DatabasePath, Largest: []Context{}},
		Memory:      memoryjob.New(options.Memory(o.Config), o.State).Status(),
	}
	runs, err := o.State.Runs()
	if err != nil {
		return s, err
	}
	o.judgeRuns(&s, runs, now)
	s.Batches, err = o.batches()
	if err != nil {
		return s, err
	}
	if o.Model.Err != nil {
		s.warn("%v", o.Model.Err)
	}
	if err := o.survey(ctx, &s); err != nil {
		s.Database.Error = err.Error()
	}
	s.Plugin = plugincheck.Check(ctx, o.Config, now)
	o.judgeIngestion(&s, now)
	err = o.judgeBacklog(&s, runs)
	s.Database.addUp(s.contexts)
	return s, err
}

func (d *Database) addUp(contexts []Context) {
	for i, c := range contexts {
		if c.Backlog > 0 {
			d.Backlog += c.Backlog
			d.Backlogged++
		}
		if i < largestListed || 2*c.Tokens >= c.Budget {
			d.Largest = append(d.Largest, c)
		}
	}
}

func (o Operator) judgeRuns(s *Status, runs []state.Run, now time.Time) {
	if len(runs) == 0 {
		return
	}
	s.LastRun = &runs[0]
	night := nightly.LastNight(runs)
	switch last := runs[0]; {
	case !last.Finished && !s.Running:
		s.warn("run %d was killed before it finished; the next run goes on from there", last.ID)
	case last.Finished && !last.OK:
		s.warn("run %d failed; see `lcmd report`", last.ID)
	case night.Finished && !night.OK:
		s.warn("run %d failed; see `lcmd report %[1]d`", night.ID)
	}
	since := cmp.Or(night.StartedAt, runs[len(runs)-1].StartedAt)
	// A timer may start late, and a run may take all of its time.
	if due := o.Schedule.Next(since); now.After(due.Add(o.MaxRunTime + time.Hour)) {
		s.warn("nightly runs have stopped: one was due %s, and none has finished since", humanize.RelTime(due, now, "ago", ""))
	}
}

func (o Operator) judgeIngestion(s *Status, now time.Time) {
	switch last := s.Database.LastIngested; {
	case s.Plugin != nil && s.Plugin.State != plugincheck.Missing:
		s.warn("%s", s.Plugin.Detail)
	case last.IsZero():
	case now.Sub(last) > longestSilence:
		s.warn("the gateway's ingestion may have stopped: its last message was stored %s", humanize.RelTime(last, now, "ago", ""))
	}
}

func (o Operator) survey(ctx context.Context, s *Status) (err error) {
	db, err := history.Open(ctx, o.DatabasePath, history.Options{})
	if o.hasNoDatabase(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := o.readMarks(ctx, db, s); err != nil {
		return err
	}
	s.Database.LastIngested, err = db.LastIngested(ctx)
	if err != nil {
		return err
	}
	survey, err := db.Survey(ctx, o.Compaction.FreshTailCount, time.Now().Add(measuringTime))
	d := &s.Database
	d.Found, d.Bytes, d.WALBytes = true, sizeOf(db.Path()), sizeOf(db.Path()+"-wal")
	d.Conversations, d.Unmeasured = survey.Conversations, survey.Unmeasured
	for _, size := range survey.Sizes {
		c := Context{
			ID: size.ID, Session: size.Name(), Tokens: size.Tokens, Imported: size.Imported(),
			Budget: o.Compaction.Budget(size.Debt), BudgetIsGuess: o.Compaction.GuessesBudget(size.Debt),
		}
		if o.isBacklog(size, s.Held) {
			c.Backlog = size.Backlog
		}
		s.contexts = append(s.contexts, c)
	}
	return err
}

func (o Operator) readMarks(ctx context.Context, db *history.Reader, s *Status) error {
	held, heldErr := compactjob.Marked(ctx, db, o.State, state.Held)
	damaged, damagedErr := compactjob.Marked(ctx, db, o.State, state.Damaged)
	s.Held = append(s.Held, held...)
	for _, subject := range damaged {
		s.warn("%s is damaged, and runs leave it alone; see `lcmd doctor`", subject.Session)
	}
	return errors.Join(heldErr, damagedErr)
}

func (o Operator) isBacklog(size history.Size, held []state.Subject) bool {
	return size.Backlog >= max(o.Compaction.MinBacklog, 1) && o.Compaction.Covers(size.Conversation) &&
		!slices.ContainsFunc(held, func(s state.Subject) bool { return s.Conversation == size.ID })
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
