package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"lcmd/internal/sqlite"
)

// graph is a conversation's context and lineage, without any text. It may be damaged in any way.
type graph struct {
	conversation int64
	context      []row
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
	id string
	// age is its index in nodes.
	age, depth     int
	isLeaf, isOurs bool
	messages       []int64
	sources        []string
	consumers      []*vertex
}

func readGraph(tx *sql.Tx, conversation int64) (*graph, error) {
	g := &graph{conversation: conversation, byID: map[string]*vertex{}}
	var err error
	if g.context, err = readRows(tx, conversation, wholeContext); err != nil {
		return nil, err
	}
	err = tx.QueryRow(`
		SELECT group_concat(message_id), group_concat(CAST(seq AS INTEGER))
		FROM (SELECT message_id, seq FROM messages WHERE conversation_id = ? ORDER BY seq)`, conversation).
		Scan((*integers)(&g.messages), (*integers)(&g.seqs))
	if err != nil {
		return nil, err
	}
	if !slices.IsSorted(g.messages) {
		g.positions = make(map[int64]int, len(g.messages))
		for i, id := range g.messages {
			g.positions[id] = i
		}
	}
	var v vertex
	err = sqlite.Each(tx, `
		SELECT summary_id, depth, kind = 'leaf', `+isOurs("summary_id")+`,
			(SELECT group_concat(CAST(message_id AS INTEGER) ORDER BY ordinal) FROM summary_messages WHERE summary_id = s.summary_id),
			(SELECT json_group_array(parent_summary_id ORDER BY ordinal) FROM summary_parents WHERE summary_id = s.summary_id)
		FROM summaries s WHERE conversation_id = ? ORDER BY rowid`, []any{conversation},
		[]any{&v.id, &v.depth, &v.isLeaf, &v.isOurs, (*integers)(&v.messages), jsonInto{&v.sources}},
		func() {
			node := new(v)
			g.nodes, g.byID[v.id], v = append(g.nodes, node), node, vertex{age: v.age + 1}
		})
	for _, node := range g.nodes {
		for _, id := range node.sources {
			if source := g.byID[id]; source != nil {
				source.consumers = append(source.consumers, node)
			}
		}
	}
	return g, err
}

// integers scans a list of integers with commas between, or NULL for none.
type integers []int64

func (n *integers) Scan(column any) error {
	list, _ := column.(string)
	*n = make(integers, 0, strings.Count(list, ",")+1)
	for text := range strings.SplitSeq(list, ",") {
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			*n = append(*n, number)
		} else if list != "" {
			return err
		}
	}
	return nil
}

// jsonInto scans a column of JSON.
type jsonInto struct{ value any }

func (j jsonInto) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return errors.New("the column is no JSON text")
	}
	return json.Unmarshal([]byte(text), j.value)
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
func (g *graph) has(ref Ref) bool {
	_, isMessage := g.find(ref.MessageID)
	return isMessage || g.byID[ref.SummaryID] != nil
}

// refs lists a summary's direct sources.
func (v *vertex) refs() []Ref {
	refs := make([]Ref, 0, len(v.messages)+len(v.sources))
	for _, id := range v.messages {
		refs = append(refs, Ref{MessageID: id})
	}
	for _, id := range v.sources {
		refs = append(refs, Ref{SummaryID: id})
	}
	return refs
}

// walk calls visit for ref and all below it, sources after their summary. It
// enters a summary once, and only if visit says so, so that it ends on any graph.
func (g *graph) walk(ref Ref, entered map[*vertex]bool, visit func(Ref) bool) {
	if v := g.byID[ref.SummaryID]; visit(ref) && v != nil && !entered[v] {
		entered[v] = true
		for _, source := range v.refs() {
			g.walk(source, entered, visit)
		}
	}
}

// under returns the positions of the messages that ref leads to.
func (g *graph) under(ref Ref) (positions []int) {
	g.walk(ref, map[*vertex]bool{}, func(below Ref) bool {
		if at, ok := g.find(below.MessageID); ok {
			positions = append(positions, at)
		}
		return true
	})
	return positions
}

// reached says which messages and summaries the context leads to, and whether it leads to any twice.
func (g *graph) reached() (messages []bool, summaries map[*vertex]bool, twice []Ref) {
	messages, summaries = make([]bool, len(g.messages)), map[*vertex]bool{}
	for _, r := range g.context {
		g.walk(r.Ref, summaries, func(ref Ref) bool {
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
func (g *graph) logs(tx *sql.Tx) (map[int]bool, error) {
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
func (g *graph) existing(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !g.has(r.Ref) })
}
