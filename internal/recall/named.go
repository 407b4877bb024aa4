package recall

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"lcmd/internal/sessionkey"
	"lcmd/store"
	"lcmd/store/history"
)

// NoSuchSession means that nothing that may be seen answers to the name of a session.
type NoSuchSession struct{ error }

// ConversationsOf returns the conversations that hold some of the sessions with this name.
func (l *Library) ConversationsOf(ctx context.Context, name string) ([]int64, error) {
	f, err := l.filter(ctx, Selection{Session: name})
	return f.Conversations, err
}

// narrowToSession takes the conversations whose key matches name. If there are none, it takes what the sessions with such an id said.
func (l *Library) narrowToSession(ctx context.Context, f history.Filter, among []store.Conversation, name string) (history.Filter, error) {
	glob, err := sessionkey.ParseGlob(name)
	if err != nil {
		return f, BadRequest{err}
	}
	// A project's conversation has the id of only the first of its sessions.
	whole := slices.DeleteFunc(slices.Clone(among), func(c store.Conversation) bool {
		return !glob.Matches(c.Name()) && (c.Imported() || !glob.Matches(c.SessionID))
	})
	if len(whole) > 0 {
		f.Conversations = idsOf(whole)
		return f, nil
	}
	var matching, starting []history.Stretch
	for _, c := range among {
		stretches, err := l.db.Stretches(ctx, c.ID, history.Position{})
		if err != nil {
			return f, err
		}
		for _, s := range stretches {
			switch {
			case glob.Matches(s.ID):
				matching = append(matching, s)
			case sessionkey.StartsID(name, s.ID):
				starting = append(starting, s)
			}
		}
	}
	if matching != nil {
		return l.narrowToStretches(ctx, f, matching)
	}
	switch ids := sessionIDs(starting); len(ids) {
	case 0:
		return f, NoSuchSession{fmt.Errorf("%w; `lcmd sessions` lists them", l.notFound(fmt.Sprintf("the session %q", shortened(name))))}
	case 1:
		return l.narrowToStretches(ctx, f, starting)
	default:
		return f, badRequest("%q starts the ids of %d sessions, such as %s and %s", name, len(ids), shortened(ids[0]), shortened(ids[1]))
	}
}

func sessionIDs(stretches []history.Stretch) (ids []string) {
	for _, s := range stretches {
		ids = append(ids, s.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// narrowToStretches passes their messages, with the files that those name and the summaries above them.
func (l *Library) narrowToStretches(ctx context.Context, f history.Filter, stretches []history.Stretch) (history.Filter, error) {
	f.Conversations = nil
	var refs []store.Ref
	for _, s := range stretches {
		f.Conversations = append(f.Conversations, s.Conversation)
		f.Messages = append(f.Messages, s.Messages...)
		for _, id := range s.Messages {
			refs = append(refs, store.Ref{MessageID: id})
		}
	}
	f.Conversations = slices.Compact(f.Conversations)
	slices.Sort(f.Messages)
	above, err := l.db.Consumers(ctx, refs, f)
	if err != nil {
		return f, err
	}
	f.Summaries = append([]string{}, slices.Compact(slices.Sorted(maps.Values(above)))...)
	files, err := l.db.Files(ctx, nil, history.Filter{Conversations: f.Conversations})
	if err != nil {
		return f, err
	}
	mentions, err := l.db.Mentions(ctx, files)
	f.Files = []string{}
	for file, message := range mentions {
		if f.NamesMessage(message) {
			f.Files = append(f.Files, file)
		}
	}
	return f, err
}

// sessionsBelow returns the sessions that said a message, or the messages below a summary.
func (l *Library) sessionsBelow(ctx context.Context, ref store.Ref) (sessions []store.Session, err error) {
	messages := []int64{ref.MessageID}
	if ref.SummaryID != "" {
		sources, err := l.db.Sources(ctx, []string{ref.SummaryID}, l.visible)
		if err != nil {
			return nil, err
		}
		messages, err = l.db.FirstOfEachSession(ctx, slices.Collect(maps.Keys(sources)))
		if err != nil {
			return nil, err
		}
	}
	byMessage, err := l.db.SessionsOf(ctx, messages)
	for _, id := range slices.Sorted(maps.Keys(byMessage)) {
		if !slices.Contains(sessions, byMessage[id]) {
			sessions = append(sessions, byMessage[id])
		}
	}
	return sessions, err
}
