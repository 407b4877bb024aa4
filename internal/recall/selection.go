package recall

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lcmd/store"
	"lcmd/store/history"
)

// Selection narrows a request to some conversations and a period. The zero Selection leaves nothing out.
type Selection struct {
	// Session is a key or an id, a glob for them, or the start of an id. Prefix starts a key.
	Session, Prefix string
	Conversation    int64
	// Since and Before are times as people write them.
	Since, Before string
}

func (s Selection) namesSessions() bool {
	return s.Session != "" || s.Prefix != "" || s.Conversation != 0
}

// period passes what is visible and lies in the selected period.
func (l *Library) period(s Selection) (f history.Filter, err error) {
	f = l.visible
	now := time.Now().In(l.Zone)
	f.Since, err = ParseTime("since", s.Since, now)
	if err != nil {
		return f, err
	}
	f.Before, err = ParseTime("before", s.Before, now)
	if err != nil {
		return f, err
	}
	if !f.Before.IsZero() && !f.Since.Before(f.Before) {
		return f, badRequest("since (%s) must be earlier than before (%s)", s.Since, s.Before)
	}
	return f, nil
}

// filter never lets through more than is visible. A session or conversation that does not exist is an error.
func (l *Library) filter(ctx context.Context, s Selection) (history.Filter, error) {
	f, err := l.period(s)
	if err != nil || l.absent != nil || !s.namesSessions() {
		return f, cmp.Or(err, l.absent)
	}
	all, err := l.db.Conversations(ctx, l.visible)
	if err != nil {
		return f, err
	}
	if s.Conversation != 0 {
		all = slices.DeleteFunc(all, func(c store.Conversation) bool { return c.ID != s.Conversation })
		if len(all) == 0 {
			return f, l.notFound(fmt.Sprint("conversation ", s.Conversation))
		}
	}
	all = slices.DeleteFunc(all, func(c store.Conversation) bool { return !strings.HasPrefix(c.SessionKey, s.Prefix) })
	if s.Session != "" {
		return l.narrowToSession(ctx, f, all, s.Session)
	}
	f.Conversations = idsOf(all)
	return f, nil
}
