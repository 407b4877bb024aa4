package verify

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

type monthDay struct{ month, day int }

var (
	relativeDay = lazy.Compile(`yesterday|tomorrow|tonight|\bago\b|\b(?:last|next|this) (?:night|week|year|\w+day)|` +
		`gestern|morgen|вчера|завтра|昨|明[天日]`)
	anyYear   = lazy.Compile(`\b(?:19|20)\d\d\b`)
	clockTime = lazy.Compile(`\b(\d\d?)(?::(\d\d))? ?([ap])\.?m\b|\b(\d\d?):(\d\d)\b`)
)

// referenceDates returns the source's full dates if it says "yesterday" or "last year", which may honestly be written out.
func (e *evidence) referenceDates() []time.Time {
	if !relativeDay().MatchString(e.text) {
		return nil
	}
	var dates []time.Time
	for _, d := range prose.Dates(e.text) {
		if date, err := time.Parse(time.DateOnly, d.String()); err == nil {
			dates = append(dates, date)
		}
	}
	return slices.Compact(dates)
}

func (e *evidence) findDays() map[monthDay]bool {
	days := map[monthDay]bool{}
	for _, d := range prose.PossibleDays(e.text) {
		days[monthDay{d.Month, d.Day}] = true
	}
	const reach = 8
	for _, date := range e.referenceDates() {
		for offset := -reach; offset <= reach; offset++ {
			near := date.AddDate(0, 0, offset)
			days[monthDay{int(near.Month()), near.Day()}] = true
		}
	}
	return days
}

func (e *evidence) holdsDay(d prose.Date) bool { return e.days()[monthDay{d.Month, d.Day}] }

// lacksDay checks "June 30" with its month: the number alone is somewhere in any long source.
func (e *evidence) lacksDay(sentence string) bool {
	if !hasMonthName(sentence) {
		return false
	}
	return slices.ContainsFunc(prose.PossibleDays(sentence), func(d prose.Date) bool {
		written := sentence[d.Start:d.End]
		return hasMonthName(written) && !e.holds(strings.ToLower(written)) && !e.holdsDay(d)
	})
}

// hasMonthName asks for the full name with its capital, since "2 may fail" is no date.
func hasMonthName(text string) bool {
	for start, end := range prose.Words(text, "") {
		for month := time.January; month <= time.December; month++ {
			if text[start:end] == month.String() {
				return true
			}
		}
	}
	return false
}

// withoutKnownDays blanks the days that the source has. Their years stay, to be checked as numbers.
func (e *evidence) withoutKnownDays(sentence string) string {
	blanked := []byte(sentence)
	years := ""
	for _, d := range prose.PossibleDays(sentence) {
		if e.holdsDay(d) {
			copy(blanked[d.Start:], strings.Repeat(" ", d.End-d.Start))
			years += " " + anyYear().FindString(sentence[d.Start:d.End])
		}
	}
	return string(blanked) + years
}

// holdsTime reports whether the source has a match of clockTime, by the 12-hour or the 24-hour clock.
func (e *evidence) holdsTime(match []string) bool {
	hour, _ := strconv.Atoi(match[1] + match[4])
	minute, _ := strconv.Atoi(match[2] + match[5]) // 0 in "2 pm"
	switch match[3] {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	if hour > 23 || minute > 59 {
		return false
	}
	clock := time.Date(0, 1, 1, hour, minute, 0, 0, time.UTC)
	padded := clock.Format("15:04")
	forms := []string{padded, strings.TrimPrefix(padded, "0"), clock.Format("3:04pm"), clock.Format("3:04 pm")}
	if minute == 0 {
		forms = append(forms, clock.Format("3pm"), clock.Format("3 pm"))
	}
	return slices.ContainsFunc(forms, e.holds)
}
