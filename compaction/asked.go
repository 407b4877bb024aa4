package compaction

import "slices"

// askedGroup is a condensation that waits for a batch. By the time that ends, a conversation that has
// grown would call for another group or another length, and the answer that is paid for would not be used.
type askedGroup struct {
	Sources []string `json:"sources"`
	Target  int      `json:"target"`
}

func askedKey(scope string) string { return "asked " + scope }

// saveAsked keeps the condensations among a plan's nodes that are deferred.
func (w writer) saveAsked(p plan, nodes []*node) error {
	var asked []askedGroup
	for _, n := range nodes {
		if n.depth > 0 && n.isDeferred() {
			asked = append(asked, askedGroup{Sources: idsOf(n.sources), Target: n.target})
		}
	}
	if w.DryRun || p.snap.IsPartial || asked == nil && p.asked == nil {
		return nil
	}
	return save(w.Drafts, w.scope, askedKey(w.scope), asked)
}

func idsOf(nodes []*node) []string {
	ids := make([]string, len(nodes))
	for i, n := range nodes {
		ids[i] = n.id
	}
	return ids
}

// in returns the group, if its sources still stand side by side.
func (a askedGroup) in(prefix []*node) (g group, found bool) {
	ids := idsOf(prefix)
	g.start = slices.Index(ids, a.Sources[0])
	g.end = g.start + len(a.Sources)
	if g.start < 0 || g.end > len(ids) || !slices.Equal(ids[g.start:g.end], a.Sources) {
		return g, false
	}
	g.target = a.Target
	for _, n := range prefix[g.start:g.end] {
		g.tokens += n.tokens
		g.covers += n.covers
	}
	return g, true
}
