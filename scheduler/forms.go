package scheduler

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
)

// span is the values that a cron field may have. A field holds them as bits.
type span struct{ first, last int }

var (
	minutes  = span{0, 59}
	hours    = span{0, 23}
	days     = span{1, 31}
	months   = span{1, 12}
	weekdays = span{0, 6}
)

func (r span) values(bits uint64) (values []int) {
	for n := r.first; n <= r.last; n++ {
		if bits&(1<<n) != 0 {
			values = append(values, n)
		}
	}
	return values
}

func (r span) isAll(bits uint64) bool { return len(r.values(bits)) == r.last-r.first+1 }

func (r span) names(bits uint64, name func(int) string) (names []string) {
	for _, n := range r.values(bits) {
		names = append(names, name(n))
	}
	return names
}

// list writes a field as systemd does.
func (r span) list(bits uint64) string {
	if r.isAll(bits) {
		return "*"
	}
	return strings.Join(r.names(bits, twoDigits), ",")
}

func twoDigits(n int) string   { return fmt.Sprintf("%02d", n) }
func weekdayName(n int) string { return time.Weekday(n).String()[:3] }
func monthName(n int) string   { return time.Month(n).String()[:3] }

// firingDays returns the days of the month and of the week. A date fires if it is in either.
func (s Schedule) firingDays() (ofMonth, ofWeek uint64) {
	const star, every = 1 << 63, 1<<63 - 1
	switch f := s.fields; {
	case f.Dow&star != 0:
		return f.Dom, 0
	case f.Dom&star != 0:
		return 0, f.Dow
	case weekdays.isAll(f.Dow):
		return every, 0
	default:
		return f.Dom, f.Dow
	}
}

// Words says when the schedule fires, as in "every day at 04:00 UTC".
func (s Schedule) Words() string {
	if s.fields == nil {
		return "every " + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(s.every.String())
	}
	ofMonth, ofWeek := s.firingDays()
	var dates []string
	if ofWeek != 0 {
		dates = append(dates, "on "+series(weekdays.names(ofWeek, weekdayName)))
	}
	if ofMonth != 0 {
		dates = append(dates, "on day "+series(days.names(ofMonth, strconv.Itoa))+" of the month")
	}
	date := strings.Join(dates, " and ")
	if days.isAll(ofMonth) || weekdays.isAll(ofWeek) {
		date = "every day"
	}
	if !months.isAll(s.fields.Month) {
		date += " in " + series(months.names(s.fields.Month, monthName))
	}
	words := fmt.Sprintf("%s at %s %s", date, s.timesOfDay(), strings.Replace(s.zone.String(), "Local", "local time", 1))
	return strings.Replace(words, "every day at every ", "every ", 1)
}

func (s Schedule) timesOfDay() string {
	const mostListed = 6
	var times []string
	for _, hour := range hours.values(s.fields.Hour) {
		times = append(times, minutes.names(s.fields.Minute, func(m int) string { return twoDigits(hour) + ":" + twoDigits(m) })...)
	}
	if len(times) <= mostListed {
		return series(times)
	}
	some := func(unit string, r span, bits uint64) string {
		if r.isAll(bits) {
			return "every " + unit
		}
		return unit + " " + series(r.names(bits, strconv.Itoa))
	}
	return some("minute", minutes, s.fields.Minute) + " of " + some("hour", hours, s.fields.Hour) + ","
}

func series(items []string) string { return english.WordSeries(items, "and") }

// Calendar returns the schedule as systemd's calendar events. It returns none for
// an interval, for a zone that TZ gives as a file, which systemd cannot name, or for a
// time that daylight saving skips in the coming year, as systemd would drop that day's run.
func (s Schedule) Calendar(now time.Time) (events []string) {
	if s.fields == nil || strings.HasPrefix(s.zone.String(), "/") || s.isEverSkipped(now) {
		return nil
	}
	event := func(dates string) string {
		clock := hours.list(s.fields.Hour) + ":" + minutes.list(s.fields.Minute)
		text := fmt.Sprintf("*-%s-%s %s:00 %s", months.list(s.fields.Month), dates, clock, s.zone)
		return strings.TrimSuffix(text, " Local")
	}
	ofMonth, ofWeek := s.firingDays()
	if ofMonth != 0 {
		events = append(events, event(days.list(ofMonth)))
	}
	if ofWeek != 0 {
		events = append(events, strings.Join(weekdays.names(ofWeek, weekdayName), ",")+" "+event("*"))
	}
	return events
}

func (s Schedule) isEverSkipped(now time.Time) bool {
	if hours.isAll(s.fields.Hour) {
		return false
	}
	daily := *s.fields
	const every = ^uint64(0)
	daily.Dom, daily.Dow, daily.Month = every, every, every
	end := now.AddDate(1, 0, 7)
	for wall := daily.Next(now.UTC()); wall.Before(end); wall = daily.Next(wall) {
		if !s.wallClock(s.firstInstant(wall)).Equal(wall) {
			return true
		}
	}
	return false
}

// CheckMinutes returns the minutes of each hour at which a timer in an unknown
// zone must check the schedule. Zones differ by whole quarters of an hour. It
// returns none for an interval that is too short for such a timer.
func (s Schedule) CheckMinutes() (checks []int) {
	if s.fields == nil && s.every < time.Minute {
		return nil
	}
	for minute := range 60 {
		if s.mayFireAt(minute) {
			checks = append(checks, minute)
		}
	}
	return checks
}

func (s Schedule) mayFireAt(minute int) bool {
	const quarter = 15
	if s.fields == nil {
		return minute%quarter == 0 || s.every%(quarter*time.Minute) != 0
	}
	return slices.ContainsFunc(minutes.values(s.fields.Minute), func(m int) bool { return m%quarter == minute%quarter })
}
