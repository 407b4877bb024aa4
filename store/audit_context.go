package store

import (
	"database/sql"
	"errors"
	"math"
	"slices"

	"lcmd/internal/sqlite"
)

// contextAudit checks one context against a sound lineage.
type contextAudit struct {
	*Audit
	graph  *graph
	tx     *sql.Tx
	schema schema
	reach  auditReach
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
	row
	first, last int
	// depth is -1 for a message.
	depth int
}

func (g *graph) entry(r row) entry {
	if r.IsMessage() {
		return entry{r, g.position(r.MessageID), g.position(r.MessageID), -1}
	}
	under := g.under(r.Ref)
	return entry{r, slices.Min(under), slices.Max(under), g.byID[r.SummaryID].depth}
}

func (c contextAudit) run() error {
	g, known := c.graph, len(c.Findings)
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
		c.found(Finding{Fault: DroppedMessages, Mendable: true}, "%d of its messages, from message %d on, were dropped from its context, and not by /new",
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
	isLog, logErr := g.logs(c.tx)
	seams, err := c.seams()
	tops, overwritten := g.tops(len(g.nodes)), map[int]bool{}
	for v := range stale {
		if raced && !slices.ContainsFunc(v.sources, func(id string) bool { return stale[g.byID[id]] }) {
			for _, at := range g.overwritten(v, isLog) {
				overwritten[at] = true
			}
		}
	}
	end := len(g.messages)
	if c.Imported() && len(entries) > 0 && !raced {
		end = entries[len(entries)-1].last // an importer may leave the newest messages unlisted
	}
	starting := map[int]int{}
	for _, e := range entries {
		starting[e.first] = e.depth
	}
	var dropped []int
	shallowest := math.MaxInt
	for at := range end {
		if slices.Contains(seams, g.messages[at]) {
			shallowest = math.MaxInt
		}
		if depth, ok := starting[at]; ok {
			shallowest = min(shallowest, depth)
		}
		if !reached[at] && !isLog[at] && (shallowest <= depthOf(tops[at]) || overwritten[at]) {
			dropped = append(dropped, at)
		}
	}
	return dropped, errors.Join(logErr, err)
}

// seams returns the first message of each session, if the gateway's doctor may have merged an earlier conversation into
// this one. What stands before a seam was then out of the reach of a /new after it. The merged one stays behind, empty.
func (c contextAudit) seams() ([]int64, error) {
	if !c.schema.has("conversations", "session_key") {
		return nil, nil
	}
	return sqlite.Column[int64](c.tx, `
		WITH merged AS MATERIALIZED (
			SELECT this.conversation_id FROM conversations this JOIN conversations other USING (session_key)
			WHERE this.conversation_id = ? AND other.conversation_id < this.conversation_id
				AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation_id = other.conversation_id) LIMIT 1)
		SELECT min(message_id) FROM merged CROSS JOIN messages USING (conversation_id) CROSS JOIN message_parts USING (message_id) GROUP BY session_id`, c.ID)
}

// racedSinceNew reports whether there is a stale summary that no recorded /new has followed.
func (c contextAudit) racedSinceNew(stale map[*vertex]bool) (raced bool, err error) {
	if len(stale) == 0 || !c.schema.has(bootstrapTable, "soft_reset_pruned_at") {
		return len(stale) > 0, nil
	}
	var ids []string
	for v := range stale {
		ids = append(ids, v.id)
	}
	err = c.tx.QueryRow(`
		SELECT NOT EXISTS (SELECT 1 FROM `+bootstrapTable+` WHERE conversation_id = ? AND unixepoch(soft_reset_pruned_at) > (
			SELECT max(unixepoch(created_at)) FROM summaries WHERE summary_id IN (SELECT value FROM json_each(?))))`, c.ID, jsonArray(ids)).Scan(&raced)
	return raced, err
}

// hasWrongOrdinals tells the gaps that /new and the pruning of heartbeats leave, where history is missing too, from others.
func (c contextAudit) hasWrongOrdinals(entries []entry) bool {
	ordinal, seq, explained := -1, int64(0), false
	for _, e := range entries {
		switch {
		case e.ordinal == ordinal+1:
		case e.ordinal < 0 || c.graph.seqs[e.first] == seq+1:
			c.found(Finding{Fault: WrongOrdinals, Mendable: true}, "its context has ordinal %d where %d should be", e.ordinal, ordinal+1)
			return true
		default:
			explained = true
		}
		ordinal, seq = e.ordinal, c.graph.seqs[e.last]
	}
	if explained && c.schema.hasTable(batchTable) && !c.Archived {
		c.found(Finding{Fault: WrongOrdinals, IsWarning: true, Mendable: true}, "/new or pruning has left a gap in its ordinals, which stalls the gateway's background summaries")
		return true
	}
	return false
}

// rebuild returns a context that leads to each wanted message once. It keeps the sound
// items in their order, and fills each hole with the highest summaries that fit into it.
func (g *graph) rebuild(entries []entry, wanted []bool, stale map[*vertex]bool) []row {
	open := slices.Clone(wanted)
	take := func(ref Ref) bool {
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
	slices.SortStableFunc(highestFirst, func(a, b *vertex) int { return b.depth - a.depth })
	for _, v := range highestFirst {
		if ref := (Ref{SummaryID: v.id}); take(ref) {
			filling = append(filling, g.entry(row{Ref: ref}))
		}
	}
	for at, isOpen := range open {
		if isOpen {
			filling = append(filling, g.entry(row{Ref: Ref{MessageID: g.messages[at]}}))
		}
	}
	slices.SortFunc(filling, func(a, b entry) int { return a.first - b.first })

	// Merged from the end, as the TUI puts transplanted summaries first though their messages are the newest.
	rows := make([]row, len(kept)+len(filling))
	for i := len(rows) - 1; i >= 0; i-- {
		from := &kept
		if len(kept) == 0 || len(filling) > 0 && filling[len(filling)-1].first > kept[len(kept)-1].first {
			from = &filling
		}
		rows[i], *from = (*from)[len(*from)-1].row, (*from)[:len(*from)-1]
	}
	return rows
}
