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
	s.isLeft = s.isLeft || to.isLeft
	r.report.Unknown += file.Unknown()
	if end, canResume := file.End(); canResume && to.existing == nil && to.Dir != "" {
		s.mark.Place = end
		s.mark.workplace = to.workplace
	}
	return nil
}

// readDatabase passes over the sessions that are as the bookmark has them.
func (r *run) readDatabase(ctx context.Context, s *source, sessions []transcript.Session) error {
	known := s.mark.Versions
	s.mark.Reader, s.mark.Transcript = readerVersion, s.Transcript
	s.mark.Versions = map[string]bool{}
	r.total += len(sessions)
	for _, session := range sessions {
		r.advance()
		to := r.newRouter(s, workplace{})
		if !known[session.Version] {
			if err := r.readSession(ctx, to, session, true); err != nil {
				return err
			}
		}
		if session.Version != "" && !to.isLeft {
			s.mark.Versions[session.Version] = true
		}
	}
	return nil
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
	r.report.noteSession(m)
	destination := to.route(ctx, number, m)
	switch {
	case to.existing.holds(number):
		r.report.AlreadyStored++
		return cmp.Or(r.completeForeign(ctx, s, m, to.existing.filesOf(number)), context.Cause(ctx))
	case destination == nil:
		r.report.Ignored++
		to.isLeft = true
	case mayYetBeStored(m, destination):
		r.report.Waiting++
		to.isLeft = true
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
