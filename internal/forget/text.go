package forget

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lcmd/internal/memoryjob"
	"lcmd/internal/state"
	"lcmd/internal/text/redact"
	"lcmd/store"
	"lcmd/store/history"
	"lcmd/store/repair"
)

// textOrder replaces a text wherever it is kept.
type textOrder struct{ redact.Text }

// ParseText returns an error for a text that cannot be removed without harm to others.
func ParseText(given string) (redact.Text, error) {
	text, err := redact.New(given)
	if err != nil {
		return text, err
	}
	return text, repair.CheckText(text)
}

// PlanText reads all stored text.
func (f Forgetter) PlanText(ctx context.Context, text redact.Text) (*Plan, error) {
	o := textOrder{text}
	return f.plan(ctx, o, func(w work, p *Plan) error {
		if err := o.planConversations(ctx, w, p); err != nil {
			return err
		}
		var err error
		p.Records, err = o.sweepState(w, false)
		if err != nil {
			return err
		}
		p.Copies, err = o.copies(ctx, w, p)
		return err
	})
}

func (o textOrder) copies(ctx context.Context, w work, p *Plan) ([]Copy, error) {
	files, err := w.db.Files(ctx, nil, history.Filter{})
	if err != nil {
		return nil, err
	}
	batches, err := w.batches()
	if err != nil {
		return nil, err
	}
	_, strangers, err := o.unrecordedFiles(ctx, w)
	others := copyIn(strangers, "Files in the payload folder that hold it, and that this database does not name")
	hosts := slices.Concat(w.transcripts(p), w.unseenTranscripts(p))
	return slices.Concat(hosts, w.memoryFiles(o.In), w.backups(), batches, w.outOfSight(files), others), err
}

func (o textOrder) planConversations(ctx context.Context, w work, p *Plan) error {
	conversations, err := w.db.Conversations(ctx, history.Filter{})
	if err != nil {
		return err
	}
	for _, conversation := range conversations {
		c := Change{ID: conversation.ID, Session: o.Replace(conversation.Name()), conversation: conversation}
		found, err := o.find(ctx, w, &c)
		if err != nil {
			return err
		}
		if !found.IsEmpty() || found.files != nil || c.Refused != "" {
			p.Conversations = append(p.Conversations, c)
		}
	}
	return nil
}

// finding is where a conversation has the text.
type finding struct {
	*repair.Redaction
	files []history.File
}

// find searches a conversation, and enters in c what it found.
func (o textOrder) find(ctx context.Context, w work, c *Change) (found finding, err error) {
	if ctx.Err() != nil {
		return found, context.Cause(ctx)
	}
	found.files, err = o.filesWithText(ctx, w, c.ID)
	if err != nil {
		return found, err
	}
	order := repair.RedactionOrder{Text: o.Text, Conversation: c.ID, Payloads: idsOf(found.files), KeepsNames: w.gateway.assembled[c.ID]}
	found.Redaction, err = w.db.PlanRedaction(ctx, order)
	if err != nil {
		return found, err
	}
	w.gateway.checkKey(c, o.Text)
	if found.IsEmpty() && found.files == nil {
		return found, nil
	}
	c.Messages, c.Summaries, c.Others = len(found.Messages), len(found.Summaries), found.Others
	c.Files = len(found.fileIDs())
	c.Sessions, err = o.sessionsOf(ctx, w, found.Messages)
	if err != nil {
		return found, err
	}
	return found, o.checkRedaction(ctx, w, c, found.Messages)
}

func (found finding) fileIDs() []string {
	ids := slices.Concat(found.Files, idsOf(found.files))
	slices.Sort(ids)
	return slices.Compact(ids)
}

// toMark returns the messages that get tombstones. If the text may be in the conversation's name, that
// is also one of each session, so that an import does not note the session's folder and branch again.
func (found finding) toMark(ctx context.Context, w work) ([]int64, error) {
	if found.Others == 0 {
		return found.Messages, nil
	}
	stretches, err := w.db.Stretches(ctx, found.Conversation, history.Position{})
	marked := slices.Clone(found.Messages)
	for _, stretch := range stretches {
		marked = append(marked, stretch.Messages[0])
	}
	return marked, err
}

func (o textOrder) sessionsOf(ctx context.Context, w work, messages []int64) (sessions []store.Session, err error) {
	if messages == nil {
		return nil, nil
	}
	byMessage, err := w.db.SessionsOf(ctx, messages)
	for _, id := range slices.Sorted(maps.Keys(byMessage)) {
		sessions = withSession(sessions, store.Session{ID: o.Replace(byMessage[id].ID), Host: byMessage[id].Host})
	}
	return sessions, err
}

// begin drops the bookmarks, which have hashes of what was read.
func (textOrder) begin(_ context.Context, w work, _ *Plan) error {
	return errors.Join(w.State.NoteErasure(w.db.Path(), erasure{IsText: true}), removeAll(w.bookmarks()))
}

func (o textOrder) change(ctx context.Context, w work, c *Change, seen store.Presence) error {
	found, err := o.find(ctx, w, c)
	if err != nil || c.IsLeft {
		return err
	}
	marked, err := found.toMark(ctx, w)
	if err != nil {
		return err
	}
	e := erasure{IsText: true, Conversation: c.ID, Messages: marked, Others: slices.Concat(found.Summaries, found.fileIDs())}
	if err := errors.Join(w.prepare(ctx, e), w.dropWork(w.db.Path(), c.ID)); err != nil {
		return err
	}
	if err := w.db.Redact(ctx, seen, found.Redaction); err != nil {
		return err
	}
	for _, file := range found.files {
		if err := o.redactFile(ctx, w, file); err != nil {
			return fmt.Errorf("rewrite %s: %w", file.ID, err)
		}
	}
	return nil
}

func (o textOrder) end(ctx context.Context, w work) error {
	if err := w.db.RedactStrays(ctx, o.Text); err != nil {
		return err
	}
	if _, err := o.sweepState(w, true); err != nil {
		return err
	}
	leftovers, _, err := o.unrecordedFiles(ctx, w)
	if err != nil {
		return err
	}
	if err := removeAll(slices.Concat(leftovers, holding(matching(w.StateDir, "owed/*"), o.In))); err != nil {
		return err
	}
	return w.redactLog(o.Replace)
}

// sweepState takes the text out of the state, and returns how many records had it. Unless apply is set, it only counts.
func (o textOrder) sweepState(w work, apply bool) (int, error) {
	undoable, err := state.SubjectsWhere(w.State, func(edit store.Edit) bool { return slices.ContainsFunc(edit.SavedTexts(), o.In) })
	for i := 0; apply && err == nil && i < len(undoable); i++ {
		err = w.dropWork(undoable[i].Database, undoable[i].Conversation)
	}
	if err != nil {
		return 0, err
	}
	rewrites, err := memoryjob.DropRewrites(w.State, o.In, apply)
	if err != nil {
		return 0, err
	}
	records, err := w.State.Redact(o.Replace, apply)
	return len(undoable) + rewrites + records, err
}

// redactLog rewrites, in place, the file to which launchd appends the reports.
func (f Forgetter) redactLog(replace func(string) string) error {
	path := filepath.Join(f.StateDir, "launchd.log")
	text, err := readPlain(path)
	if err != nil || replace(text) == text {
		return nil //nolint:nilerr // other systems have no such file
	}
	return os.WriteFile(path, []byte(replace(text)), 0o600)
}
