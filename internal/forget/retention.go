package forget

import (
	"context"
	"time"

	"lcmd/internal/sessionkey"
	"lcmd/store"
)

// ShortestAge is the least age by which sessions are chosen, as 6m would more likely be meant as months.
const ShortestAge = time.Hour

// Rule says how long after their last message the sessions under some keys are kept.
type Rule struct {
	Pattern sessionkey.Pattern
	Age     time.Duration
}

// PlanRetention selects the sessions that are past the age of the first rule that matches their conversation.
// It leaves out those that the gateway assembles.
func (f Forgetter) PlanRetention(ctx context.Context, rules []Rule, now time.Time) (*Plan, error) {
	if len(rules) == 0 {
		return f.plan(ctx, sessionOrder{}, func(work, *Plan) error { return nil })
	}
	return f.planSessions(ctx, func(c store.Conversation, _ string) (time.Time, bool) {
		for _, rule := range rules {
			if rule.Pattern.Matches(c.Name()) {
				return now.Add(-rule.Age), true
			}
		}
		return time.Time{}, false
	}, true)
}
