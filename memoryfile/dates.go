package memoryfile

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"lcmd/internal/text/lazy"
)

const months = `jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|` +
	`aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?`

var (
	numericDate = lazy.Compile(`\b((?:19|20)\d\d)(?:[-/.]|年 ?|년 ?)(\d\d?)(?:(?:[-/.]|月 ?|월 ?)(\d\d?)|月|\b)`)
	dottedDate  = lazy.Compile(`\b(\d\d?)\.(\d\d?)\.((?:19|20)\d\d)\b`)
	writtenDate = lazy.Compile(`(?i)\b(?:(\d\d?)(?:st|nd|rd|th)? )?(` + months + `)\.? (?:(\d\d?)(?:st|nd|rd|th)?,? )?((?:19|20)\d\d)\b`)
	timeAtStart = lazy.Compile(`(?i)^[^\pL\d]*(?:\d{4}[-.年년]|\d{4}/\d\d?/|\d\d?[-/]\d\d?(?:$|[-/:,])|\d\d?\.\d\d?\.\d{4}|` +
		`\d\d?[月월]|\d\d?:\d\d|\d\d? ?[ap]m\b|\d+[、）]|` +
		`\d\d?(?:st|nd|rd|th|\.)? (?:(?:` + months + `)\b|(?:de )?\pL+(?:$|:))|(?:` + months + `)\.? \d|(?:day|week) \d)`)
)

// startsWithTime reports whether text opens with a date, a weekday, a time of day or a step's number.
func startsWithTime(text string) bool {
	head := text[:min(len(text), 40)]
	if at := strings.IndexAny(head, ":,("); at >= 0 {
		head = head[:at]
	}
	return weekdays.is(head) || timeAtStart().MatchString(text[:min(len(text), 40)])
}

// date is a date as YYYY-MM-DD, with day 00 if it has none, and the bytes that it takes in a text.
type date struct {
	day        string
	start, end int
}

// dateFormats says how to put the parts of each format in the order year, month, day.
var dateFormats = []struct {
	pattern lazy.Regexp
	order   string
}{{numericDate, "$1 $2 $3"}, {dottedDate, "$3 $2 $1"}, {writtenDate, "$4 $2 $1$3"}}

// datesIn yields the dates in text, format by format.
func datesIn(text string) iter.Seq[date] {
	return func(yield func(date) bool) {
		if !strings.Contains(text, "20") && !strings.Contains(text, "19") {
			return
		}
		for _, format := range dateFormats {
			for _, at := range format.pattern().FindAllStringSubmatchIndex(text, -1) {
				parts := strings.Split(string(format.pattern().ExpandString(nil, format.order, text, at)), " ")
				month := monthNumber(parts[1])
				day, _ := strconv.Atoi(parts[2]) // a missing day is 0
				if month >= 1 && month <= 12 && !yield(date{fmt.Sprintf("%s-%02d-%02d", parts[0], month, day), at[0], at[1]}) {
					return
				}
			}
		}
	}
}

func monthNumber(month string) int {
	if number, err := strconv.Atoi(month); err == nil {
		return number
	}
	return strings.Index("janfebmaraprmayjunjulaugsepoctnovdec", strings.ToLower(month[:3]))/3 + 1
}

// dateIn returns the first date in text, or "".
func dateIn(text string) string {
	for d := range datesIn(text) {
		return d.day
	}
	return ""
}

// calendar tells what is over from what is not.
type calendar struct{ today time.Time }

// calendarAt takes the day that it is in the last time zone, since the owner's is not known.
func calendarAt(now time.Time) calendar { return calendar{now.UTC().Add(-12 * time.Hour)} }

var (
	// What follows the first day of a range whose end has no year: "2026-12-28 to 01-09".
	openRange = lazy.Compile(`^ ?(?:[-–—~～/至到]|to|until|bis) ?(?:\d\d?(?:$|[^\d:])|(?i:` + months + `) \d)`)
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
	return slices.ContainsFunc(slices.Collect(datesIn(text)), func(d date) bool {
		earliest := c.today
		if openRange().MatchString(text[d.end:]) {
			earliest = earliest.AddDate(0, -2, 0)
		}
		if month, isWholeMonth := strings.CutSuffix(d.day, "-00"); isWholeMonth {
			return month >= earliest.Format("2006-01")
		}
		return d.day >= earliest.Format(time.DateOnly)
	})
}

// holdsComingYear finds what may be a coming date in a format or a language that we cannot read.
func (c calendar) holdsComingYear(text string) bool {
	if !holdsYearFrom(text, c.today.Year()) {
		return false
	}
	dates, thisYear := slices.Collect(datesIn(text)), c.today.Format("2006")
	return slices.ContainsFunc(bareYear().FindAllStringIndex(text, -1), func(at []int) bool {
		isPartOf := func(d date) bool { return d.start <= at[0] && at[1] <= d.end }
		return text[at[0]:at[1]] >= thisYear && !slices.ContainsFunc(dates, isPartOf)
	})
}
