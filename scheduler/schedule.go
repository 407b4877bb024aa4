// Package scheduler decides when to run, and knows nothing of what runs.
package scheduler

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule is a cron expression or descriptor, in UTC unless it names a zone.
// The zero Schedule never fires.
type Schedule struct {
	text string
	zone *time.Location
	// Either every or fields is set. The fields match a wall clock that is written as UTC.
	every  time.Duration
	fields *cron.SpecSchedule
}

// Parse reads five cron fields or a descriptor such as @daily or @every 6h, after
// an optional CRON_TZ=zone. Its errors complete the sentence "The value is …, but".
func Parse(text string) (Schedule, error) {
	words := strings.Fields(strings.Trim(strings.TrimSpace(text), `"'`))
	s := Schedule{text: strings.Join(words, " "), zone: time.UTC}
	// The zone is read here, as cron's parser panics on one that nothing follows.
	if name, ok := strings.CutPrefix(strings.TrimPrefix(s.text, "CRON_"), "TZ="); ok {
		name, _, _ = strings.Cut(name, " ")
		zone, err := time.LoadLocation(strings.Replace(name, "utc", "UTC", 1))
		if err != nil || name == "" {
			return Schedule{}, errors.New("must name a zone such as CRON_TZ=Europe/Berlin, or none for UTC")
		}
		s.zone = zone
		words = words[1:]
	}
	if len(words) == 5 {
		words[4] = withSundayFirst(words[4])
	}
	spec := strings.ToLower(strings.Join(words, " "))
	if m := everyDays.FindStringSubmatch(spec); m != nil {
		n, _ := strconv.Atoi(m[1])
		spec = fmt.Sprintf("@every %dh", 24*n)
	}
	parsed, err := cron.ParseStandard("TZ=UTC " + spec)
	if err != nil {
		return Schedule{}, fmt.Errorf("must be a schedule such as `0 4 * * *`, `@daily` or `@every 6h` (%w)", err)
	}
	switch parsed := parsed.(type) {
	case cron.ConstantDelaySchedule:
		// The parser makes one second of any shorter time.
		if asked, _ := time.ParseDuration(strings.TrimPrefix(spec, "@every ")); asked <= 0 {
			return Schedule{}, errors.New("must have a time above zero")
		}
		s.every = parsed.Delay
	case *cron.SpecSchedule:
		s.fields = parsed
	}
	// From here the five years that cron searches hold every date, 29 February included.
	if s.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return Schedule{}, errors.New("that time never comes")
	}
	return s, nil
}

var (
	everyDays     = regexp.MustCompile(`^@every (\d{1,4})d$`)
	throughSunday = regexp.MustCompile(`(?i)^([0-6]|mon|tue|wed|thu|fri|sat)-(?:7|sun)$`)
)

// withSundayFirst rewrites the weekday 7, which every crontab takes and cron's parser does not.
func withSundayFirst(field string) string {
	parts := strings.Split(field, ",")
	for i, part := range parts {
		if part == "7" {
			parts[i] = "0"
		} else {
			parts[i] = throughSunday.ReplaceAllString(part, "$1-6,0")
		}
	}
	return strings.Join(parts, ",")
}

// String is the schedule as it was written.
func (s Schedule) String() string { return s.text }

// Next returns the first time after the given one at which the schedule fires.
// A time of day that daylight saving repeats fires at its first passing, and one
// that it skips fires as the clock jumps. An hourly schedule just keeps its pace.
func (s Schedule) Next(after time.Time) time.Time {
	switch {
	case s.every > 0:
		return cron.Every(s.every).Next(after).In(s.zone)
	case s.fields == nil:
		return time.Time{}
	case hours.isAll(s.fields.Hour):
		zoned := *s.fields
		zoned.Location = s.zone
		return zoned.Next(after.In(s.zone))
	}
	for wall := s.fields.Next(s.wallClock(after)); !wall.IsZero(); wall = s.fields.Next(wall) {
		if at := s.firstInstant(wall); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

func (s Schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

func (s Schedule) wallClock(at time.Time) time.Time { return at.UTC().Add(s.offset(at)) }

// firstInstant returns the moment at which the zone's clocks first reach wall.
func (s Schedule) firstInstant(wall time.Time) time.Time {
	const day = 24 * time.Hour
	byOldOffset, byNewOffset := wall.Add(-s.offset(wall.Add(-day))), wall.Add(-s.offset(wall.Add(day)))
	for _, at := range []time.Time{byOldOffset, byNewOffset} {
		if s.wallClock(at).Equal(wall) {
			return at.In(s.zone)
		}
	}
	jump, _ := byOldOffset.In(s.zone).ZoneBounds()
	return jump
}
