package brief

import (
	"cmp"
	"maps"
	"slices"

	"lcmd/internal/summarize"
)

// A token of a quote takes about so many units, with its share of the label and the id.
const unitsPerToken = 4

// addCourses divides room among the accounts by their weights. What one has no use for goes to the others.
func addCourses(accounts []*account, room int, quoted map[int64]bool) {
	weights := 0
	for _, a := range accounts {
		weights += a.depth.weight
	}
	leastDemandFirst := slices.SortedStableFunc(slices.Values(accounts), func(a, b *account) int {
		return cmp.Compare(a.notes.Tokens()/a.depth.weight, b.notes.Tokens()/b.depth.weight)
	})
	for _, a := range leastDemandFirst {
		before := units(a.text())
		lines := a.courseWithin(room*a.depth.weight/weights+before-units(a.heading)-unitsOf(a.lines), quoted)
		a.lines = slices.Insert(a.lines, min(a.course, len(a.lines)), lines...)
		room -= units(a.text()) - before
		weights -= a.depth.weight
	}
}

// courseWithin returns what the summarizer would quote of the session. Its quotes lean on each other, so they are kept all or none.
func (a *account) courseWithin(room int, quoted map[int64]bool) []line {
	// The first request comes before the last exchange.
	frame := summarize.Frame{Leads: slices.Sorted(maps.Keys(a.labels)), LeadTokens: a.depth.lead, Elsewhere: quoted}
	excerpt := a.notes.Excerpter(frame)
	for tokens := room / unitsPerToken; tokens > 0; {
		var lines []line
		for _, q := range excerpt(tokens) {
			lines = append(lines, newLine(detail, cmp.Or(a.labels[q.MessageID], q.Label)+": "+q.Text+cite(q.Origin)))
		}
		size := unitsOf(lines)
		if size <= room {
			return lines
		}
		tokens = tokens * room / size * 98 / 100
	}
	return nil
}
