package recall

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"lcmd/internal/masking"
	"lcmd/internal/secrets"
	"lcmd/store"
	"lcmd/store/history"
)

// SessionQuery asks for a list of sessions.
type SessionQuery struct {
	Selection
	// File, if set, leaves out the sessions that did not change it.
	File string
	// Limit is 0 for all.
	Limit int
}

// Session is one of a host's sessions in a project, or a whole conversation outside one. Its JSON form is a public interface.
type Session struct {
	store.Session
	// Resume is the command with which its host goes on with it, if there is one.
	Resume string `json:"resume,omitempty"`
	// Key and Conversation are those of the conversation in which it last spoke.
	Key          string `json:"session"`
	Conversation int64  `json:"conversation_id"`
	Project      string `json:"project,omitempty"`
	// Branch is the last of Branches, which are in the order in which it came to them.
	Branch   string    `json:"branch,omitempty"`
	Branches []string  `json:"branches,omitempty"`
	First    time.Time `json:"started_at,omitzero"`
	Last     time.Time `json:"ended_at,omitzero"`
	Messages int       `json:"messages"`
	// Request is the first thing that the user asked, and RequestID its message.
	Request   string `json:"first_request,omitempty"`
	RequestID string `json:"first_request_id,omitempty"`
	// Changed are the paths that answer to the file that was asked for.
	Changed []string `json:"changed,omitempty"`

	// Only a conversation outside a project has these. The caller fills in Skipped, from the journal.
	ContextTokens int    `json:"context_tokens,omitempty"`
	Archived      bool   `json:"archived,omitempty"`
	Skipped       string `json:"last_skip_reason,omitempty"`

	// stretches are in the order of their times, with those of subagents last.
	stretches []history.Stretch
}

// IsConversation reports whether s is a whole conversation, as one of the gateway's is.
func (s Session) IsConversation() bool { return !strings.HasPrefix(s.Key, store.ImportedPrefix) }

// Sessions is a list of them, the one that was last used first.
type Sessions struct {
	Sessions []Session `json:"sessions"`
	// More counts those that the limit left out.
	More int `json:"more"`
}

// Sessions lists the selected sessions. What it quotes is masked.
func (l *Library) Sessions(ctx context.Context, q SessionQuery) (Sessions, error) {
	if q.Limit < 0 {
		return Sessions{}, badRequest("limit is %d, but cannot be negative", q.Limit)
	}
	f, err := l.filter(ctx, q.Selection)
	if err != nil {
		return Sessions{}, err
	}
	all, err := l.allSessions(ctx, f)
	if err == nil && q.File != "" {
		all, err = l.whoChanged(ctx, f, all, q.File)
	}
	if err != nil {
		return Sessions{}, err
	}
	all = slices.DeleteFunc(all, func(s Session) bool { return !s.overlaps(f) })
	slices.SortFunc(all, func(a, b Session) int { return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.ID, b.ID)) })
	listed := all[:min(len(all), cmp.Or(q.Limit, len(all)))]
	return Sessions{Sessions: listed, More: len(all) - len(listed)}, l.addDetails(ctx, listed)
}

func (s Session) overlaps(f history.Filter) bool {
	return !s.Last.Before(f.Since) && (f.Before.IsZero() || s.First.Before(f.Before))
}

// allSessions is never nil, so that an empty list is one in JSON too.
func (l *Library) allSessions(ctx context.Context, f history.Filter) ([]Session, error) {
	conversations, err := l.db.Activities(ctx, f)
	if err != nil {
		return nil, err
	}
	all := []Session{}
	inProjects := map[int64]store.Conversation{}
	for _, c := range conversations {
		if c.Imported() {
			inProjects[c.ID] = c.Conversation
			continue
		}
		all = append(all, Session{
			Session: c.Complete(store.Session{}), Key: c.Name(), Conversation: c.ID, First: c.First, Last: c.Last, Archived: c.Archived,
		})
	}
	bySession := map[store.Session][]history.Stretch{}
	for _, id := range slices.Sorted(maps.Keys(inProjects)) {
		stretches, err := l.db.Stretches(ctx, id, history.Position{})
		if err != nil {
			return nil, err
		}
		for _, s := range stretches {
			if f.NamesMessage(s.Messages[0]) {
				bySession[s.Session] = append(bySession[s.Session], s)
			}
		}
	}
	for _, stretches := range bySession {
		all = append(all, sessionOf(stretches, inProjects))
	}
	return all, nil
}

// sessionOf puts together the stretches of one session.
func sessionOf(stretches []history.Stretch, conversations map[int64]store.Conversation) Session {
	slices.SortStableFunc(stretches, func(a, b history.Stretch) int { return a.First.Compare(b.First) })
	var own, ofSubagents []history.Stretch
	var period store.Period
	s := Session{Session: stretches[0].Session}
	for _, stretch := range stretches {
		s.Messages += len(stretch.Messages)
		period.Include(stretch.First, stretch.Last)
		c := conversations[stretch.Conversation]
		if c.IsOfSubagents() {
			ofSubagents = append(ofSubagents, stretch)
		} else {
			own = append(own, stretch)
		}
		if !c.IsOfSubagents() || own == nil {
			s.moveTo(c)
		}
	}
	s.First, s.Last = period.Earliest, period.Latest
	s.stretches = slices.Concat(own, ofSubagents)
	return s
}

func (s *Session) moveTo(c store.Conversation) {
	s.Key = c.Name()
	s.Conversation = c.ID
	s.Project, s.Branch = c.Place()
	if !slices.Contains(s.Branches, s.Branch) {
		s.Branches = append(s.Branches, s.Branch)
	}
}

// addDetails reads what only the listed sessions need.
func (l *Library) addDetails(ctx context.Context, listed []Session) error {
	var conversations []int64
	for i := range listed {
		s := &listed[i]
		s.First, s.Last = s.First.In(l.Zone), s.Last.In(l.Zone)
		if s.IsConversation() {
			if err := l.measure(ctx, s); err != nil {
				return err
			}
		}
		s.Resume = resumeCommand(s.Session)
		for _, stretch := range s.stretches {
			conversations = append(conversations, stretch.Conversation)
		}
	}
	slices.Sort(conversations)
	known, err := l.secretsOfAll(ctx, slices.Compact(conversations))
	for i := 0; i < len(listed) && err == nil; i++ {
		for j, path := range listed[i].Changed {
			listed[i].Changed[j] = known.Hide(path)
		}
		err = l.readRequest(ctx, &listed[i], known)
	}
	return err
}

// measure completes a session that is a whole conversation.
func (l *Library) measure(ctx context.Context, s *Session) (err error) {
	s.stretches, err = l.db.Stretches(ctx, s.Conversation, history.Position{})
	if err != nil {
		return err
	}
	for _, stretch := range s.stretches {
		s.Host = stretch.Host
		s.Messages += len(stretch.Messages)
	}
	s.ContextTokens, err = l.db.ContextTokens(ctx, s.Conversation)
	return err
}

// secretsOfAll searches the conversations to their ends for a model. A user who may read it all anyway is not kept waiting.
func (l *Library) secretsOfAll(ctx context.Context, conversations []int64) (*secrets.Known, error) {
	if l.masker == nil {
		finder := masking.Finder{Content: l.content, Cache: &masking.Cache{StateDir: l.StateDir, Save: l.KeepIndex}}
		return finder.SecretsAtOnce(ctx, conversations)
	}
	return l.masker.SecretsAmong(ctx, conversations)
}
