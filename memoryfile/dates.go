package memoryfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

var timeAtStart = lazy.Compile(`(?i)^[^\pL\d]*(?:\d{4}[-.年년]|\d{4}/\d\d?/|\d\d?[-/]\d\d?(?:$|[-/:,])|\d\d?\.\d\d?\.\d{4}|` +
	`\d\d?[月월]|\d\d?:\d\d|\d\d? ?[ap]m\b|\d+[、）]|` +
	`\d\d?(?:st|nd|rd|th|\.)? (?:(?:` + prose.MonthPattern + `)\b|(?:de )?\pL+(?:$|:))|` +
	`(?:` + prose.MonthPattern + `)\.? \d|(?:day|week) \d)`)

// startsWithTime reports whether text opens with a date, a weekday, a time of day or a step's number.
func startsWithTime(text string) bool {
	const longestTime = 40
	start := text[:min(len(text), longestTime)]
	head := start
	if at := strings.IndexAny(head, ":,("); at >= 0 {
		head = head[:at]
	}
	return weekdays.Is(head) || timeAtStart().MatchString(start)
}

var datePart = lazy.Compile(`(?i)^(?:[\d年月日]+|\d+(?:st|nd|rd|th)|` + prose.MonthPattern + `)$`)

func isDatePart(word string) bool { return datePart().MatchString(word) }

// dateIn returns the first date in text as YYYY-MM-DD, with day 00 if it has none, or "".
func dateIn(text string) string {
	dates := prose.Dates(text)
	if len(dates) == 0 {
		return ""
	}
	return dates[0].String()
}

// calendar tells what is over from what is not.
type calendar struct{ today time.Time }

// calendarAt takes the day that it is in the last time zone, since the user's is not known.
func calendarAt(now time.Time) calendar { return calendar{now.UTC().Add(-12 * time.Hour)} }

var (
	// What follows the first day of a range whose end has no year: "2026-12-28 to 01-09".
	openRange = lazy.Compile(`^ ?(?:[-–—~～/至到]|to|until|bis) ?(?:\d\d?(?:$|[^\d:])|(?i:` + prose.MonthPattern + `) \d)`)
	shortYear = lazy.Compile(`(?:^|[ (])(?:\d\d?/\d\d?/|\d\d\.\d\d\.)(\d\d)(?:$|[ ,;)])`)
	bareYear  = lazy.Compile(`\b20\d\d\b`)
)

func holdsYearFrom(text string, earliest int) bool {
	isLateEnough := func(year string) bool { return year >= strconv.Itoa(earliest) }
	return strings.Contains(text, "20") && slices.ContainsFunc(bareYear().FindAllString(text, -1), isLateEnough)
}

// holdsComingDate reports whether text has a date, a month or a range that is not over.
func (c calendar) holdsComingDate(text string) bool {
	// Most lines are too old to be worth reading.
	if !holdsYearFrom(text, c.today.Year()-1) {
		return false
	}
	return slices.ContainsFunc(prose.Dates(text), func(d prose.Date) bool {
		earliest := c.today
		if openRange().MatchString(text[d.End:]) {
			earliest = earliest.AddDate(0, -2, 0)
		}
		if d.Day == 0 {
			return d.String() >= earliest.Format("2006-01")
		}
		return d.String() >= earliest.Format(time.DateOnly)
	})
}

// holdsComingYear finds what may be a coming date in a format or a language that we cannot read.
func (c calendar) holdsComingYear(text string) bool {
	if !holdsYearFrom(text, c.today.Year()) {
		return false
	}
	dates := prose.Dates(text)
	thisYear := c.today.Format("2006")
	return slices.ContainsFunc(bareYear().FindAllStringIndex(text, -1), func(at []int) bool {
		isPartOf := func(d prose.Date) bool { return d.Start <= at[0] && at[1] <= d.End }
		return text[at[0]:at[1]] >= thisYear && !slices.ContainsFunc(dates, isPartOf)
	})
}

func (c calendar) isComing(text string) bool {
	return c.holdsComingDate(text) || c.holdsComingYear(text) || c.holdsComingShortYear(text)
}

// holdsComingShortYear recognizes 03/12/31 and 12.03.31.
func (c calendar) holdsComingShortYear(text string) bool {
	if strings.Count(text, "/") < 2 && strings.Count(text, ".") < 2 {
		return false
	}
	isLateEnough := func(date []string) bool { return date[1] >= c.today.Format("06") }
	return slices.ContainsFunc(shortYear().FindAllStringSubmatch(text, -1), isLateEnough)
}

// holdsComingDay reports whether text has a day with no year that may not have come since the date written.
func (c calendar) holdsComingDay(text, written string) bool {
	since, err := time.Parse(time.DateOnly, written)
	if err != nil || c.today.After(since.AddDate(1, 0, 0)) {
		return false
	}
	return slices.ContainsFunc(prose.PossibleDays(withoutDates(text)), func(d prose.Date) bool {
		day := time.Date(since.Year(), time.Month(d.Month), d.Day, 23, 59, 59, 0, time.UTC)
		// A day in the months just before is told in hindsight.
		if day.Before(since.AddDate(0, -3, 0)) {
			day = day.AddDate(1, 0, 0)
		}
		return d.Year == 0 && day.After(c.today)
	})
}

// daysUntilPast is how long a finished thing stays at hand.
const daysUntilPast = 14

// isPast reports whether a date in dateIn's form is known, and at least so many days ago. A month counts from its end.
func (c calendar) isPast(date string, days int) bool {
	return date != "" && strings.Replace(date, "-00", "-31", 1) <= c.today.AddDate(0, 0, -days).Format(time.DateOnly)
}

func lastDateIn(text string) (last string) {
	for _, d := range prose.Dates(text) {
		last = max(last, d.String())
	}
	return last
}

func withoutDates(text string) string {
	for dates := prose.Dates(text); len(dates) > 0; dates = prose.Dates(text) {
		text = text[:dates[0].Start] + text[dates[0].End:]
	}
	return text
}

// lastDate returns the latest date that a line or its nearest dated heading gives, or "".
func (m *mover) lastDate(n *node) string { return max(lastDateIn(n.statement()), m.headingDate(n)) }

// headingDate returns the date of the nearest heading over n that has one, in its own text or in a line such as "Date: ...".
func (m *mover) headingDate(n *node) string {
	heading := n.parent
	if heading == m.root || m.isTitle(heading) {
		return ""
	}
	date, isKnown := m.headingDates[heading]
	if isKnown {
		return date
	}
	date = lastDateIn(heading.text)
	for _, line := range heading.children {
		if _, value, isPair := keyValue(line.text); isPair && dateIn(value) != "" && startsWithTime(value) && !line.isPromoted() {
			date = max(date, lastDateIn(value))
		}
	}
	m.headingDates[heading] = cmp.Or(date, m.headingDate(heading))
	return m.headingDates[heading]
}
