package summarize

// feature is a term, counted over the whole source.
type feature struct {
	term
	sentences int
	lastSeen  int
	weight    float64
	cues      cue
	// coveredAt is one more than the index of the last kept sentence that has it, or 0.
	coveredAt int
}

// vocabulary numbers the terms of a source. Every word of history is looked up, and a map would hash its hash again.
type vocabulary struct {
	features []feature
	// slots is at most a quarter full, of features' ids plus one.
	slots []int32
}

// enter returns the id of a term's feature, which it adds if it is new.
func (v *vocabulary) enter(t term) int32 {
	if 4*len(v.features) >= len(v.slots) {
		v.slots = make([]int32, max(2*len(v.slots), 1024))
		for id := range v.features {
			*v.slotOf(v.features[id].hash) = int32(id + 1)
		}
	}
	slot := v.slotOf(t.hash)
	if *slot == 0 {
		v.features = append(v.features, feature{term: t, lastSeen: -1, cues: cues[t.hash]})
		*slot = int32(len(v.features))
	}
	return *slot - 1
}

func (v *vocabulary) slotOf(hash uint64) *int32 {
	const goldenRatio = 0x9E3779B97F4A7C15
	for at := hash * goldenRatio >> 32; ; at++ {
		if slot := &v.slots[at&uint64(len(v.slots)-1)]; *slot == 0 || v.features[*slot-1].hash == hash {
			return slot
		}
	}
}

func (v *vocabulary) forgetTerms() {
	clear(v.features)
	clear(v.slots)
	v.features = v.features[:0]
}
