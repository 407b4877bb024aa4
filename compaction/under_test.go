package compaction

import (
	"fmt"
	"testing"

	"lcmd/internal/testkit"
	"lcmd/store"
)

func TestANodeLeadsToAllItsMessagesInOrder(t *testing.T) {
	n := newNight(t, "0.15")
	id := n.AddIdle("agent:main:main", 10)
	for range 3 {
		testkit.Must(t, n.StartPass(id, "message", 4).Finish())
	}
	condensed := n.StartPass(id, "summary", 2)
	testkit.Must(t, condensed.Finish())
	thirdLeaf := n.Text(`SELECT summary_id FROM context_items WHERE ordinal = 1`)
	s, err := store.Open(t.Context(), n.Path, store.Options{ReadOnly: true})
	testkit.Must(t, err)
	defer s.Close()

	newLeaf := &node{state: written, messages: []store.Item{{Ref: store.Ref{MessageID: 13}}, {Ref: store.Ref{MessageID: 14}}}}
	top := &node{state: pending, sources: []*node{
		{state: stored, id: condensed.ID},
		{state: written, sources: []*node{{state: stored, id: thirdLeaf}, newLeaf}},
	}}
	under := func() string {
		var ids []int64
		r := &run{Job: Job{Store: s}}
		testkit.Must(t, r.eachMessageUnder(t.Context(), top, func(m store.Message) { ids = append(ids, m.ID) }))
		return fmt.Sprint(ids)
	}
	expect(t, "the messages", under(), "[1 2 3 4 5 6 7 8 9 10 11 12 13 14]")

	n.Do(`PRAGMA foreign_keys = OFF; DELETE FROM messages WHERE message_id = 6`)
	n.Do(`INSERT INTO summary_parents (summary_id, parent_summary_id, ordinal) VALUES (?1, ?1, 2), (?1, 'sum_gone', 3)`, condensed.ID)
	expect(t, "with a damaged lineage", under(), "[1 2 3 4 5 7 8 9 10 11 12 13 14]")
}
