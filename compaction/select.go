package compaction

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lcmd/internal/transcript"
	"lcmd/store"
)

const (
	// The gateway's compaction takes five minutes, plus its last call and retries.
	quietTime = 10 * time.Minute
	// A drain that began this long ago died with its gateway.
	longestDrain = time.Hour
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

// exclusion applies the settings that need only a conversation's name.
func (s Settings) exclusion(c store.Conversation) skip {
	if s.Only != nil && !s.Only.Matches(c.Name()) && !s.Only.Matches(c.SessionID) {
		return skipf(NotSelected, "does not match --session")
	}
	switch s.Spared[c.ID] {
	case Held:
		return skipf(Held, "undone, and left alone until `lcmd undo --release`")
	case Damaged:
		return skipf(Damaged, "left alone until `lcmd doctor --fix` has mended it")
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

// recentTurns returns the raw items from the start of the first turn that was
// touched within IdleAfter. Only their text can tell heartbeats from activity.
func (s Settings) recentTurns(items []store.Item, now time.Time) []store.Item {
	start := slices.IndexFunc(items, func(item store.Item) bool { return item.IsMessage() && now.Sub(item.TouchedAt.Time()) < s.IdleAfter })
	if start < 0 {
		return nil
	}
	for start > 0 && items[start].Role != store.RoleUser && items[start-1].IsMessage() {
		start--
	}
	return slices.DeleteFunc(slices.Clone(items[start:]), func(item store.Item) bool { return !item.IsMessage() })
}

// isHeartbeat reports whether a turn, which starts with a user's message, is one
// of the two kinds that OpenClaw sends on a timer.
func isHeartbeat(turn []store.Message) bool {
	says := func(m store.Message, role, text string) bool {
		return m.Role == role && strings.EqualFold(strings.TrimSpace(m.Content), text)
	}
	return says(turn[0], store.RoleUser, transcript.HeartbeatPoll) ||
		turn[0].Role == store.RoleUser && says(turn[len(turn)-1], store.RoleAssistant, transcript.HeartbeatReply) &&
			slices.ContainsFunc(turn, func(m store.Message) bool {
				return strings.Contains(strings.ToLower(m.Content), transcript.HeartbeatFile)
			})
}

// lastActivity is the time of the newest real turn among raw items. It reads
// one turn at a time, newest first, and stops at the first within IdleAfter.
func (s Settings) lastActivity(items []store.Item, now time.Time, read func([]store.Item) ([]store.Message, error)) (time.Time, error) {
	for end := len(items); end > 0; {
		start := end - 1
		for start > 0 && items[start].Role != store.RoleUser {
			start--
		}
		if touched := lastTouch(items[start:end]); now.Sub(touched) < s.IdleAfter {
			turn, err := read(items[start:end])
			if err != nil || !isHeartbeat(turn) {
				return touched, err
			}
		}
		end = start
	}
	return time.Time{}, nil
}

func lastTouch(items []store.Item) time.Time {
	var last store.Millis
	for i := range items {
		last = max(last, items[i].TouchedAt)
	}
	return last.Time()
}

// reasonToWait says why this is no time to change a conversation.
func (s Settings) reasonToWait(snap *store.Snapshot, activity, now time.Time) skip {
	p := snap.Presence
	if touched := lastTouch(snap.Items); touched.After(p.LastWrite) {
		p.LastWrite = touched
	}
	switch {
	case p.FocusBrief:
		return skipf(FocusBrief, "has an active focus brief, which would hide new summaries")
	case now.Sub(activity) < s.IdleAfter:
		return skipf(Active, "in use %s; LCMD_IDLE_AFTER is %s", ago(activity, now), short(s.IdleAfter))
	}
	return unrest(p, quietTime, now)
}

// Unrest says why undo and the doctor must not change a conversation now, or is empty. The
// user is waiting for them, so they wait for the gateway's compaction but not for a cold prompt cache.
func (s Settings) Unrest(p store.Presence, now time.Time) string {
	return unrest(p, min(quietTime, s.IdleAfter), now).detail
}

func unrest(p store.Presence, quiet time.Duration, now time.Time) skip {
	switch {
	case p.LeaseUntil.After(now):
		return skipf(Busy, "the gateway is preparing summaries, under a lease for %s more", short(p.LeaseUntil.Sub(now)))
	case p.Draining && (p.DrainStarted.IsZero() || now.Sub(p.DrainStarted) < longestDrain):
		return skipf(Busy, "the gateway is compacting it")
	case now.Sub(p.LastWrite) < quiet:
		return skipf(Busy, "another program wrote to it %s; it must be quiet for %s", ago(p.LastWrite, now), short(quiet))
	}
	return skip{}
}

func ago(t, now time.Time) string {
	if t.Sub(now) > time.Minute {
		return "at " + t.UTC().Format(time.DateTime) + " UTC, which is in the future"
	}
	return short(max(now.Sub(t), 0)) + " ago"
}

// short writes a duration as people would: 1h, 1h30m, 12m or 40s.
func short(d time.Duration) string {
	if d < time.Minute {
		return d.Round(time.Second).String()
	}
	return strings.Replace(strings.TrimSuffix(d.Truncate(time.Minute).String(), "0s"), "h0m", "h", 1)
}
