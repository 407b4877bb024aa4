package search

import (
	"fmt"
	"strings"
	"time"

	"lcmd/internal/content"
	"lcmd/store/history"
)

// Hit is something that matched. Its JSON form is a public interface.
type Hit struct {
	Type string `json:"type"`
	// ID is a note's path, or else what describe and expand take.
	ID        string `json:"id"`
	MessageID int64  `json:"message_id,omitempty"`
	// Line is set for a file or note.
	Line         int    `json:"line,omitempty"`
	Conversation int64  `json:"conversation_id,omitempty"`
	Session      string `json:"session,omitempty"`
	// SessionID and Host name the session that said a message or file. Session is its conversation's name.
	SessionID string `json:"session_id,omitempty"`
	Host      string `json:"host,omitempty"`
	Role      string `json:"role,omitempty"`
	// Kind is that of the summary or of the block of the message. Name is the tool's or the file's.
	Kind    string    `json:"kind,omitempty"`
	Name    string    `json:"name,omitempty"`
	At      time.Time `json:"created_at,omitzero"`
	Snippet string    `json:"snippet"`
	// Start and End bound the match in Snippet.
	Start, End int `json:"-"`
	// Summary absorbed it, and CoveredBy is the highest summary above it: the one that a session sees.
	// A search leaves these two, and the session, to its caller.
	Summary   string  `json:"summary_id,omitempty"`
	CoveredBy string  `json:"covered_by,omitempty"`
	Score     float64 `json:"score,omitempty"`

	File *history.File `json:"-"`
}

// Hits is the result of a search.
type Hits struct {
	Hits []Hit `json:"hits"`
	// More is set if the limit left some out.
	More bool `json:"more"`
	// Partial is set if nothing had all the words, so that these are the best with some of them.
	Partial bool `json:"partial,omitempty"`
	// ByMeaning is set if vectors had a part in the ranking.
	ByMeaning bool `json:"by_meaning,omitempty"`
	// Note says how the search differed from the one that was asked for.
	Note string `json:"note,omitempty"`
	// Skipped says what could not be read.
	Skipped []string `json:"skipped,omitempty"`
}

// Label is the id, with the line of a file or note.
func (h Hit) Label() string {
	if h.Line == 0 {
		return h.ID
	}
	return fmt.Sprint(h.ID, ":", h.Line)
}

// Origin says who or what a hit comes from, as in "user (Ann)", "tool call (exec)" or "leaf summary".
func (h Hit) Origin() string {
	origin := h.Type
	switch {
	case h.Type == content.TypeSummary:
		origin = h.Kind + " summary"
	case h.Type == content.TypeMessage && (h.Kind == content.KindText || h.Kind == ""):
		origin = h.Role
	case h.Type == content.TypeMessage:
		origin = strings.ReplaceAll(h.Kind, "_", " ")
	}
	if h.Name != "" {
		origin += " (" + content.Head(h.Name, content.LongestName) + ")"
	}
	return origin
}
