package compaction

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"lcmd/internal/model"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// deferring is a model whose every wait answers half of the requests that it has deferred.
type deferring struct {
	scripted
	requestsMu sync.Mutex
	// ready and taken are by prompt.
	waiting      map[string]bool
	ready, taken map[string]bool
	// outlastsRuns has each wait end the run, and answer all requests by the next.
	outlastsRuns bool
}

func newDeferring() *deferring {
	return &deferring{scripted: scripted{window: 32768}, waiting: map[string]bool{}, ready: map[string]bool{}, taken: map[string]bool{}}
}

func (m *deferring) Complete(_ context.Context, r model.Request) (model.Reply, error) {
	m.requestsMu.Lock()
	defer m.requestsMu.Unlock()
	if !m.ready[r.User] {
		m.waiting[r.User] = true
		return model.Reply{}, model.ErrDeferred
	}
	m.taken[r.User] = true
	return sound(r), nil
}

func (m *deferring) Await(context.Context) error {
	for i, prompt := range slices.Sorted(maps.Keys(m.waiting)) {
		if i%2 == 0 || m.outlastsRuns {
			m.ready[prompt] = true
			delete(m.waiting, prompt)
		}
	}
	if m.outlastsRuns {
		return errDeadline
	}
	return nil
}

func TestEveryDeferredAnswerIsUsedInWhateverOrderTheyCome(t *testing.T) {
	for name, prepare := range map[string]func(*night){
		"in one pass": func(n *night) { n.itemsPerPass = 0 },
		"in passes":   func(*night) {},
		"with gaps": func(n *night) {
			n.itemsPerPass = 0
			n.Do(`DELETE FROM context_items WHERE message_id IN (SELECT message_id FROM messages WHERE role = 'user' AND seq % 50 = 1)`)
			n.Do(pruneUnlisted)
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := longNight(t)
			n.Settings.PrefixTargetTokens, n.Settings.CondensedTargetTokens = 3000, 600
			n.Settings.LeafFanout = 2
			var left int
			n.Progress = func(done, total int) { left = total - done }
			prepare(n)
			m := newDeferring()
			report := n.run(m)
			o := report.Conversations[0]
			expect(t, "the report", fmt.Sprint(report.only(), report.TokensAfter), fmt.Sprint("compacted", n.Int(contextTokens)))
			expect(t, "has condensed", o.Condensed > 0, true)
			expect(t, "answers that were not taken", len(m.waiting)+len(m.ready)-len(m.taken), 0)
			expect(t, "calls", report.Calls, len(m.taken))
			expect(t, "answers of an earlier run", report.Reused, 0)
			expect(t, "steps", len(o.Steps), o.Leaves+o.Condensed)
			expect(t, "summaries that the progress still expects", left, 0)
		})
	}
}

func TestAGrowingConversationIsCondensedThoughBatchesOutlastEveryRun(t *testing.T) {
	const nights, turnsEach = 30, 60
	n := newNight(t, "0.15")
	n.Settings.LeafChunkTokens, n.Settings.LeafTargetTokens = 4000, 400
	n.Settings.PrefixTargetTokens, n.Settings.CondensedTargetTokens = 4000, 400
	n.Settings.MinBacklog = 0
	all := sample.Conversation(1, nights*turnsEach, testkit.Yesterday)
	n.Add("agent:main:main", all[:1])
	m := newDeferring()
	m.outlastsRuns = true
	for day := range slices.Chunk(all[1:], len(all)/nights) {
		testkit.Must(t, n.Append(1, day...))
		answered := len(m.ready)
		n.run(m)
		expect(t, "answers that were not taken", answered-len(m.taken), 0)
		size := n.Int(`SELECT CAST(total(token_count) AS INTEGER) FROM context_items JOIN summaries USING (summary_id)`)
		if size > 2*n.Settings.PrefixTargetTokens {
			t.Fatalf("the summaries have grown to %d tokens", size)
		}
	}
	expect(t, "has condensed twice over", n.Int(`SELECT max(depth) FROM summaries`) >= 2, true)
}

func TestARepairIsPaidForOnceThoughTheConversationGrows(t *testing.T) {
	n := newNight(t, "0.15")
	n.Settings.LeafChunkTokens, n.Settings.LeafTargetTokens = 4000, 400
	n.Settings.PrefixTargetTokens, n.Settings.CondensedTargetTokens = 2000, 400
	all := sample.Conversation(1, 600, testkit.Yesterday)
	n.Add("agent:main:main", all[:len(all)/2])
	n.run(soundModel())
	n.Do(`UPDATE summaries SET content = substr(content, 1, 200) || char(10) || '[Truncated from 9000 tokens]'
		WHERE summary_id = (SELECT summary_id FROM context_items WHERE ordinal = 0)`)
	m := newDeferring()
	m.outlastsRuns = true
	for night := range 8 {
		if night == 1 {
			testkit.Must(t, n.Append(1, all[len(all)/2:]...))
		}
		_, err := n.try(t.Context(), m)
		testkit.Must(t, err)
	}
	expect(t, "stubs", n.Int(`SELECT count(*) FROM summaries WHERE content LIKE '%[Truncated from%'`), 0)
	expect(t, "answers that were not taken", len(m.ready)-len(m.taken), 0)
}
