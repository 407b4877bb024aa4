package repair

import (
	"slices"

	"lcmd/store"
	"lcmd/store/internal/tables"
)

// auditLineage reports whether the lineage is sound, as all other checks reason from it.
func (g *graph) auditLineage(a *Audit, onlyOurs bool) (sound bool) {
	sound = true
	broken := func(v *vertex, format string, args ...any) {
		sound = false
		if v.IsOurs() || !onlyOurs {
			a.found(Finding{Fault: BrokenLineage}, v.ID+" "+format, args...)
		}
	}
	for _, v := range g.nodes {
		refs := v.refs()
		switch lost := slices.IndexFunc(refs, func(ref store.Ref) bool { return !g.has(ref) }); {
		case len(refs) == 0 && g.isAbandoned(v):
			if !onlyOurs {
				a.found(Finding{Fault: BrokenLineage, IsWarning: true},
					"%s is left from a pass that the gateway did not finish, and nothing leads to it", v.ID)
			}
		case len(refs) == 0:
			broken(v, "has no sources, so it cannot be expanded")
		case lost >= 0:
			broken(v, "was written from %s, which the conversation does not have", refs[lost])
		case v.IsLeaf() && len(v.Sources) > 0, !v.IsLeaf() && len(v.MessageIDs) > 0:
			broken(v, "has sources of the wrong kind")
		}
	}
	if _, cycle := g.bottomUp(); cycle != nil {
		broken(cycle, "is among its own sources")
	}
	return sound
}

// isAbandoned recognizes what a gateway before 0.6.2 leaves when undo has removed the summaries that it was condensing.
func (g *graph) isAbandoned(v *vertex) bool {
	if v.IsOurs() || v.IsLeaf() || len(v.refs()) > 0 || len(v.consumers) > 0 {
		return false
	}
	return !slices.ContainsFunc(g.context, func(r tables.Row) bool { return r.SummaryID == v.ID })
}

// bottomUp lists the summaries with each after its sources. If there is a cycle, it names a summary on it.
func (g *graph) bottomUp() (order []*vertex, cycle *vertex) {
	isDone := map[*vertex]bool{}
	var visit func(*vertex)
	visit = func(v *vertex) {
		done, entered := isDone[v]
		if entered && !done {
			cycle = v
		}
		if entered || v == nil {
			return
		}
		isDone[v] = false
		for _, id := range v.Sources {
			visit(g.byID[id])
		}
		isDone[v] = true
		order = append(order, v)
	}
	for _, v := range g.nodes {
		visit(v)
	}
	return order, cycle
}
