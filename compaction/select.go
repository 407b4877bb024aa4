package compaction

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"lcmd/store"
)

// Reason names why a conversation was not compacted, or not fully.
type Reason string

// The reasons, as they appear in reports.
const (
	NotSelected  Reason = "not_selected"
	Archived     Reason = "archived"
	Ignored      Reason = "ignored"
	Stateless    Reason = "stateless"
	Held         Reason = "held"
	Damaged      Reason = "damaged"
	FocusBrief   Reason = "focus_brief"
	Active       Reason = "active"
	Busy         Reason = "busy"
	Woke         Reason = "woke"
	SmallBacklog Reason = "small_backlog"
	Limit        Reason = "limit"
	Fault        Reason = "fault"
)

// skip is a reason with its explanation. The zero value means to go ahead.
type skip struct {
	reason Reason
	detail string
}

func skipf(reason Reason, format string, args ...any) skip {
	return skip{reason, fmt.Sprintf(format, args...)}
}

var leftDamaged = skip{Damaged, "left alone until `lcmd doctor --fix` has mended it"}

// exclusion applies the settings that need only a conversation's name.
func (s Settings) exclusion(c store.Conversation) skip {
	if s.AsIfIdle != nil && !slices.Contains(s.AsIfIdle, c.ID) {
		return skipf(NotSelected, "is not in use")
	}
	if !s.selects(c) {
		return skipf(NotSelected, "does not match --session")
	}
	switch s.Spared[c.ID] {
	case Held:
		return skipf(Held, "undone, and left alone until `lcmd undo --release`")
	case Damaged:
		return leftDamaged
	}
	for _, pattern := range s.Ignore {
		if pattern.Matches(c.Name()) {
			return skipf(Ignored, "matches the ignore pattern %s", pattern)
		}
	}
	for _, pattern := range s.Stateless {
		if c.SessionKey != "" && pattern.Matches(c.SessionKey) {
			return skipf(Stateless, "matches the stateless pattern %s", pattern)
		}
	}
	if c.Archived && !s.IncludeArchived {
		return skipf(Archived, "archived, so never in a prompt; --include-archived compacts it")
	}
	return skip{}
}

func (s Settings) selects(c store.Conversation) bool {
	return s.Only == nil || s.Only.Matches(c.Name()) || s.Only.Matches(c.SessionID) || slices.Contains(s.Selected, c.ID)
}

// Covers reports whether runs compact a conversation once it has enough backlog.
func (s Settings) Covers(c store.Conversation) bool { return s.exclusion(c).reason == "" }

func (s Settings) tooSmall() skip {
	return skipf(SmallBacklog, "too little outside the fresh tail; a summary is worth it from %d tokens", max(s.MinBacklog, smallestSource))
}

// shortestTail is a number of messages that every conversation's fresh tail has.
func (s Settings) shortestTail() int {
	if s.FreshTailMaxTokens > 0 {
		return 0
	}
	shortest := s.FreshTailCount
	for _, o := range s.Overrides {
		shortest = min(shortest, cmp.Or(o.FreshTailCount, shortest))
	}
	return shortest
}

// stopped explains work left undone because the run ended.
func stopped(cause error) skip {
	if isLimit(cause) {
		return skipf(Limit, "%v; the next run goes on", cause)
	}
	return skipf(Fault, "left for the next run, as this one could not go on")
}

// explain turns an error that concerns one conversation into its skip, and returns any other.
func explain(err error) (skip, error) {
	switch {
	case errors.Is(err, store.ErrChanged):
		return skipf(Woke, "it changed while lcmd was at work; finished answers are kept for the next run"), nil
	case isLimit(err):
		return stopped(err), nil
	case store.Unusable(err):
		return skip{}, err
	}
	return skipf(Fault, "%v", err), nil
}

// explainOrStop is explain for work under way: any other error ends the run.
func (r *run) explainOrStop(err error) skip {
	left, err := explain(err)
	if err != nil {
		r.stop(err)
		return stopped(err)
	}
	return left
}
