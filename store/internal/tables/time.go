package tables

import (
	"fmt"
	"time"

	"lcmd/store/internal/conn"
)

// clockSkew is how far ahead a stored time may be. A later one was written by a wrong clock, and does not say when anything happened.
const clockSkew = time.Hour

// isAhead is SQL that tests whether a stored time was written by a wrong clock.
func isAhead(expr string) string {
	return fmt.Sprintf("(unixepoch(%s) > unixepoch() + %.0f)", expr, clockSkew.Seconds())
}

// credible is conn.Millis, but NULL for a time that was written by a wrong clock.
func credible(expr string) string {
	return "iif(" + isAhead(expr) + ", NULL, " + conn.Millis(expr) + ")"
}

// Millis is a time in a third of the room, for lists as long as a conversation. 0 is no time.
type Millis int64

// Time returns the zero time for 0.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

// credibleAt is credible for a time that has been read.
func (m Millis) credibleAt(now time.Time) Millis {
	if m.Time().Sub(now) > clockSkew {
		return 0
	}
	return m
}

// Period is the time that a summary covers.
type Period struct{ Earliest, Latest time.Time }

// Include widens the period to hold the times that are not zero.
func (p *Period) Include(times ...time.Time) {
	for _, t := range times {
		if !t.IsZero() && (p.Earliest.IsZero() || t.Before(p.Earliest)) {
			p.Earliest = t
		}
		if t.After(p.Latest) {
			p.Latest = t
		}
	}
}
