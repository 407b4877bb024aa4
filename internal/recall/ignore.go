package recall

import (
	"context"
	"slices"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/sessionkey"
	"lcmd/store"
	"lcmd/store/history"
)

// findVisible returns the filter for all that l may show.
func (l *Library) findVisible(ctx context.Context) (f history.Filter, err error) {
	var all []store.Conversation
	switch {
	case l.Project != nil:
		all, _, err = l.Project.Conversations(ctx, l.db)
	case l.Ignore != nil:
		all, err = l.db.Conversations(ctx, f)
	default:
		return f, nil
	}
	count := len(all)
	all = slices.DeleteFunc(all, l.ignores)
	// A search is faster if it need not test each message's conversation.
	if l.Project != nil || len(all) < count {
		f.Conversations = idsOf(all)
	}
	return f, err
}

// ignores tests the keys by which an import would leave the conversation's messages out.
func (o Options) ignores(c store.Conversation) bool {
	if o.Ignore == nil {
		return false
	}
	keys := append([]string{c.Name()}, claudecode.BranchKeys(c, o.Project)...)
	return slices.ContainsFunc(o.Ignore, func(p sessionkey.Pattern) bool { return slices.ContainsFunc(keys, p.Matches) })
}
