package repair

import (
	"slices"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// graph is a conversation's context and lineage, without any text. It may be damaged in any way.
type graph struct {
	conversation int64
	context      []tables.Row
	// messages are the message ids in order, with their seq. A position is an index into these.
	messages, seqs []int64
	// positions is nil if the ids rise, as they nearly always do.
	positions map[int64]int
	// nodes are the summaries, oldest first.
	nodes []*vertex
	byID  map[string]*vertex
}

// vertex is a summary in a graph.
type vertex struct {
	*store.Summary
	// age is its index in nodes.
	age       int
	consumers []*vertex
}

func readGraph(tx conn.Tx, conversation int64) (*graph, error) {
	g := &graph{conversation: conversation, byID: map[string]*vertex{}}
	var err error
	g.context, err = tables.ReadRows(tx, conversation, tables.WholeContext)
	if err != nil {
		return nil, err
	}
	err = tx.QueryRow(`
		SELECT group_concat(message_id), group_concat(CAST(seq AS INTEGER))
		FROM (SELECT message_id, seq FROM messages WHERE conversation_id = ? ORDER BY seq)`, conversation).
		Scan((*tables.Integers)(&g.messages), (*tables.Integers)(&g.seqs))
	if err != nil {
		return nil, err
	}
	if !slices.IsSorted(g.messages) {
		g.positions = make(map[int64]int, len(g.messages))
		for i, id := range g.messages {
			g.positions[id] = i
		}
	}
	summaries, err := tables.ReadGraph(tx, conversation, tables.WithMessageIDs)
	for age := range summaries {
		v := &vertex{Summary: &summaries[age], age: age}
		g.nodes = append(g.nodes, v)
		g.byID[v.ID] = v
	}
	for _, node := range g.nodes {
		for _, id := range node.Sources {
			if source := g.byID[id]; source != nil {
				source.consumers = append(source.consumers, node)
			}
		}
	}
	return g, err
}

// find returns the position of a message, if the conversation has it.
func (g *graph) find(message int64) (at int, exists bool) {
	if g.positions == nil {
		return slices.BinarySearch(g.messages, message)
	}
	at, exists = g.positions[message]
	return at, exists
}

// position is find for a message that exists.
func (g *graph) position(message int64) int {
	at, _ := g.find(message)
	return at
}

// has reports whether a message or summary exists in this conversation.
func (g *graph) has(ref store.Ref) bool {
	_, isMessage := g.find(ref.MessageID)
	return isMessage || g.byID[ref.SummaryID] != nil
}

// refs lists a summary's direct sources.
func (v *vertex) refs() []store.Ref {
	refs := make([]store.Ref, 0, len(v.MessageIDs)+len(v.Sources))
	for _, id := range v.MessageIDs {
		refs = append(refs, store.Ref{MessageID: id})
	}
	for _, id := range v.Sources {
		refs = append(refs, store.Ref{SummaryID: id})
	}
	return refs
}

// walk calls visit for ref and all below it, sources after their summary. It
// enters a summary once, and only if visit says so, so that it ends on any graph.
func (g *graph) walk(ref store.Ref, entered map[*vertex]bool, visit func(store.Ref) bool) {
	enters := visit(ref)
	if v := g.byID[ref.SummaryID]; enters && v != nil && !entered[v] {
		entered[v] = true
		for _, source := range v.refs() {
			g.walk(source, entered, visit)
		}
	}
}

// under returns the positions of the messages that ref leads to.
func (g *graph) under(ref store.Ref) (positions []int) {
	g.walk(ref, map[*vertex]bool{}, func(below store.Ref) bool {
		if at, ok := g.find(below.MessageID); ok {
			positions = append(positions, at)
		}
		return true
	})
	return positions
}

// reached says which messages and summaries the context leads to, and whether it leads to any twice.
func (g *graph) reached() (messages []bool, summaries map[*vertex]bool, twice []store.Ref) {
	messages = make([]bool, len(g.messages))
	summaries = map[*vertex]bool{}
	for _, r := range g.context {
		g.walk(r.Ref, summaries, func(ref store.Ref) bool {
			at, isMessage := g.find(ref.MessageID)
			if isMessage && messages[at] || summaries[g.byID[ref.SummaryID]] {
				twice = append(twice, ref)
			}
			if isMessage {
				messages[at] = true
			}
			return true
		})
	}
	return messages, summaries, twice
}

// logs marks the positions of the messages in which the gateway, up to 0.6.0, logged each pass. They belong to no context.
func (g *graph) logs(tx conn.Tx) (map[int]bool, error) {
	ids, err := sqlite.Column[int64](tx, `
		SELECT message_id FROM messages m WHERE conversation_id = ? AND role = 'system'
			AND EXISTS (SELECT 1 FROM message_parts WHERE message_id = m.message_id AND +part_type = 'compaction')`, g.conversation)
	isLog := map[int]bool{}
	for _, id := range ids {
		isLog[g.position(id)] = true
	}
	return isLog, err
}

// existing drops the rows that name something which the conversation does not have.
func (g *graph) existing(rows []tables.Row) []tables.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r tables.Row) bool { return !g.has(r.Ref) })
}
