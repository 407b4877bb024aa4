package store

import (
	"database/sql"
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

// Millis is a time in a third of the room, for lists as long as a conversation. 0 is no time.
type Millis int64

// Time returns the zero time for 0.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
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
