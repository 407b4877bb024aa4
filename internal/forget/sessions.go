package forget

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"lcmd/compaction"
	"lcmd/internal/sessionkey"
	"lcmd/internal/text/redact"
	"lcmd/store"
	"lcmd/store/history"
	"lcmd/store/repair"
)

// selector says whether a session's messages in a conversation are to go, and before when the session must have ended.
// With the zero time, its age does not matter.
type selector func(c store.Conversation, session string) (before time.Time, isSelected bool)

// sessionOrder removes sessions.
type sessionOrder struct {
	// until has the sessions of which nothing stays, with the time up to which no import may bring more of them.
	until map[string]time.Time
}

// PlanSessions selects the sessions that match by their own id, or by the key of their conversation.
// Unless before is zero, it leaves those that went on until then, in any conversation.
func (f Forgetter) PlanSessions(ctx context.Context, glob sessionkey.Pattern, before time.Time) (*Plan, error) {
	return f.planSessions(ctx, func(c store.Conversation, session string) (time.Time, bool) {
		return before, glob.Matches(c.Name()) && c.SessionKey != "" || glob.Matches(session)
	}, false)
}

// planSessions refuses the conversations that the gateway would import again. Retention leaves them out, and all that it assembles.
func (f Forgetter) planSessions(ctx context.Context, selects selector, isRetention bool) (*Plan, error) {
	o := sessionOrder{until: map[string]time.Time{}}
	return f.plan(ctx, o, func(w work, p *Plan) error {
		s, err := w.survey(ctx)
		if err != nil {
			return err
		}
		var files []history.File
		for _, conversation := range s.conversations {
			if isRetention && (w.gateway.assembled[conversation.ID] || w.gateway.wouldImport(conversation)) {
				continue
			}
			c, isSelected := s.pick(conversation, selects, o.until)
			if !isSelected {
				continue
			}
			removal, err := w.planRemoval(ctx, &c)
			if err != nil {
				return err
			}
			files = append(files, removal.Files...)
			p.Conversations = append(p.Conversations, c)
		}
		rests := s.rests(p, o.until)
		if isRetention || !p.Changes() {
			return nil
		}
		batches, err := w.batches()
		p.Copies = slices.Concat(rests, w.transcripts(p), w.memoryFiles(nil), w.backups(), batches, w.outOfSight(files))
		return err
	})
}

// sessionSurvey is all the sessions of a database.
type sessionSurvey struct {
	conversations []store.Conversation
	stretches     map[int64][]history.Stretch
	// ends has the time of each session's last message.
	ends map[string]time.Time
}

func (w work) survey(ctx context.Context) (s sessionSurvey, err error) {
	s = sessionSurvey{stretches: map[int64][]history.Stretch{}, ends: map[string]time.Time{}}
	s.conversations, err = w.db.Conversations(ctx, history.Filter{})
	if err != nil {
		return s, err
	}
	for _, c := range s.conversations {
		s.stretches[c.ID], err = w.db.Stretches(ctx, c.ID, history.Position{})
		if err != nil || ctx.Err() != nil {
			return s, cmp.Or(err, context.Cause(ctx))
		}
		for _, stretch := range s.stretches[c.ID] {
			s.ends[stretch.ID] = latest(s.ends[stretch.ID], stretch.First, stretch.Last)
		}
	}
	return s, nil
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// hasEnded is false for a session whose time is not known.
func (s sessionSurvey) hasEnded(session string, before time.Time) bool {
	end := s.ends[session]
	return before.IsZero() || end.Unix() > 0 && end.Before(before)
}

// pick returns what goes of a conversation, and notes its sessions in until.
func (s sessionSurvey) pick(conversation store.Conversation, selects selector, until map[string]time.Time) (c Change, isSelected bool) {
	c = Change{ID: conversation.ID, Session: conversation.Name(), conversation: conversation}
	if s.stretches[c.ID] == nil {
		before, isSelected := selects(conversation, conversation.SessionID)
		return c, isSelected && before.IsZero()
	}
	for _, stretch := range s.stretches[c.ID] {
		before, isSelected := selects(conversation, stretch.ID)
		if !isSelected || !s.hasEnded(stretch.ID, before) {
			continue
		}
		c.messages = append(c.messages, stretch.Messages...)
		c.Sessions = withSession(c.Sessions, stretch.Session)
		c.First = cmp.Or(c.First, stretch.First)
		c.Last = latest(c.Last, stretch.Last)
		until[stretch.ID] = cmp.Or(before, latest(time.Now(), s.ends[stretch.ID]))
	}
	return c, c.messages != nil
}

func withSession(sessions []store.Session, s store.Session) []store.Session {
	if slices.Contains(sessions, s) {
		return sessions
	}
	return append(sessions, s)
}

// rests names the conversations that keep a part of a session that goes, and takes those sessions out of until.
func (s sessionSurvey) rests(p *Plan, until map[string]time.Time) (copies []Copy) {
	type stay struct {
		conversation int64
		session      string
	}
	goes := map[stay]bool{}
	isTouched := map[string]bool{}
	for _, c := range p.Conversations {
		for _, session := range c.Sessions {
			goes[stay{c.ID, session.ID}] = !c.IsLeft
			isTouched[session.ID] = isTouched[session.ID] || !c.IsLeft
		}
	}
	var names []string
	for _, c := range s.conversations {
		for _, stretch := range s.stretches[c.ID] {
			if goes[stay{c.ID, stretch.ID}] {
				continue
			}
			delete(until, stretch.ID)
			if isTouched[stretch.ID] && !slices.Contains(names, c.Name()) {
				names = append(names, c.Name())
			}
		}
	}
	if names == nil {
		return nil
	}
	return []Copy{{What: "Other parts of the same sessions; name a session by its id to remove all of it", Where: names}}
}

// planRemoval enters in c what would go now. It refuses what the gateway would undo.
func (w work) planRemoval(ctx context.Context, c *Change) (*repair.Removal, error) {
	removal, err := w.db.PlanRemoval(ctx, c.ID, c.messages)
	if err != nil {
		return nil, err
	}
	c.Messages, c.Summaries, c.Files = len(removal.Messages), len(removal.Summaries), len(removal.Files)
	c.Whole = removal.IsWhole
	w.gateway.checkRemoval(c)
	return removal, nil
}

func (o sessionOrder) change(ctx context.Context, w work, c *Change, seen store.Presence) error {
	removal, err := w.planRemoval(ctx, c)
	if err != nil || c.IsLeft {
		return err
	}
	for _, session := range c.Sessions {
		until, goesWhole := o.until[session.ID]
		if !goesWhole {
			continue
		}
		if err := w.State.BurySession(session.ID, until); err != nil {
			return err
		}
	}
	others := slices.Concat(removal.Summaries, idsOf(removal.Files))
	if err := w.prepare(ctx, erasure{Conversation: c.ID, Messages: removal.Messages, Others: others, Whole: c.Whole}); err != nil {
		return err
	}
	if err := w.dropWorkOn(c, removal); err != nil {
		return err
	}
	if err := w.removeFiles(ctx, removal.Files); err != nil {
		return err
	}
	return w.db.Remove(ctx, seen, removal)
}

// dropWorkOn keeps the paid work on what stays. Retention may take a session each night, while a batch takes a day.
func (w work) dropWorkOn(c *Change, removal *repair.Removal) error {
	if removal.IsWhole {
		return w.dropWork(w.db.Path(), c.ID)
	}
	scope, spares := compaction.Scope(w.db.Path(), c.ID), removal.Spares()
	err := w.State.DropAnswers(w.db.Path(), c.ID, scope, func(id string) bool { return spares(compaction.Source(id)) })
	c.awaitsBatch = w.State.AwaitsBatch(scope)
	return err
}

func (sessionOrder) end(context.Context, work) error { return nil }

// begin takes the names of what goes out of the reports and the bookmarks.
func (o sessionOrder) begin(ctx context.Context, w work, p *Plan) error {
	conversations, err := w.db.Conversations(ctx, history.Filter{})
	if err != nil {
		return err
	}
	isGone := map[string]bool{}
	goes := map[int64]bool{}
	for _, c := range p.Conversations {
		goes[c.ID] = c.Whole && !c.IsLeft
		isGone[c.Session] = true
	}
	for _, c := range conversations {
		isGone[c.Name()] = isGone[c.Name()] && goes[c.ID]
	}
	_, err = w.State.Redact(func(text string) string {
		if isGone[text] {
			return redact.Mark
		}
		return text
	}, true)
	if err != nil {
		return err
	}
	return removeAll(holding(w.bookmarks(), o.isNamedIn))
}

func (o sessionOrder) isNamedIn(text string) bool {
	for session := range o.until {
		if strings.Contains(text, session) {
			return true
		}
	}
	return false
}

// ToRebuild returns the names of the conversations that have lost summaries, and have messages left to write them from.
// It leaves out those that wait for a batch, which may take a day.
func (p *Plan) ToRebuild() (names []string) {
	if _, isText := p.order.(textOrder); isText {
		return nil
	}
	for _, c := range p.Conversations {
		if !c.IsLeft && !c.Whole && c.Summaries > 0 && !c.awaitsBatch {
			names = append(names, c.Session)
		}
	}
	return names
}

// Sessions counts the sessions in the conversations that were not refused.
func (p *Plan) Sessions() int {
	all := map[store.Session]bool{}
	for _, c := range p.Conversations {
		for _, session := range c.Sessions {
			all[session] = all[session] || !c.IsLeft
		}
	}
	maps.DeleteFunc(all, func(_ store.Session, counts bool) bool { return !counts })
	return len(all)
}
