package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"lcmd/internal/ingest/transcript"
	"lcmd/store/intake"
)

const (
	longestTurn = 10 * time.Minute
	// A user's message arrives up to this long before its turn is marked as begun.
	longestStart = time.Minute
)

var errNoProject = errors.New("it is not a transcript of Claude Code")

// read puts the new messages of a file into the queue, and moves its bookmark.
func (r *run) read(ctx context.Context, s *source) error {
	file, err := transcript.Open(s.Transcript)
	if err != nil {
		return err
	}
	defer file.Close()
	if file.IsDatabase && s.isFromHook() {
		return transcript.ErrNotTranscript
	}
	s.info = file.Info
	var from bookmark
	if s.info.Size() > s.mark.Size && file.Has(s.mark.Place) {
		from = s.mark
	}
	sessions, err := file.Sessions(ctx, from.Place)
	if err != nil {
		return err
	}
	if file.IsDatabase {
		return r.readDatabase(ctx, s, sessions)
	}
	s.mark = from.renewed(s)
	to := r.newRouter(s, from.workplace)
	if err := r.readSession(ctx, to, sessions[0], from.Offset == 0); err != nil {
		return err
	}
	r.report.Unknown += file.Unknown()
	if end, canResume := file.End(); canResume && to.existing == nil && to.Dir != "" {
		s.mark.Place = end
		s.mark.workplace = to.workplace
	}
	return nil
}

// readDatabase passes over the sessions that are as their bookmarks have them.
func (r *run) readDatabase(ctx context.Context, s *source, sessions []transcript.Session) error {
	s.sessions = map[string]*source{}
	r.total += len(sessions)
	for _, session := range sessions {
		r.advance()
		own := &source{Session: s.Session, info: s.info, problems: s.problems, isRead: true}
		if session.Version != "" {
			s.sessions[session.Version] = own
		}
		if mark, isKnown := s.mark.Sessions[session.Version]; isKnown && r.mayPassOver(ctx, mark) {
			own.mark = mark
			r.countUnread(session, mark)
			continue
		}
		if err := r.readSession(ctx, r.newRouter(own, workplace{}), session, true); err != nil {
			return err
		}
		own.mark.IsDamaged = own.problems > s.problems
		s.problems = own.problems
	}
	return nil
}

// mayPassOver is stricter for `lcmd import`, which compares payloads, and names damage and what is forgotten each time.
func (r *run) mayPassOver(ctx context.Context, b bookmark) bool {
	isPlain := b.Messages > 0 && b.Payloads == nil && !b.IsDamaged
	return (r.Resume || isPlain) && r.holds(ctx, b)
}

// countUnread gives `lcmd import` the report that reading a stored session would.
func (r *run) countUnread(session transcript.Session, b bookmark) {
	if !r.Resume {
		r.report.AlreadyStored += b.Messages
		r.report.noteSession(session.Format, session.ID)
	}
}

// readSession queues the messages that neither we nor another program have stored.
func (r *run) readSession(ctx context.Context, to *router, session transcript.Session, isFromStart bool) (err error) {
	if isFromStart && r.db != nil {
		to.existing, err = r.alignSession(ctx, to.source, session)
		if err != nil {
			return err
		}
	}
	number := -1
	take := func(m *transcript.Message) error {
		number++
		return r.take(ctx, to, number, m)
	}
	err = session.Each(take, func(line int, err error) { r.damaged(to.source, line, err) })
	// Long strings need the file still open. Other messages are looked up along with those of the next files.
	needsFile := slices.ContainsFunc(r.candidates, func(c candidate) bool { return !c.Long.IsEmpty() })
	if isFatal(err) || !needsFile {
		return err
	}
	return cmp.Or(r.sift(ctx), err)
}

// take counts the message with this number in its session, or offers it to the queue.
func (r *run) take(ctx context.Context, to *router, number int, m *transcript.Message) error {
	s := to.source
	// A hook writes nothing outside the projects.
	if s.isFromHook() && !m.Format.InProjects {
		return errNoProject
	}
	s.format = m.Format
	s.mark.Messages++
	r.report.noteSession(m.Format, m.Session)
	destination := to.route(ctx, number, m)
	switch {
	case to.existing.holds(number):
		r.report.AlreadyStored++
		return cmp.Or(r.completeForeign(ctx, s, m, to.existing.filesOf(number)), context.Cause(ctx))
	case destination == nil:
		r.report.Ignored++
		s.isLeft = true
	case mayYetBeStored(m, destination):
		r.report.Waiting++
		s.isLeft = true
	default:
		s.claimResults(m)
		return r.offer(ctx, candidate{Message: *m, to: destination, source: s})
	}
	return context.Cause(ctx)
}

// mayYetBeStored reports whether the gateway may store a message when its turn ends, without seeing that we have.
// lossless-claw 0.x, which goes with session files, knows a message again by its id. 1.0 does not look.
func mayYetBeStored(m *transcript.Message, to *intake.Destination) bool {
	if began := m.Listing.RunningSince; !began.IsZero() && m.At.After(began.Add(-longestStart)) {
		return true
	}
	return to.Watched != 0 && (m.ID == "" || m.IsFromAgentDatabase()) && time.Since(m.At).Abs() < longestTurn
}
