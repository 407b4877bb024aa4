package mcpserver

import (
	"cmp"
	"context"

	"lcmd/internal/recall"
)

const (
	usualSessions = 20
	mostSessions  = 60
)

type sessionsArguments struct {
	File  string `json:"file,omitempty" jsonschema:"Only the sessions that changed this file: its whole path, or the end of it"`
	Limit int    `json:"limit,omitempty" jsonschema:"The most sessions: 20 by default, and at most 60"`
	Period
	Where
}

func sessions(ctx context.Context, l *recall.Library, in sessionsArguments) (string, error) {
	list, err := l.Sessions(ctx, recall.SessionQuery{
		Selection: in.during(in.Period), File: in.File, Limit: min(cmp.Or(in.Limit, usualSessions), mostSessions),
	})
	return plain.Sessions(list, "Set before, or raise limit."), err
}
