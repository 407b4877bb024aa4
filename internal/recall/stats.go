package recall

import (
	"context"

	"lcmd/store"
	"lcmd/store/history"
)

// Stats tells how much history there is.
type Stats struct {
	history.Census
	store.Period
	// Project is the root of the project to which the figures are confined, if any.
	Project       string
	Conversations int
	// Recent are the conversations that were last used.
	Recent []history.Activity
}

// Stats counts the selected conversations.
func (l *Library) Stats(ctx context.Context, s Selection) (stats Stats, err error) {
	f, err := l.filter(ctx, s)
	if err != nil {
		return stats, err
	}
	all, err := l.db.Activities(ctx, f)
	if err != nil {
		return stats, err
	}
	for i := range all {
		all[i].First = all[i].First.In(l.Zone)
		all[i].Last = all[i].Last.In(l.Zone)
		stats.Include(all[i].First, all[i].Last)
	}
	if l.Project != nil {
		stats.Project = l.Project.Root
	}
	const mostListed = 20
	stats.Conversations = len(all)
	stats.Recent = all[:min(len(all), mostListed)]
	stats.Census, err = l.db.Census(ctx, f)
	return stats, err
}
