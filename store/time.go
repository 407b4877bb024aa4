package store

import (
	"database/sql"
	"fmt"
	"time"
)

// The owner sorts times as strings, so each column must get exactly its own form.
func rowTime(t time.Time) string   { return t.UTC().Format(time.DateTime) }
func eventTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// millis is SQL for a stored time, in any form that SQLite reads, as Unix
// milliseconds. It is NULL for a value that is no time.
func millis(expr string) string {
	return "CAST(round(unixepoch(" + expr + ", 'subsec') * 1000) AS INTEGER)"
}

// clockSkew is how far ahead a stored time may be. A later one was written by a wrong clock, and does not say when anything happened.
const clockSkew = time.Hour

// isAhead is SQL that tests whether a stored time was written by a wrong clock.
func isAhead(expr string) string {
	return fmt.Sprintf("(unixepoch(%s) > unixepoch() + %.0f)", expr, clockSkew.Seconds())
}

// credible is millis, but NULL for a time that was written by a wrong clock.
func credible(expr string) string { return "iif(" + isAhead(expr) + ", NULL, " + millis(expr) + ")" }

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

// timeFrom scans the result of millis into t. NULL becomes the zero time.
func timeFrom(t *time.Time) sql.Scanner { return millisScanner{t} }

type millisScanner struct{ t *time.Time }

func (m millisScanner) Scan(value any) error {
	*m.t = time.Time{}
	if ms, ok := value.(int64); ok {
		*m.t = time.UnixMilli(ms).UTC()
	}
	return nil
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

func nullableEventTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return eventTime(t)
}
