package admin

import (
	"lcmd/compaction"
	"lcmd/internal/recall"
)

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
