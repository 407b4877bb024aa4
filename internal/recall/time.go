package recall

import (
	"strconv"
	"strings"
	"time"

	"lcmd/internal/text/prose"
)

// ParseTime reads a date, a time in ISO 8601, or an age such as 7d. A time
// with no offset is in now's zone. No text gives the zero time.
func ParseTime(name, text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	lower := strings.ToLower(text)
	midnight := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	switch lower {
	case "":
		return time.Time{}, nil
	case "today":
		return midnight, nil
	case "yesterday":
		return midnight.AddDate(0, 0, -1), nil
	}
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		if number, ok := strings.CutSuffix(lower, unit); ok {
			if n, err := strconv.ParseUint(number, 10, 16); err == nil {
				return now.AddDate(0, 0, -int(n)*days), nil
			}
		}
	}
	if age, err := time.ParseDuration(lower); err == nil && age > 0 {
		return now.Add(-age), nil
	}
	if t, ok := prose.ParsePeriod(text, now.Location()); ok {
		return t, nil
	}
	return time.Time{}, badRequest("%s is %q, but must be a time such as 2026-03-02, 2026-03-02T08:30:00Z or 7d", name, shortened(text))
}
