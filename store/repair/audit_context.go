package repair

import (
	"math"
	"slices"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// contextAudit checks one context against a sound lineage.
type contextAudit struct {
	*Audit
	graph *graph
	tx    conn.Tx
	reach auditReach
}

// auditReach says which holes in history and gaps in the ordinals an audit reports.
type auditReach int

const (
	racesOnly auditReach = iota
	racesAndHoles
	everything
)

// entry is a message or a summary with the positions of the first and last message that it leads to.
type entry struct {
	tables.Row
	first, last int
	// depth is -1 for a message.
	depth int
}

func (g *graph) entry(r tables.Row) entry {
	if r.IsMessage() {
		return entry{r, g.position(r.MessageID), g.position(r.MessageID), -1}
	}
	under := g.under(r.Ref)
	return entry{r, slices.Min(under), slices.Max(under), g.byID[r.SummaryID].Depth}
}

func (c contextAudit) run() error {
	g := c.graph
	known := len(c.Findings)
	var entries []entry
	for _, r := range g.context {
		if g.has(r.Ref) {
			entries = append(entries, g.entry(r))
		} else {
			c.found(Finding{Fault: MissingRow, Mendable: true}, "its context names %s, which the conversation does not have", r.Ref)
		}
	}
	wanted, reached, twice := g.reached()
	if twice != nil {
		c.found(Finding{Fault: Repeated, Mendable: true}, "its context leads to %s twice%s", twice[0], andMore(len(twice)-1))
	}
	stale := g.stale(reached)
	dropped, err := c.dropped(entries, wanted, stale)
	if err != nil {
		return err
	}
	if dropped != nil {
		c.found(Finding{Fault: DroppedMessages, Mendable: true},
			"%d of its messages, from message %d on, were dropped from its context, and not by /new",
			len(dropped), g.messages[dropped[0]])
	}
	for _, at := range dropped {
		wanted[at] = true
	}
	switch {
	case len(c.Findings) > known:
		c.want = g.rebuild(entries, wanted, stale)
	case c.reach == everything && c.hasWrongOrdinals(entries):
		c.want = slices.Clone(g.context)
	default:
		return nil
	}
	renumber(c.want, 0)
	c.was = g.context
	return nil
}

// dropped returns the positions of the messages that the context has lost, where /new cannot be the reason.
//
// /new removes every raw item and every summary below some depth. So it has not removed what comes after an item
// that is no deeper and still stands. Nor has it removed what stood where a stale write now stands.
func (c contextAudit) dropped(entries []entry, reached []bool, stale map[*vertex]bool) ([]int, error) {
	g := c.graph
	raced, err := c.racedSinceNew(stale)
	if err != nil || c.reach == racesOnly && !raced || !slices.Contains(reached, false) {
		return nil, err
	}
	isLog, err := g.logs(c.tx)
	if err != nil {
		return nil, err
	}
	seams, err := c.seams()
	if err != nil {
		return nil, err
	}
	tops := g.tops(len(g.nodes))
	var overwritten map[int]bool
	end := len(g.messages)
	if raced {
		overwritten = g.allOverwritten(stale, isLog)
	} else if c.Imported() && len(entries) > 0 {
		end = entries[len(entries)-1].last // an importer may leave the newest messages unlisted
	}
	var dropped []int
	for at, shallowest := range g.shallowestSoFar(entries, seams)[:end] {
		if !reached[at] && !isLog[at] && (shallowest <= depthOf(tops[at]) || overwritten[at]) {
			dropped = append(dropped, at)
		}
	}
	return dropped, nil
}

// shallowestSoFar returns, for each position, the least depth of the entries that start between the last seam and there.
func (g *graph) shallowestSoFar(entries []entry, seams []int64) []int {
	starting := map[int]int{}
	for _, e := range entries {
		starting[e.first] = e.depth
	}
	depths := make([]int, len(g.messages))
	shallowest := math.MaxInt
	for at, message := range g.messages {
		if slices.Contains(seams, message) {
			shallowest = math.MaxInt
		}
		if depth, ok := starting[at]; ok {
			shallowest = min(shallowest, depth)
		}
		depths[at] = shallowest
	}
	return depths
}

// seams returns the first message of each session, if the gateway's doctor may have merged an earlier conversation into
// this one. What stands before a seam was then out of the reach of a /new after it. The merged one stays behind, empty.
func (c contextAudit) seams() ([]int64, error) {
	if !c.tx.Has("conversations", "session_key") {
		return nil, nil
	}
	return sqlite.Column[int64](c.tx, `
		WITH merged AS MATERIALIZED (
			SELECT this.conversation_id FROM conversations this JOIN conversations other USING (session_key)
			WHERE this.conversation_id = ? AND other.conversation_id < this.conversation_id
				AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation_id = other.conversation_id) LIMIT 1)
		SELECT min(message_id) FROM merged CROSS JOIN messages USING (conversation_id) CROSS JOIN message_parts USING (message_id)
		GROUP BY session_id`, c.ID)
}

// racedSinceNew reports whether there is a stale summary that no recorded /new has followed.
func (c contextAudit) racedSinceNew(stale map[*vertex]bool) (raced bool, err error) {
	if len(stale) == 0 || !c.tx.Has(conn.BootstrapTable, "soft_reset_pruned_at") {
		return len(stale) > 0, nil
	}
	var ids []string
	for v := range stale {
		ids = append(ids, v.ID)
	}
	err = c.tx.QueryRow(`
		SELECT NOT EXISTS (SELECT 1 FROM `+conn.BootstrapTable+` WHERE conversation_id = ? AND unixepoch(soft_reset_pruned_at) > (
			SELECT max(unixepoch(created_at)) FROM summaries WHERE summary_id IN (SELECT value FROM json_each(?))))`,
		c.ID, conn.JSONArray(ids)).Scan(&raced)
	return raced, err
}

// hasWrongOrdinals tells the gaps that /new and the pruning of heartbeats leave, where history is missing too, from others.
func (c contextAudit) hasWrongOrdinals(entries []entry) bool {
	ordinal := -1
	var seq int64
	explained := false
	for _, e := range entries {
		switch {
		case e.Ordinal == ordinal+1:
		case e.Ordinal < 0 || c.graph.seqs[e.first] == seq+1:
			c.found(Finding{Fault: WrongOrdinals, Mendable: true}, "its context has ordinal %d where %d should be", e.Ordinal, ordinal+1)
			return true
		default:
			explained = true
		}
		ordinal = e.Ordinal
		seq = c.graph.seqs[e.last]
	}
	if explained && c.tx.HasTable(conn.BatchTable) && !c.Archived {
		c.found(Finding{Fault: WrongOrdinals, IsWarning: true, Mendable: true},
			"/new or pruning has left a gap in its ordinals, which stalls the gateway's background summaries")
		return true
	}
	return false
}
