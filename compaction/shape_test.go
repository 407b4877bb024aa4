package compaction

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
	"lcmd/store"
)

func TestOnlyATurnThatIsTooLongIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		snap := &store.Snapshot{}
		var turnOf, turnTokens []int
		for turn := range rapid.IntRange(1, 30).Draw(t, "turns") {
			step := []store.Item{{Role: store.RoleAssistant, ToolCalls: "a"}, {Role: store.RoleTool, ToolCalls: "a"}}
			items := slices.Concat([]store.Item{{Role: store.RoleUser}}, slices.Repeat(step, rapid.IntRange(0, 20).Draw(t, "steps")),
				[]store.Item{{Role: store.RoleAssistant, Asks: rapid.Bool().Draw(t, "asks")}})
			turnTokens = append(turnTokens, 0)
			for _, item := range items {
				item.MessageID, item.Weight = int64(len(snap.Items)+1), rapid.IntRange(0, 1500).Draw(t, "weight")
				snap.Items, turnOf = append(snap.Items, item), append(turnOf, turn)
				turnTokens[turn] += item.Weight
			}
		}
		p := newPlan(snap, defaults().limitsFor(snap, builtinWindow), nil, nil)
		for _, leaf := range p.leaves {
			last, next := snap.Items[leaf.end-1], snap.Items[leaf.end]
			if last.Role == store.RoleUser || next.Role == store.RoleTool {
				t.Fatalf("%v ends between a %s and a %s message", leaf, last.Role, next.Role)
			}
			// A turn may have to share its leaf with a scrap on either side.
			if size := turnTokens[turnOf[leaf.end]]; next.Role != store.RoleUser && size+2*p.smallestLeaf() <= p.LeafChunkTokens {
				t.Fatalf("%v ends inside a turn of %d tokens", leaf, size)
			}
		}
	})
}

func TestAQuestionIsKnownInAnyScript(t *testing.T) {
	asks := map[string]bool{
		"Shall I go on?": true, "**Which one?**\n": true, "要继续吗？": true, "هل أتابع؟": true, "Voulez-vous continuer ? 😀": true,
		"Done.": false, "Why? Because the disk was full.": false, "": false,
	}
	for text, want := range asks {
		n := newNight(t, "0.15")
		id := n.Add("agent:main:main", []sample.Message{{Role: "assistant", Text: text}, {Role: "user", Text: "Is it?"}})
		s, err := store.Open(t.Context(), n.Path, store.Options{ReadOnly: true})
		testkit.Must(t, err)
		snap, err := s.Snapshot(t.Context(), store.Conversation{ID: id})
		testkit.Must(t, err)
		expect(t, text, [2]bool{snap.Items[0].Asks, snap.Items[1].Asks}, [2]bool{want, false})
		testkit.Must(t, s.Close())
	}
}

// Each day adds a leaf, and one statement of 25 tokens that a summary keeps for as long as it has room.
func TestAYearThinsOutWithNoCliff(t *testing.T) {
	const daysTokens, statementTokens = 6000, 25
	l := defaults().limitsFor(&store.Snapshot{}, builtinWindow)
	for leafTokens := 300; leafTokens <= l.LeafTargetTokens; leafTokens += 100 {
		var prefix []*node
		keptBefore, sizeBefore := 0, 0
		for day := 1; day <= 365; day++ {
			prefix = append(prefix, &node{state: written, tokens: leafTokens, covers: daysTokens})
			for group, ok := l.nextGroup(prefix); ok; group, ok = l.nextGroup(prefix) {
				n := group.node(prefix)
				n.state, n.tokens = written, n.target
				prefix = slices.Replace(prefix, group.start, group.end, n)
			}
			kept, size := 0, 0
			for _, n := range prefix {
				kept += min(n.covers/daysTokens, n.tokens/statementTokens)
				size += n.tokens
			}
			if size > l.PrefixTargetTokens || size < sizeBefore*3/4 || kept < keptBefore*4/5 || kept < day*4/5 {
				t.Fatalf("with leaves of %d, day %d went from %d statements in %d tokens to %d in %d",
					leafTokens, day, keptBefore, sizeBefore, kept, size)
			}
			keptBefore, sizeBefore = kept, size
		}
	}
}

func TestALeafThatNeedsNoModelWaitsForOneThatDoes(t *testing.T) {
	n := newNight(t, "0.15")
	n.Settings.LeafChunkTokens = 3000
	n.AddIdle("agent:main:main", 80)
	// Its count says that the first turn is large, but there is little to read in it.
	n.Do(`UPDATE messages SET token_count = 2950 WHERE message_id = 1`)
	before := n.Dump()
	expect(t, "with a failing model", n.run(refusing("record")).only(), "failed fault")
	expect(t, "unchanged", n.Dump() == before, true)
	n.run(soundModel())
	expect(t, "kept whole", n.Int(`SELECT count(*) FROM summaries WHERE model = ?`, Verbatim), 1)
}
