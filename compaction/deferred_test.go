package compaction

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"lcmd/internal/model"
)

// deferring is a model whose every wait answers half of the requests that it has deferred.
type deferring struct {
	scripted
	requestsMu sync.Mutex
	// ready and taken are by prompt.
	waiting      map[string]bool
	ready, taken map[string]bool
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
		if i%2 == 0 {
			m.ready[prompt] = true
			delete(m.waiting, prompt)
		}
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
