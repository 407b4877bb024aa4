package compaction

import (
	"testing"

	"lcmd/store"
)

func TestNotesAreKeptAsFarAsACondensationCanUseThem(t *testing.T) {
	settings := Settings{LeafTargetTokens: 2400, CondensedTargetTokens: 2000, LeafFanout: 8, PrefixTargetTokens: 20_000}
	for _, c := range []struct {
		leaves    int
		isPartial bool
		want      keeping
	}{
		{3, false, keeping{isNeedless: true, leafTokens: 19_998}},
		{3, true, keeping{leafTokens: 19_998, isTight: true}},
		{40, false, keeping{leafTokens: 1500}},
		{400, false, keeping{leafTokens: 750, isTight: true}},
	} {
		p := plan{limits: limits{Settings: settings}, snap: &store.Snapshot{IsPartial: c.isPartial}}
		for range c.leaves {
			p.leaves = append(p.leaves, chunk{tokens: 20_000})
		}
		if got := p.keeping(); got != c.want {
			t.Errorf("%d leaves, partial %v: got %+v, want %+v", c.leaves, c.isPartial, got, c.want)
		}
	}
}
