package recall

import (
	"context"
	"slices"

	"lcmd/internal/host/claudecode"
	"lcmd/store"
	"lcmd/store/history"
)

// findVisible returns the filter for all that l may show.
func (l *Library) findVisible(ctx context.Context) (f history.Filter, err error) {
	var all []store.Conversation
	switch {
	case l.Project != nil:
		var own claudecode.History
		own, err = l.Project.History(ctx, l.db)
		all = own.Conversations
	case l.Ignore != nil:
		all, err = l.db.Conversations(ctx, f)
	default:
		return f, nil
	}
	count := len(all)
	all = slices.DeleteFunc(all, func(c store.Conversation) bool { return claudecode.IsIgnored(c, l.Project, l.Ignore) })
	// A search is faster if it need not test each message's conversation.
	if l.Project != nil || len(all) < count {
		f.Conversations = idsOf(all)
	}
	return f, err
}

// sendable returns l without the sessions of which no model is sent anything unasked.
func (l *Library) sendable(ctx context.Context) (_ *Library, err error) {
	narrowed := *l
	if l.db != nil && l.Unsent != nil {
		narrowed.Ignore = slices.Concat(l.Ignore, l.Unsent)
		narrowed.visible, err = narrowed.findVisible(ctx)
	}
	return &narrowed, err
}
