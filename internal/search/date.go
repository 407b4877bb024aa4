package search

import (
	"strings"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// period is a time that a question names. It does not include its end.
type period struct{ start, end time.Time }

func periodOf(d prose.Date, zone *time.Location) period {
	start := time.Date(d.Year, time.Month(d.Month), max(d.Day, 1), 0, 0, 0, 0, zone)
	if d.Day == 0 {
		return period{start, start.AddDate(0, 1, 0)}
	}
	return period{start, start.AddDate(0, 0, 1)}
}

const daysInWeek = 7

var relativeDate = lazy.Compile(`(?i)\b(?:today|yesterday|(?:this|last) (?:week|month))\b`)

// periodBefore returns what a match of relativeDate means. People are loose about where a week starts, so it counts back from today.
func periodBefore(now time.Time, name string) period {
	day := func(offset int) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()+offset, 0, 0, 0, 0, now.Location())
	}
	switch strings.ToLower(name) {
	case "today":
		return period{day(0), day(1)}
	case "yesterday":
		return period{day(-1), day(0)}
	case "this week":
		return period{day(1 - daysInWeek), day(1)}
	case "last week":
		return period{day(-2 * daysInWeek), day(-1)}
	case "this month":
		return period{day(1 - now.Day()), day(1)}
	}
	first := day(1 - now.Day())
	return period{first.AddDate(0, -1, 0), first}
}

// weighPeriod makes a term that all that was said then has. The week after, in which people tell of it, counts for half.
func (v *view) weighPeriod(p period) (weighedTerm, error) {
	t := weighedTerm{weights: weights{}}
	during := 0
	for _, s := range v.shards {
		var id passageID
		var isDuring bool
		err := sqlite.Each(s, `
			SELECT p.id, at < ? FROM sources s CROSS JOIN speech p
				ON p.conversation = s.conversation AND p.id BETWEEN `+passagesOf("s.id")+`
			WHERE at >= ? AND at < ? AND `+v.passing(s)+` LIMIT ?`,
			[]any{p.end.UnixMilli(), p.start.UnixMilli(), p.end.AddDate(0, 0, daysInWeek).UnixMilli(), 4 * mostWeighed},
			[]any{&id, &isDuring},
			func() {
				t.weights[id] = 0.5
				if isDuring {
					t.weights[id] = 1
					during++
				}
			})
		if err != nil {
			return t, err
		}
	}
	t.rarity = v.rarityOf(during)
	return t, nil
}
