package display

import (
	"strings"

	"lcmd/internal/recall"
	"lcmd/internal/search"
	"lcmd/store"
)

// Sessions gives each session a line that says where and when it was, and one with its first request.
func (s Style) Sessions(list recall.Sessions, more string) string {
	p := s.page()
	for _, session := range list.Sessions {
		place := session.Key
		if !session.IsConversation() {
			place = session.Project + " on " + strings.Join(session.Branches, ", ")
		}
		size := listed(", ", counted(session.Messages, "message", "messages"),
			onlyIf(session.ContextTokens > 0, number(session.ContextTokens)+" tokens in context"), onlyIf(session.Archived, "archived"))
		p.linef("%s", listed("  ", shortened(session.ID), session.Host, span(session.First, session.Last),
			onlyIf(place != session.ID, shortened(place)), size))
		if session.Request != "" {
			p.linef("    %s  %s", session.RequestID, session.Request)
		}
		if session.Changed != nil {
			p.linef("    Changed %s", shortened(strings.Join(session.Changed, ", ")))
		}
		if session.Skipped != "" {
			p.linef("    Last skipped: %s", session.Skipped)
		}
	}
	if len(list.Sessions) == 0 {
		p.linef("No sessions.")
	}
	if list.More > 0 {
		p.paragraph("And %s. %s", counted(list.More, "older session", "older sessions"), more)
	}
	return p.String()
}

// sessionOf names the session of a hit in a project, whose conversation holds many.
func sessionOf(h search.Hit) string {
	isInProject := strings.HasPrefix(h.Session, store.ImportedPrefix)
	return onlyIf(isInProject && h.SessionID != "", h.Host+" session "+shortened(h.SessionID))
}

// sessionsNamed writes sessions as in "4f1c09a7-… (codex)".
func sessionsNamed(sessions []store.Session) string {
	var names []string
	for _, s := range sessions[:min(len(sessions), rowsListed)] {
		names = append(names, shortened(s.ID)+" ("+s.Host+")")
	}
	return strings.Join(names, ", ")
}
