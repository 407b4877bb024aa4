package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"lcmd/internal/ingest/transcript"
)

// The gateway stores a turn when it ends, and knows it again only by its ids.
const longestTurn = 10 * time.Minute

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
	// The newest messages of a database are in its log, so the file's size and time tell nothing.
	s.isLeft = file.IsDatabase
	s.info = file.Info
	var from bookmark
	if s.info.Size() > s.mark.Size && file.Has(s.mark.Place) {
		from = s.mark
	}
	sessions, err := file.Sessions(ctx, from.Place)
	if err != nil {
		return err
	}
	s.mark = from.renewed(s)
	var to *router
	for _, session := range sessions {
		to = r.newRouter(s, from.workplace)
		if err := r.readSession(ctx, to, session, from.Offset == 0); err != nil {
			return err
		}
	}
	r.report.Unknown += file.Unknown()
	if end, canResume := file.End(); canResume && to.existing == nil && to.Dir != "" {
		s.mark.Place = end
		s.mark.workplace = to.workplace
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
	err = session(take, func(line int, err error) { r.damaged(to.source, line, err) })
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
	destination := to.route(ctx, number, m)
	switch {
	case to.existing.holds(number):
		r.report.AlreadyStored++
		return cmp.Or(r.completeForeign(ctx, s, m, to.existing.filesOf(number)), context.Cause(ctx))
	case destination == nil:
		r.report.Ignored++
		s.isLeft = true
	case destination.Watched != 0 && m.ID == "" && time.Since(m.At).Abs() < longestTurn:
		r.report.Waiting++
		s.isLeft = true
	default:
		s.claimResults(m)
		return r.offer(ctx, candidate{Message: *m, to: destination, source: s})
	}
	return context.Cause(ctx)
}
