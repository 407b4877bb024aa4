package search

import (
	"time"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/prose"
)

// weighDate makes a term of a day or month, which all that was said then has. The week after, in which people
// tell of it, counts for half.
func (v *view) weighDate(d prose.Date) (weighedTerm, error) {
	const week = 7
	start := time.Date(d.Year, time.Month(d.Month), max(d.Day, 1), 0, 0, 0, 0, v.Notes.Zone)
	end := start.AddDate(0, 0, 1)
	if d.Day == 0 {
		end = start.AddDate(0, 1, 0)
	}
	t := weighedTerm{weights: weights{}}
	during := 0
	for _, s := range v.shards {
		var id passageID
		var isDuring bool
		err := sqlite.Each(s, `
			SELECT p.id, at < ? FROM sources s CROSS JOIN speech p
				ON p.conversation = s.conversation AND p.id BETWEEN `+passagesOf("s.id")+`
			WHERE at >= ? AND at < ? AND `+v.passing(s)+` LIMIT ?`,
			[]any{end.UnixMilli(), start.UnixMilli(), end.AddDate(0, 0, week).UnixMilli(), 4 * mostWeighed}, []any{&id, &isDuring},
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
