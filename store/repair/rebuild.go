package repair

import (
	"slices"

	"lcmd/store"
	"lcmd/store/internal/tables"
)

// rebuild returns a context that leads to each wanted message once. It keeps the sound
// items in their order, and fills each hole with the highest summaries that fit into it.
func (g *graph) rebuild(entries []entry, wanted []bool, stale map[*vertex]bool) []tables.Row {
	open := slices.Clone(wanted)
	take := func(ref store.Ref) bool {
		under := g.under(ref)
		isOnce := len(slices.Compact(slices.Sorted(slices.Values(under)))) == len(under)
		if under == nil || !isOnce || stale[g.byID[ref.SummaryID]] || slices.ContainsFunc(under, func(at int) bool { return !open[at] }) {
			return false
		}
		for _, at := range under {
			open[at] = false
		}
		return true
	}
	kept := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !take(e.Ref) })

	var filling []entry
	highestFirst := slices.Clone(g.nodes)
	slices.SortStableFunc(highestFirst, func(a, b *vertex) int { return b.Depth - a.Depth })
	for _, v := range highestFirst {
		if ref := (store.Ref{SummaryID: v.ID}); take(ref) {
			filling = append(filling, g.entry(tables.Row{Ref: ref}))
		}
	}
	for at, isOpen := range open {
		if isOpen {
			filling = append(filling, g.entry(tables.Row{Ref: store.Ref{MessageID: g.messages[at]}}))
		}
	}
	slices.SortFunc(filling, func(a, b entry) int { return a.first - b.first })

	// Merged from the end, as the TUI puts transplanted summaries first though their messages are the newest.
	rows := make([]tables.Row, len(kept)+len(filling))
	for i := len(rows) - 1; i >= 0; i-- {
		from := &kept
		if len(kept) == 0 || len(filling) > 0 && filling[len(filling)-1].first > kept[len(kept)-1].first {
			from = &filling
		}
		last := len(*from) - 1
		rows[i] = (*from)[last].Row
		*from = (*from)[:last]
	}
	return rows
}
