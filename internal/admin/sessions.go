package admin

import (
	"context"
	"errors"
	"slices"

	"lcmd/compaction"
	"lcmd/internal/options"
	"lcmd/internal/recall"
	"lcmd/internal/sessionkey"
	"lcmd/internal/state"
)

// matching returns the subjects whose key matches or, if none does, those that hold a session with such an id.
func (o Operator) matching(ctx context.Context, subjects []state.Subject, sessions sessionkey.Pattern) ([]state.Subject, error) {
	byKey := slices.DeleteFunc(slices.Clone(subjects), func(s state.Subject) bool { return !sessions.Matches(s.Session) })
	if len(byKey) > 0 || len(subjects) == 0 {
		return byKey, nil
	}
	opts := options.Recall(o.Config)
	opts.Database = subjects[0].Database
	l, err := recall.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	ids, err := l.ConversationsOf(ctx, sessions.String())
	if _, isUnknown := errors.AsType[recall.NoSuchSession](err); isUnknown {
		err = nil
	}
	isOther := func(s state.Subject) bool {
		return s.Database != opts.Database || !slices.Contains(ids, s.Conversation)
	}
	return slices.DeleteFunc(slices.Clone(subjects), isOther), errors.Join(err, l.Close())
}

// AddSkipReasons says, of each session that is a whole conversation, why the last run that considered it left it alone.
func (o Operator) AddSkipReasons(sessions []recall.Session) error {
	open := map[int64]*recall.Session{}
	for i, s := range sessions {
		if s.IsConversation() {
			open[s.Conversation] = &sessions[i]
		}
	}
	runs, err := o.State.Runs()
	if err != nil {
		return err
	}
	for _, run := range recentNights(runs) {
		if len(open) == 0 {
			break
		}
		outcomes, err := o.outcomesOf(run)
		if err != nil {
			return err
		}
		for _, outcome := range outcomes {
			s := open[outcome.ID]
			if s != nil && s.Key == outcome.Session && outcome.Reason != compaction.NotSelected {
				s.Skipped = outcome.Detail
				delete(open, outcome.ID)
			}
		}
	}
	return nil
}
