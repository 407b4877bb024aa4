package admin

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lcmd/internal/memoryjob"
	"lcmd/internal/nightly"
	"lcmd/internal/options"
	"lcmd/internal/secrets"
	"lcmd/internal/state"
	"lcmd/internal/summarize"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
	"lcmd/store"
	"lcmd/store/history"
)

// An account stays readable, and a page small, on a first night with thousands of summaries.
const (
	trendRuns = 30
	mostTrees = 50
	// Past this much text, summaries are shown by their opening alone.
	wholeTextBytes = 4 << 20
	openingTokens  = 40
)

// Account is one run as `lcmd report` tells it. Its JSON form is a public interface, which extends the run's own report.
type Account struct {
	nightly.Report
	Entry state.Run `json:"journal"`
	// Checkup is set instead of the jobs for a run of `doctor --fix`.
	Checkup *Checkup `json:"doctor,omitempty"`
	// Trend lists the runs up to this one, oldest first.
	Trend []state.Run `json:"trend"`
	// Trees are the changed conversations as they stand now. Omitted counts those left out.
	Trees   []Tree `json:"trees"`
	Omitted int    `json:"trees_omitted,omitempty"`
	// Notes say what could not be shown.
	Notes []string `json:"notes,omitempty"`
}

// Tree is a conversation's context: its summaries, and then raw messages.
type Tree struct {
	ID        int64     `json:"id"`
	Session   string    `json:"session"`
	Summaries []Summary `json:"summaries"`
	Raw       int       `json:"raw_messages"`
}

// Summary is a summary with those that it was condensed from. Its text has its secrets masked.
type Summary struct {
	ID       string `json:"id"`
	Depth    int    `json:"depth"`
	Tokens   int    `json:"tokens"`
	Messages int    `json:"messages"`
	Model    string `json:"model,omitempty"`
	// ByThisRun marks one that the run added or rewrote.
	ByThisRun bool      `json:"by_this_run"`
	Text      string    `json:"text"`
	IsCut     bool      `json:"cut,omitempty"`
	Sources   []Summary `json:"sources,omitempty"`
}

// Opening is the start of the text, on one line, without the heading that all of builtin's summaries share.
func (s Summary) Opening() string {
	text := s.Text
	if summarize.IsBuiltins(text) {
		_, text, _ = strings.Cut(text, "\n")
	}
	head, _ := tokens.Cut(text, openingTokens)
	return prose.OneLine(head)
}

// Account reads the named run, by default the newest that has ended.
func (o Operator) Account(ctx context.Context, name string) (a Account, err error) {
	runs, err := o.State.Runs()
	if err != nil {
		return a, err
	}
	isRunning := state.IsRunning(o.StateDir)
	a.Entry, err = pick(runs, name, func(r state.Run) bool {
		// A retry that found the conversation still busy is no news.
		isNews := r.Kind != state.Retry || !r.OK || r.Undoable+r.Undone > 0
		return isNews && (r.Finished || !isRunning || r.ID != runs[0].ID)
	})
	a.Run, a.StartedAt, a.OK = a.Entry.ID, a.Entry.StartedAt, a.Entry.OK
	a.Trees = []Tree{}
	switch {
	case err != nil || !a.Entry.Finished:
	case a.Entry.Kind == state.Fix:
		err = o.State.Report(a.Run, &a.Checkup)
	default:
		err = o.State.Report(a.Run, &a.Report)
	}
	if err != nil {
		return a, err
	}
	a.Trend = trendUpTo(runs, a.Run)
	o.addDiffs(&a)
	if err := o.growTrees(ctx, &a); err != nil {
		a.Notes = append(a.Notes, "The summary trees cannot be shown: "+err.Error())
	}
	return a, nil
}

// trendUpTo picks the runs that did a night's work, oldest first.
func trendUpTo(runs []state.Run, last int64) []state.Run {
	trend := slices.DeleteFunc(runs, func(r state.Run) bool {
		return r.ID > last || r.Kind == state.Fix || r.Kind == state.Retry && r.TokensBefore == 0
	})
	trend = trend[:min(len(trend), trendRuns)]
	slices.Reverse(trend)
	return trend
}

func (o Operator) addDiffs(a *Account) {
	keeper := memoryjob.New(options.Memory(o.Config), o.State)
	for i, f := range a.MemoryFiles() {
		if f.Commit == nil {
			continue
		}
		_, diff, err := keeper.Diff(f.Commit.ID)
		if err != nil {
			a.Notes = append(a.Notes, "The diff of "+f.Path+" cannot be shown: "+err.Error())
		}
		a.Memory.Files[i].Diff = diff
	}
}

func (o Operator) growTrees(ctx context.Context, a *Account) (err error) {
	changed := a.Compaction.Changed()
	if changed == nil {
		return nil
	}
	db, err := history.Open(ctx, a.Compaction.Database, history.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	a.Omitted = max(len(changed)-mostTrees, 0)
	room := wholeTextBytes
	for _, outcome := range changed[:len(changed)-a.Omitted] {
		tree, err := db.Tree(ctx, outcome.ID)
		edits, editsErr := state.Edits[store.Edit](o.State, a.Run, state.Subject{Conversation: outcome.ID})
		if err := errors.Join(err, editsErr); err != nil {
			return err
		}
		a.Trees = append(a.Trees, Tree{outcome.ID, outcome.Session, describe(tree, tree.Roots, edits, &room), tree.Raw})
	}
	return nil
}

// describe takes the text that it keeps whole out of room.
func describe(tree history.Tree, ids []string, edits []store.Edit, room *int) []Summary {
	summaries := make([]Summary, len(ids))
	for i, id := range ids {
		b := tree.Summaries[id]
		s := Summary{ID: b.ID, Depth: b.Depth, Tokens: b.Tokens, Messages: tree.MessagesUnder(id), Model: b.Model}
		s.Text = secrets.Masker(b.Content)(b.Content)
		s.ByThisRun = slices.ContainsFunc(edits, func(e store.Edit) bool { return e.Texts[b.ID] != "" })
		*room -= len(s.Text)
		if *room < 0 {
			s.Text, s.IsCut = s.Opening(), true
		}
		summaries[i] = s
	}
	for i, id := range ids {
		summaries[i].Sources = describe(tree, tree.Summaries[id].Sources, edits, room)
	}
	return summaries
}
