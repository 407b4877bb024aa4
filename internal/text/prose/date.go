package prose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lcmd/internal/text/lazy"
)

// Parts for the patterns of other packages. They hold no capturing group.
const (
	// MonthPattern is the English months and their short forms, in lower case, as bare alternatives.
	MonthPattern = `jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|` +
		`aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?`
	// FullDatePattern is the shape of 2026-03-08, March 8, 2026 and 8 March 2026.
	FullDatePattern = `(?:\d{4}-\d\d-\d\d|\p{Lu}\pL+ \d\d?, \d{4}|\d\d? \p{Lu}\pL+ \d{4})`
)

// Date is a date and the bytes that it takes in a text. Year or Day is 0 if the text does not give it.
type Date struct {
	Year, Month, Day int
	Start, End       int
}

// String has the form YYYY-MM-DD, so that dates compare as text.
func (d Date) String() string { return fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day) }

// monthStarts has, for each month, how its name begins in English and some other languages.
var monthStarts = [12]string{
	"jan|янв|ene|genn", "feb|фев|fev|fév", "mar|мар|mär|maart", "apr|апр|abr|avr", "may|май|мая|mai|magg|mei", "jun|июн|juin|giu",
	"jul|июл|juil|lug", "aug|авг|agos|aoû", "sep|сен|sete|sette", "oct|окт|okt|otto|outu", "nov|ноя", "dec|дек|dez|déc|dic",
}

const (
	year        = `(?P<year>(?:19|20)\d\d)`
	month       = `(?P<month>\d\d?)`
	day         = `(?P<day>\d\d?)`
	ordinalDay  = day + `(?:st|nd|rd|th)?`
	monthByName = `(?P<month>` + MonthPattern + `)\.?`
)

// The groups of a format are named year, month and day.
var (
	yearFirstFormats = []lazy.Regexp{
		lazy.Compile(`\b` + year + `(?:[-/.]|年 ?|년 ?)` + month + `(?:(?:[-/.]|月 ?|월 ?)` + day + `|月|\b)`),
	}
	yearLastFormats = []lazy.Regexp{
		lazy.Compile(`\b` + day + `\.` + month + `\.` + year + `\b`),
		lazy.Compile(`(?i)\b(?:` + ordinalDay + ` )?` + monthByName + ` (?:` + ordinalDay + `,? )?` + year + `\b`),
	}
	doubtfulFormats = []lazy.Regexp{
		lazy.Compile(`\b` + day + `[-/]` + month + `[-/]` + year + `\b`),
		lazy.Compile(`\b` + month + `[-/.]` + day + `[-/.]` + year + `\b`),
		lazy.Compile(`\b` + month + `月 ?` + day),
		lazy.Compile(`(?i)\b` + monthByName + ` ` + ordinalDay + `\b`),
		lazy.Compile(`(?i)\b` + day + `(?:st|nd|rd|th|er|\.)? (?:of |de )?(?P<month>` + strings.Join(monthStarts[:], "|") + `)\pL*`),
	}
)

// lastYearStarts are how the year begins in yearLastFormats.
var lastYearStarts = []string{" 19", " 20", ".19", ".20"}

// Dates returns the dates in text that have a year and only one reading, format by format.
func Dates(text string) []Date {
	if !strings.Contains(text, "20") && !strings.Contains(text, "19") {
		return nil
	}
	dates := findDates(text, yearFirstFormats)
	// The other formats are slow to rule out.
	if slices.ContainsFunc(lastYearStarts, func(start string) bool { return strings.Contains(text, start) }) {
		dates = append(dates, findDates(text, yearLastFormats)...)
	}
	return dates
}

// PossibleDays returns every day that text may name: those with no year too, and both readings of 3/4/2026. They may overlap.
func PossibleDays(text string) []Date {
	dates := append(Dates(text), findDates(text, doubtfulFormats)...)
	return slices.DeleteFunc(dates, func(d Date) bool { return d.Day == 0 })
}

func findDates(text string, formats []lazy.Regexp) []Date {
	var dates []Date
	for _, format := range formats {
		for _, match := range format().FindAllStringSubmatchIndex(text, -1) {
			group := func(name string) string { return string(format().ExpandString(nil, name, text, match)) }
			d := Date{Month: monthNumber(group("$month")), Start: match[0], End: match[1]}
			// A part that is missing stays 0.
			d.Year, _ = strconv.Atoi(group("$year"))
			d.Day, _ = strconv.Atoi(group("$day"))
			if 1 <= d.Month && d.Month <= 12 {
				dates = append(dates, d)
			}
		}
	}
	return dates
}

// monthNumber reads a month's number or name. It returns 0 for anything else.
func monthNumber(text string) int {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	text = strings.ToLower(text)
	for i, starts := range monthStarts {
		for start := range strings.SplitSeq(starts, "|") {
			if strings.HasPrefix(text, start) {
				return i + 1
			}
		}
	}
	return 0
}
