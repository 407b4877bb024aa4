package compaction

import (
	"context"
	"slices"
	"strings"
	"time"

	"lcmd/internal/message"
	"lcmd/store"
)

const (
	// The gateway notes a turn in several steps, and stores its messages or starts to compact within this time.
	// Anything slower meets the guard.
	defaultTurnTime = 30 * time.Second
	// The gateway's compaction takes five minutes, plus its last call and retries.
	quietTime = 10 * time.Minute
	// A drain that began this long ago died with its gateway.
	longestDrain = time.Hour
)

// reasonToWait says why this is no time to change a conversation.
func (r *run) reasonToWait(ctx context.Context, snap *store.Snapshot) (skip, error) {
	if snap.Presence.FocusBrief {
		return skipf(FocusBrief, "has an active focus brief, which would hide new summaries"), nil
	}
	if r.DryRun && r.Settings.AsIfIdle != nil {
		return skip{}, nil
	}
	now, idleAfter := time.Now(), r.Settings.IdleAfter
	used, err := r.lastUse(ctx, snap.Items, now.Add(-max(idleAfter, r.turnTime())))
	switch {
	case err != nil:
		return skip{}, err
	case now.Sub(used) < idleAfter:
		return skipf(Active, "in use %s; LCMD_IDLE_AFTER is %s", ago(used, now), short(idleAfter)), nil
	case now.Sub(used) < r.turnTime():
		return tooRecent(used, r.turnTime(), now), nil
	}
	presence := snap.Presence
	presence.LastWrite = later(presence.LastWrite, lastTouch(snap.Items, isSummary))
	// A heartbeat can set off the gateway's preparation at the same time every night. That work checks its plan before it writes.
	if now.Sub(lastTouch(snap.Items, isMessage)) < quietTime {
		presence.LeaseUntil = time.Time{}
	}
	return gatewayAtWork(presence, quietTime, now), nil
}

// lastUse returns the time of the newest turn that is no heartbeat, or zero if there is none after since.
// Only their text can tell heartbeats from use, so it reads one turn at a time, newest first.
func (r *run) lastUse(ctx context.Context, items []store.Item, since time.Time) (time.Time, error) {
	recent := turnsSince(items, since)
	for end := len(recent); end > 0; {
		start := end - 1
		for start > 0 && recent[start].Role != store.RoleUser {
			start--
		}
		turn := recent[start:end]
		if touched := lastTouch(turn, isMessage); touched.After(since) {
			messages, err := r.Store.Messages(ctx, turn)
			if err != nil || !message.IsHeartbeat(messages) {
				return touched, err
			}
		}
		end = start
	}
	return time.Time{}, nil
}

// turnsSince returns the raw items from the start of the first turn that was touched after since.
func turnsSince(items []store.Item, since time.Time) []store.Item {
	start := slices.IndexFunc(items, func(item store.Item) bool { return item.IsMessage() && item.TouchedAt.Time().After(since) })
	if start < 0 {
		return nil
	}
	for start > 0 && items[start].Role != store.RoleUser && items[start-1].IsMessage() {
		start--
	}
	return slices.DeleteFunc(slices.Clone(items[start:]), isSummary)
}

func isMessage(item store.Item) bool { return item.IsMessage() }
func isSummary(item store.Item) bool { return !item.IsMessage() }

// lastTouch is the latest time at which another program touched an item that counts.
func lastTouch(items []store.Item, counts func(store.Item) bool) time.Time {
	var last store.Millis
	for _, item := range items {
		if counts(item) {
			last = max(last, item.TouchedAt)
		}
	}
	return last.Time()
}

// awaitTurn waits until a turn that the gateway has just noted would show whether it was more than a heartbeat.
// It reports whether it did. It waits once for each conversation, so that no interval of heartbeats can keep a run away.
func (r *run) awaitTurn(ctx context.Context, c *candidate, snap *store.Snapshot) bool {
	noted := later(snap.Presence.LastTurn, lastTouch(snap.Items, isMessage))
	left := min(time.Until(noted.Add(r.turnTime())), r.turnTime())
	if left <= 0 || c.hasWaited || r.DryRun {
		return false
	}
	c.hasWaited = true
	c.letNextStart()
	r.Log.Info("waiting for the gateway to finish a turn", "session", c.Name(), "for", short(left))
	select {
	case <-ctx.Done():
	case <-time.After(left):
	}
	return true
}

func (j Job) turnTime() time.Duration {
	if j.turnLimit > 0 {
		return j.turnLimit
	}
	return defaultTurnTime
}

// WhyBusy says why undo and the doctor must not change a conversation now, or is empty. The
// user is waiting for them, so they wait for the gateway's compaction but not for a cold prompt cache.
func (s Settings) WhyBusy(p store.Presence, now time.Time) string {
	if busy := gatewayAtWork(p, min(quietTime, s.IdleAfter), now); busy.reason != "" {
		return busy.detail
	}
	if quiet := min(defaultTurnTime, s.IdleAfter); now.Sub(p.LastTurn) < quiet {
		return tooRecent(p.LastTurn, quiet, now).detail
	}
	return ""
}

// gatewayAtWork says how the gateway shows that it may be in the middle of a compaction.
func gatewayAtWork(p store.Presence, quiet time.Duration, now time.Time) skip {
	switch {
	case p.LeaseUntil.After(now):
		return skipf(Busy, "the gateway is preparing summaries, under a lease for %s more", short(p.LeaseUntil.Sub(now)))
	case p.Draining && (p.DrainStarted.IsZero() || now.Sub(p.DrainStarted) < longestDrain):
		return skipf(Busy, "the gateway is compacting it")
	case now.Sub(p.LastWrite) < quiet:
		return tooRecent(p.LastWrite, quiet, now)
	}
	return skip{}
}

func tooRecent(written time.Time, quiet time.Duration, now time.Time) skip {
	return skipf(Busy, "another program wrote to it %s; it must be quiet for %s", ago(written, now), short(quiet))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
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
