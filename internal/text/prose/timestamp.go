package prose

import (
	"strings"
	"time"
)

// ParseTimestamp reads a time in ISO 8601 that has seconds. One with no offset is in zone.
func ParseTimestamp(text string, zone *time.Location) (time.Time, bool) {
	return parseISO(text, zone, "2006-01-02T15:04:05")
}

// ParsePeriod reads a timestamp, or a minute, day or month in ISO 8601, and returns its start.
func ParsePeriod(text string, zone *time.Location) (time.Time, bool) {
	return parseISO(text, zone, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02", "2006-01")
}

// parseISO allows small letters, a space for the T, and a space before the offset.
func parseISO(text string, zone *time.Location, layouts ...string) (time.Time, bool) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	text = strings.ReplaceAll(text, " ", "")
	for _, layout := range layouts {
		for _, offset := range []string{"Z07:00", "", "Z0700"} {
			if t, err := time.ParseInLocation(layout+offset, text, zone); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}
